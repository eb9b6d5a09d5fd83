use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::{
    Error, FinishReason, Part,
    testing::{Outcome, prompt},
};

fn filtered(request: &TextRequest) -> Events {
    let mut out = Events::default();
    out.split_think_tags(request);
    out
}

/// The answer that has these pieces of text, each in a batch of its own, and then a call.
fn answer(mut out: Events, pieces: &[&str]) -> Outcome {
    let mut batches = Vec::new();
    for piece in pieces {
        out.text(piece);
        batches.push(out.take());
    }
    out.block(BlockKind::tool_call(Some("1"), "f"), "{}", None);
    out.finish(FinishReason::Stop, None);
    out.done().unwrap();
    batches.push(out.take());
    Outcome { batches }
}

#[test]
fn only_what_may_be_a_tag_is_held_back() {
    let mut out = filtered(&prompt("Hi"));
    let mut seen = Outcome { batches: Vec::new() };
    for (piece, reasoning, text) in
        [(" <th", "", ""), ("ink>a <", "a ", ""), ("b</", "a <b", ""), ("think>\n", "a <b", ""), ("<", "a <b", "<")]
    {
        out.text(piece);
        seen.batches.push(out.take());
        assert_eq!((&*seen.reasoning(), &*seen.text()), (reasoning, text));
    }
    let mut out = filtered(&prompt("Hi"));
    out.text(" <b");
    assert_eq!(Outcome { batches: vec![out.take()] }.text(), " <b");
    assert!(out.think.is_none());
}

#[test]
fn the_section_goes_back_as_it_came() {
    for said in ["<think>\nHm.\n</think>\n\nSo.", "<think>Hm.</think>"] {
        let mut request = prompt("Hi");
        request.messages.push(answer(filtered(&request), &[said]).message());
        request.restore_think_tags();
        assert_eq!(request.messages[1].parts[0], Part::from(Body::Text(said.into())));
        assert_eq!(request.messages[1].parts.len(), 2);
    }
}

#[test]
fn tags_that_the_caller_asked_for_stay() {
    let facts = (crate::facts::KEY.into(), r#"{"switches":{"think_tags":false}}"#.into());
    let known = TextRequest { extra: vec![facts], ..prompt("Hi") };
    let begun = TextRequest { prefill: Some("Use ".into()), ..prompt("Hi") };
    for request in [known, begun] {
        assert_eq!(answer(filtered(&request), &["<think>a</think>"]).text(), "<think>a</think>");
    }
}

#[test]
fn text_that_interleaves_with_a_call_keeps_its_replay() {
    let mut out = filtered(&prompt("Hi"));
    out.open(0, BlockKind::Text).replay = Some("id".into());
    out.append(0, "<think>a</think>").unwrap();
    out.open(1, BlockKind::tool_call(Some("1"), "f"));
    out.append(0, "b").unwrap();
    out.append(1, "{}").unwrap();
    out.block(BlockKind::tool_call(Some("2"), "g"), "[]", None);
    out.close(0);
    let outcome = Outcome { batches: vec![out.take()] };
    assert_eq!(outcome.message().parts[2], Part { replay: Some("id".into()), ..Body::Text("b".into()).into() });
    assert_eq!(outcome.tool_calls().iter().map(|call| &*call.arguments).collect::<Vec<_>>(), ["{}", "[]"]);
}

#[test]
fn an_error_lets_out_what_was_held() {
    let mut out = filtered(&prompt("Hi"));
    out.text("<thi");
    out.fail(Error::bad_response("cut"));
    assert_eq!(Outcome { batches: vec![out.take()] }.text(), "<thi");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_answer_is_the_same_however_it_is_cut(
        opening in select(&["", OPEN, " \n<think>"][..]),
        words in vec(select(&[OPEN, CLOSE, "<", "</thi", "<thi", " ", "\n", "я", "a"][..]), 0..8),
        cuts in vec(any::<bool>(), 80),
    ) {
        let whole = opening.to_owned() + &words.concat();
        let mut cuts = cuts.into_iter();
        let pieces: Vec<_> = whole.split_inclusive(|_| cuts.next().unwrap()).collect();
        let outcome = answer(filtered(&prompt("Hi")), &pieces);
        let (reasoning, text) = match whole.trim_start().strip_prefix(OPEN) {
            Some(rest) => rest.split_once(CLOSE).map_or((rest, ""), |(section, text)| (section, text.trim_start())),
            None => ("", &*whole),
        };
        prop_assert_eq!((&*outcome.reasoning(), &*outcome.text()), (reasoning, text));
        prop_assert_eq!(&outcome.tool_calls()[0].arguments, "{}");
        let starts = outcome.events().filter_map(|it| if let Event::BlockStart(it) = it { Some(it.index) } else { None });
        let ends = outcome.events().filter_map(|it| if let Event::BlockEnd(it) = it { Some(it.index) } else { None });
        let blocks = 0..outcome.message().parts.len() as u32;
        prop_assert!(starts.eq(blocks.clone()) && ends.eq(blocks));
    }
}
