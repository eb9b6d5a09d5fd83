//! Random programs compute the same when they are metered, and always stop.

use tolmach_meter::Traps;
use wasmtime::Trap;

use crate::{
    programs::program,
    rig::{End, composed, run_metered, run_plain},
};

const FUEL: u64 = 8_000_000;
/// A charge pays ahead for at most a function's body.
const PAID_AHEAD: u64 = 10_000;

#[test]
fn metered_programs_compute_the_same_and_always_stop() {
    let seeds = std::env::var("SEEDS").map_or(40, |count| count.parse().unwrap());
    let mut returned = 0;
    let mut stopped = 0;
    for seed in 0..seeds {
        let is_costly = seed % 3 == 2;
        let text = program(seed, is_costly);
        let text = if seed % 5 == 4 { composed(&text, 2) } else { text };
        let traps = if seed % 2 == 0 { Traps::Caught } else { Traps::Fatal };
        let (expected, plain) = run_plain(&text, FUEL);
        let (end, metered) = run_metered(&text, traps, FUEL + PAID_AHEAD);
        assert_ne!(end, End::Trapped(Trap::OutOfFuel), "seed {seed} escaped");
        match (&expected, traps) {
            _ if is_costly && end == End::Stopped("fuel".into()) => {
                assert!(plain.notes.iter().zip(&metered.notes).all(|(one, other)| one == other), "seed {seed}");
            }
            // How deep a stack goes is the runtime's choice.
            (End::Trapped(Trap::StackOverflow), Traps::Caught) => assert_eq!(end, expected, "seed {seed}"),
            (End::Trapped(Trap::StackOverflow), Traps::Fatal) => {
                assert_eq!(end, End::Stopped("stack-overflow".into()), "seed {seed}");
            }
            (End::Trapped(Trap::OutOfFuel), _) => {
                assert!(metered.notes.starts_with(&plain.notes), "seed {seed} got less far than on the host's fuel");
                stopped += u64::from(end == End::Stopped("fuel".into()));
            }
            (End::Trapped(Trap::UnreachableCodeReached), Traps::Fatal) => {
                assert_eq!((end, metered.notes), (End::Stopped("unreachable".into()), plain.notes), "seed {seed}");
            }
            (End::Returned(_) | End::Trapped(Trap::UnreachableCodeReached), _) => {
                assert_eq!((&end, metered.notes), (&expected, plain.notes), "seed {seed}");
                assert_eq!(metered.real_bytes, plain.real_bytes, "seed {seed}");
                let is_fair = metered.reported_fuel <= plain.real_fuel + PAID_AHEAD;
                assert!(is_fair || is_costly, "seed {seed} was overcharged");
                returned += u64::from(matches!(end, End::Returned(_)));
            }
            _ => panic!("seed {seed} is a faulty program: {expected:?}"),
        }
    }
    assert!(
        returned.min(stopped) > seeds / 8,
        "the programs lack variety: {returned} returned, {stopped} were stopped"
    );
}
