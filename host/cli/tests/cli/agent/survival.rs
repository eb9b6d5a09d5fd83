//! Runs whose vendors or processes die.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Child, Command},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::sleep,
    time::Duration,
};

use serde_json::json;
use tolmach_mock::Reply;

use super::{CHORES, next_turn, provider_at};
use crate::{Desk, Ran, finish, interrupt, run};

fn start(desk: &Desk) -> Command {
    desk.agent(&["Clean up", "--allow", "*", "--state", "run.json"])
}

fn resume(desk: &Desk) -> Ran {
    let ran = run(&mut desk.agent(&["--resume", "run.json", "--allow", "*"])).ok();
    assert_eq!(ran.out, "All clean.\n");
    ran
}

fn wait_until(child: &mut Child, condition: impl Fn() -> bool) {
    while !condition() {
        assert_eq!(child.try_wait().unwrap(), None, "the program ended too soon");
        sleep(Duration::from_millis(5));
    }
}

fn kill(mut child: Child) {
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn a_run_finishes_when_its_first_vendor_dies_halfway() {
    for (first, second) in [("openai", "anthropic"), ("anthropic", "gemini"), ("gemini", "openai")] {
        for in_mid_reply in [false, true] {
            let desk = Desk::new(move |request| match next_turn(request) {
                (0, turn) => turn.on(first),
                (_, turn) if in_mid_reply => turn.unfinished_on(first).pause(Duration::from_millis(100)).cut(),
                _ => Reply::reset(),
            });
            let spare = tolmach_tests::vendor_on_a_thread(move |request| next_turn(request).1.on(second));
            let providers = json!({"a": provider_at(first, &desk.vendor), "b": provider_at(second, &spare)});
            desk.configure(providers, json!({}));
            let outcome = run(start(&desk).arg("--json")).ok().json();
            assert_eq!((&outcome["answer"], &outcome["steps"]), (&json!("All clean."), &json!(4)));
            assert_eq!(outcome["usage"]["partial"], true);
            assert_eq!(desk.done(), CHORES, "{first} to {second}");
            assert_eq!((desk.vendor.received().len(), spare.received().len()), (2, 3), "the run stays where it moved");
        }
    }
}

#[test]
fn when_every_vendor_is_down_the_run_pauses_and_can_be_resumed() {
    let down = Arc::new(AtomicBool::new(true));
    let is_down = down.clone();
    let desk = Desk::with_chores("openai", move |request| match next_turn(request) {
        (2, _) if is_down.load(Ordering::SeqCst) => Reply::status(503),
        (_, turn) => turn.on("openai"),
    });
    let paused =
        run(&mut desk.agent(&["Clean up", "--allow", "*"])).failed("paused, since no provider can answer: unavailable");
    assert!(paused.out.is_empty() && paused.err.contains("to go on: tolmach agent --resume "), "{paused:#?}");

    down.store(false, Ordering::SeqCst);
    run(desk.bare(&["agent", "--resume"]).env("XDG_STATE_HOME", desk.path("state"))).failed("the run began with");
    let limited =
        run(&mut desk.agent(&["--resume", "--allow", "*", "--max-steps", "3", "--json"])).failed("limit on steps");
    assert_eq!(limited.json()["stop"], "step-limit");
    assert_eq!(run(&mut desk.agent(&["--resume"])).ok().out, "All clean.\n");
    assert_eq!(desk.done(), CHORES);
}

#[test]
fn a_run_resumes_after_a_kill_in_any_reply() {
    for (fatal_step, wire) in ["openai", "anthropic", "gemini", "openai"].into_iter().enumerate() {
        let stalled = Arc::new(AtomicBool::new(false));
        let has_stalled = stalled.clone();
        let desk = Desk::with_chores(wire, move |request| match next_turn(request) {
            (step, turn) if step == fatal_step && !has_stalled.swap(true, Ordering::SeqCst) => {
                turn.unfinished_on(wire).stall()
            }
            (_, turn) => turn.on(wire),
        });
        let mut child = start(&desk).spawn().unwrap();
        wait_until(&mut child, || stalled.load(Ordering::SeqCst));
        run(&mut desk.agent(&["--resume", "run.json"])).failed("another process is working on this run");
        kill(child);
        assert_eq!(fs::metadata(desk.path("run.json")).unwrap().permissions().mode() & 0o777, 0o600);

        let ran = resume(&desk);
        assert!(ran.err.contains("4 steps, 400 input and 40 output tokens (partial)"), "{ran:#?}");
        assert_eq!(desk.done(), CHORES);
    }
}

#[test]
fn a_tool_in_flight_at_a_kill_or_an_interrupt_is_reported_and_not_repeated() {
    for (chore, gently) in CHORES.map(|chore| (chore, false)).into_iter().chain([("wash", true)]) {
        let desk = Desk::with_chores("openai", |request| next_turn(request).1.on("openai"));
        desk.configure(json!({"p": tolmach_tests::provider("openai")}), json!({"parallel_tools": 1}));
        desk.write(&format!("hold-{chore}"), "");
        let mut child = start(&desk).spawn().unwrap();
        wait_until(&mut child, || desk.done().iter().any(|done| done == chore));
        if gently {
            interrupt(&child);
            let ran = finish(child);
            assert!(ran.status == Some(130) && ran.err.contains("\ninterrupted\n"), "{ran:#?}");
        } else {
            kill(child);
        }
        fs::remove_file(desk.path(&format!("hold-{chore}"))).unwrap();

        let ran = resume(&desk);
        assert!(
            ran.err.contains(&format!("house__do {{\"name\":\"{chore}\"}} was running when the run stopped")),
            "{ran:#?}"
        );
        assert_eq!(desk.tool_results().iter().filter(|result| result.contains("may or may not")).count(), 1);
        assert_eq!(desk.done(), CHORES);
    }
}

#[test]
fn a_run_resumes_after_a_kill_at_any_line_that_it_prints() {
    // Four steps, and a start and an end for each of four tools.
    for lines in 1..=12 {
        let desk = Desk::with_chores("openai", |request| next_turn(request).1.on("openai"));
        let mut child = start(&desk).spawn().unwrap();
        let mut printed = BufReader::new(child.stderr.take().unwrap()).lines();
        printed.nth(lines - 1).unwrap().unwrap();
        kill(child);

        let ran = resume(&desk);
        for chore in CHORES {
            let runs = desk.done().iter().filter(|done| *done == chore).count();
            let reported = ran.err.contains(&format!("\"{chore}\"}} was running"));
            assert!(runs == 1 || (runs == 0 && reported), "{chore} ran {runs} times after {lines} lines: {ran:#?}");
        }
    }
}
