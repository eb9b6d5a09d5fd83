use std::time::Duration;

use serde::Deserialize;

use crate::{
    http::{Io, Page},
    testing::{Harness, Reply, prompt},
    *,
};

/// A frame is `KEY TEXT`, `stop`, or `done`.
#[derive(Default, Deserialize)]
struct Toy {}

impl Adapter for Toy {
    const KIND: &str = "toy";

    fn describe(&self, _: &Config) -> Description {
        Description::new("0").route("text", "GET /")
    }
}

impl Text for Toy {
    fn generate(self, config: Config, _: TextRequest, _: &mut Events) -> Result<Job> {
        Ok(Job::exchange(config.get("/"), self))
    }
}

impl Decoder for Toy {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        match frame.data.split_once(' ') {
            Some((key, text)) => {
                let key: u32 = key.parse().unwrap();
                out.ensure(key, BlockKind::Text);
                out.usage(Usage { output_tokens: Some(text.len() as u64), ..Usage::default() });
                return out.append(key, text);
            }
            None if frame.data == "done" => out.done()?,
            None => _ = out.finish(FinishReason::Stop, None),
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        out.text(body.trim());
        out.finish(FinishReason::Stop, None);
        Ok(())
    }
}

impl Models for Toy {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        let page = |body: &str| Ok(Page { items: vec![Model::default()], next: Some(body.into()) });
        io.pages(|cursor| config.get("/models").query("after", cursor), page)
    }
}

impl Image for Toy {
    fn draw(self, config: Config, _: ImageRequest, out: &mut Events) -> Result<Job> {
        out.accepted("j", Some(http::Request::new("DELETE", config.url("/j"))));
        Ok(Job::task(move |io: &mut Io, out: &mut Events| {
            io.sleep(Duration::from_secs(2));
            if io.fetch(config.get("/j"))? == "queued" {
                out.progress(None, None);
                return Ok(());
            }
            out.finish(FinishReason::Stop, None);
            out.done()
        }))
    }
}

fn outline(outcome: testing::Outcome) -> Vec<String> {
    let word = |event: &Event| match event {
        Event::BlockStart(start) => format!("<{}", start.index),
        Event::TextDelta(delta) => format!("{}:{}", delta.index, delta.text),
        Event::BlockEnd(end) => format!("{}>", end.index),
        Event::Error(failure) => format!("{:?}", failure.code),
        other => format!("{other:?}").split([':', '(']).nth(2).unwrap().to_lowercase(),
    };
    outcome.batches.iter().map(|batch| batch.iter().map(word).collect::<Vec<_>>().join(" ")).collect()
}

fn run(reply: Reply) -> Vec<String> {
    outline(Harness::<Toy>::new([reply]).generate(prompt("")))
}

#[test]
fn deltas_join_within_a_read_and_never_wait_for_the_next() {
    let reply = Reply::sse(["9 a", "9 bc", "4 d", "9 e", "stop", "done", "9 late"]);
    assert_eq!(run(reply.clone().in_reads_of(999)), ["started <0 0:abc <1 1:d 0:e 0> 1> usage done"]);
    assert_eq!(run(reply), ["started <0 0:a usage", "0:bc usage", "<1 1:d usage", "0:e", "0> 1> done"]);
}

#[test]
fn only_the_vendors_word_finishes_an_answer() {
    let last = |reply| run(reply).pop().unwrap();
    assert_eq!(last(Reply::sse(["0 a", "stop"])), "0> done");
    assert_eq!(last(Reply::sse(["0 a", "stop"]).broken()), "ErrorCode::Unavailable");
    for reply in [Reply::sse(["0 a"]), Reply::sse(["0 a", "done"]), Reply::new(200, ""), Reply::new(200, "<html>")] {
        assert_eq!(last(reply), "ErrorCode::BadResponse");
    }
}

#[test]
fn json_is_told_from_events_at_any_cut() {
    for size in 1..8 {
        let whole = Reply::new(200, "\u{feff}\n\n {\"a\":\n1}").in_reads_of(size);
        assert_eq!(run(whole), ["started <0 0:{\"a\":\n1} 0> done"]);
        let stream = Reply::new(200, "\u{feff}\n\ndata: stop\n\n").in_reads_of(size);
        assert_eq!(run(stream), ["started done"]);
    }
}

#[test]
fn pages_follow_their_cursors_but_not_in_a_circle() {
    let vendor = |cursors: [&str; 3]| Harness::<Toy>::new(cursors.map(|cursor| Reply::new(200, cursor)));
    let finite = vendor(["a&", "b", ""]);
    assert_eq!(finite.list_models().unwrap().len(), 3);
    assert_eq!(finite.requests()[1].url, "https://vendor.example/models?after=a%26");
    assert_eq!(vendor(["a", "b", "a"]).list_models().unwrap_err().code, ErrorCode::BadResponse);
}

#[test]
fn a_task_reports_between_its_polls() {
    let vendor = Harness::<Toy>::new(["queued", "ready"].map(|state| Reply::new(200, state)));
    assert_eq!(outline(vendor.draw(ImageRequest::default())), ["accepted", "progress", "started done"]);
    assert_eq!(vendor.slept(), Duration::from_secs(4));
}

#[test]
fn an_adapter_with_routes_needs_a_base_url() {
    let mut vendor = Harness::<Toy>::new([]);
    vendor.config.base_url = None;
    assert_eq!(vendor.validate(), [Problem::new("base_url", "this adapter needs a base URL")]);
}
