use std::{iter::repeat_n, sync::LazyLock};

use tolmach_core::{EmbeddingRequest, Error, ErrorCode, Event, Finish, Job, Profile, Request, Result, Usage, Warning};
use tolmach_policy::{BatchOutcome, CallPhase, EventChecker, Issuer, Terms, violation};

static TERMS: LazyLock<Terms> = LazyLock::new(|| Terms {
    profile: Profile::default().into(),
    defaults: Default::default(),
    limits: Default::default(),
    account: None,
    origin: None,
});

fn checker() -> EventChecker {
    EventChecker::new(&Job::Text(Request::prompt("Hi")))
}

fn check(checker: &mut EventChecker, batch: Vec<Event>) -> Result<BatchOutcome> {
    checker.check(batch.into_iter().map(Ok), &Issuer::new(&TERMS, None, None))
}

fn text() -> Event {
    Event::Text { index: 0, text: "word".into() }
}

fn done() -> Event {
    Event::done(Finish::default())
}

#[test]
fn a_batch_says_whether_the_deadline_moves_and_whether_the_answer_has_ended() {
    let mut checker = checker();
    let warning = Event::Warning(Warning::new("code", "message"));
    assert!(matches!(check(&mut checker, vec![warning.clone()]), Ok(BatchOutcome::Idle)));
    assert!(matches!(check(&mut checker, vec![text()]), Ok(BatchOutcome::Advanced(CallPhase::Content))));
    assert!(matches!(check(&mut checker, vec![]), Ok(BatchOutcome::Idle)));
    assert!(matches!(check(&mut checker, vec![text(), done()]), Ok(BatchOutcome::Done(_))));
    assert_eq!(checker.take_events(), [warning, text(), text()]);
    assert_eq!(checker.take_events(), []);

    let failure = Event::Error(Error::new(ErrorCode::Quota, "spent"));
    assert!(matches!(check(&mut self::checker(), vec![failure]), Ok(BatchOutcome::Failed(_))));
}

#[test]
fn g36_batches_are_capped_in_size_and_empty_ones_in_number() {
    let mut checker = checker();
    for _ in 0..2 {
        assert!((0..10_000).all(|_| check(&mut checker, vec![]).is_ok()));
        check(&mut checker, vec![text(); 65_536]).unwrap();
    }
    checker.take_events();
    assert!(check(&mut checker, vec![text(); 65_537]).unwrap_err().message.contains("65536 events at once"));
    assert_eq!(checker.take_events(), []);
    assert_eq!((0..20_000).position(|_| check(&mut checker, vec![]).is_err()), Some(10_000));
}

#[test]
fn g37_there_is_one_vector_for_each_text() {
    let job = Job::Embedding(EmbeddingRequest { inputs: vec!["a".into(), "b".into()], ..Default::default() });
    for vectors in 0..4 {
        let batch = repeat_n(Event::Embedding { values: vec![1.0] }, vectors).chain([done()]).collect();
        assert_eq!(check(&mut EventChecker::new(&job), batch).is_ok(), vectors == 2, "{vectors}");
    }
}

#[test]
fn what_came_before_a_violation_is_kept() {
    let mut checker = checker();
    let input = Usage { input_tokens: Some(3), ..Usage::default() };
    let output = Usage { output_tokens: Some(4), ..Usage::default() };
    let batch = [Ok(Event::Usage(input.into())), Ok(Event::Usage(output.into())), Err(violation("this")), Ok(text())];
    checker.check(batch.into_iter(), &Issuer::new(&TERMS, None, None)).unwrap_err();
    assert_eq!(checker.usage(), output.or(input));
    assert_eq!(checker.take_events(), [Event::Usage(input.into()), Event::Usage(output.or(input).into())]);
}
