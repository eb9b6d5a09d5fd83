//! Each way to spin or hoard that the format has, and each way to get at the meter.

use tolmach_meter::{MeterError, Options, Traps, meter};
use wasmtime::Trap;

use crate::rig::{End, MEMORY_BYTES, MIB, Parts, composed, metered, run_metered, run_sealed};

const FUEL: u64 = 10_000_000;
const SPIN: &str = "(loop $again br $again)";
const HOARD: &str = "(loop $again (drop (memory.grow (i32.const 1))) br $again)";
/// All that sealed code can do to stop.
const BARE_TRAP: End = End::Trapped(Trap::UnreachableCodeReached);

fn running(module: &str, run: &str) -> String {
    Parts { module, run, ..Parts::default() }.text()
}

fn stopped(reason: &str) -> End {
    End::Stopped(reason.into())
}

fn refusal(text: &str) -> MeterError {
    meter(&wat::parse_str(text).unwrap(), Options { memory_bytes: MEMORY_BYTES, traps: Traps::Caught }).unwrap_err()
}

#[test]
fn every_way_to_spin_burns_fuel() {
    let forever = |step: &str| format!("(loop $again {step} br $again)");
    let skippable = format!("(block $out {})", "(br_if $out (i32.const 0)) (drop (i32.const 0))".repeat(2000));
    let tree = (0..40).map(|at| format!("(func $f{at} (call $f{0}) (call $f{0}))", at + 1)).collect::<String>();
    let ways = [
        running("", SPIN),
        running("", "(loop $again (br_table $again $again (i32.const 0)))"),
        running("", &forever(&skippable)),
        running("(func $f (return_call $f))", "(call $f)"),
        running("(table funcref (elem $f)) (func $f (return_call_indirect (i32.const 0)))", "(call $f)"),
        running("(type $t (func)) (func $f (export \"f\") (return_call_ref $t (ref.func $f)))", "(call $f)"),
        running(&(tree + "(func $f40)"), "(call $f0)"),
        running("", &forever("(memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))")),
        running("", &forever("(memory.copy (i32.const 0) (i32.const 1) (i32.const 200))")),
        running("(table 9999 funcref)", &forever("(table.fill (i32.const 0) (ref.null func) (table.size))")),
        Parts { run: "(call $drop (call $new (i32.const 0)))", destructor: SPIN, ..Parts::default() }.text(),
        composed(&running("", SPIN), 2),
    ];
    for (way, text) in ways.iter().enumerate() {
        assert_eq!(run_metered(text, Traps::Caught, FUEL).0, stopped("fuel"), "way {way}");
    }
}

#[test]
fn a_long_function_in_another_module_is_paid_for() {
    let text = format!(
        r#"(component
          (core module $leaf (func (export "work") {}))
          (core instance $leaf (instantiate $leaf))
          (core module $main
            (import "leaf" "work" (func $work))
            (memory (export "memory") 1)
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 0)
            (func (export "run") (param i32 i32) (result i32) (loop $again (call $work) br $again) i32.const 0))
          (core instance $main (instantiate $main (with "leaf" (instance $leaf))))
          (func (export "run") (param "text" string) (result u32)
            (canon lift (core func $main "run") (memory (core memory $main "memory"))
              (realloc (core func $main "realloc")))))"#,
        "(drop (i32.const 0))".repeat(5000)
    );
    assert_eq!(run_metered(&text, Traps::Caught, FUEL).0, stopped("fuel"));
}

#[test]
fn what_calls_into_the_runtime_costs_more() {
    let steps = [
        "(drop (memory.grow (i32.const 0)))",
        "(drop (table.grow (ref.null func) (i32.const 0)))",
        "(table.set (i32.const 0) (ref.null func))",
        "(table.fill (i32.const 0) (ref.null func) (i32.const 9))",
        "(table.copy (i32.const 0) (i32.const 0) (table.size))",
    ];
    for step in steps {
        let run = format!("(loop $again {step} (call $note (i32.const 0)) br $again)");
        let (end, seen) = run_metered(&running("(table 9 funcref)", &run), Traps::Caught, FUEL);
        assert_eq!(end, stopped("fuel"), "{step}");
        assert!((seen.notes.len() as u64) < FUEL / 100, "{step}");
    }
}

#[test]
fn a_plain_loop_costs_what_it_does_on_the_host_and_parts_share_the_limit() {
    // Six instructions, a million times.
    let count = "(local $n i32) (local.set $n (i32.const 1000000))
                 (loop $again (local.set $n (i32.sub (local.get $n) (i32.const 1))) (br_if $again (local.get $n)))";
    let (end, seen) = run_metered(&running("", count), Traps::Caught, FUEL);
    assert_eq!(end, End::Returned(0));
    assert!((4_000_000..=6_000_100).contains(&seen.reported_fuel), "{seen:?}");
    assert_eq!(run_metered(&composed(&running("", count), 4), Traps::Caught, FUEL).0, stopped("fuel"));
}

#[test]
fn calls_out_are_reported_however_little_fuel_they_burn() {
    let notes = "(call $note (i32.const 0))".repeat(330);
    let through_table = "(call_indirect (param i32) (i32.const 0) (i32.const 0))".repeat(330);
    for text in [running("", &notes), running("(table funcref (elem $note))", &through_table)] {
        let (_, seen) = run_metered(&text, Traps::Caught, FUEL);
        assert_eq!((seen.notes.len(), seen.reports), (330, 10));
    }
}

#[test]
fn memories_tables_and_handles_share_one_limit() {
    let grow_each = "(drop (memory.grow 0 (i32.const 100))) (drop (memory.grow 1 (i32.const 100)))
                     (drop (table.grow (ref.null func) (i32.const 200000)))";
    let ways = [
        running("", HOARD),
        running("", "(drop (memory.grow (i32.const -1)))"),
        running("(memory 0) (table 0 funcref)", grow_each),
        running("", "(loop $again (drop (call $new (i32.const 0))) br $again)"),
        composed(&running("", "(drop (memory.grow (i32.const 100)))"), 3),
    ];
    for (way, text) in ways.iter().enumerate() {
        let (end, seen) = run_metered(text, Traps::Caught, FUEL);
        assert_eq!(end, stopped("memory"), "way {way}");
        assert!(seen.real_bytes <= MEMORY_BYTES, "way {way}");
    }
    assert_eq!(run_metered(&ways[0], Traps::Caught, FUEL).1.real_bytes, MEMORY_BYTES, "it can have all of it");
}

#[test]
fn growth_that_a_memory_refuses_is_not_counted() {
    let tries = "(call $note (memory.grow 1 (i32.const 200)))".repeat(3);
    let (end, seen) = run_metered(&running("(memory 0 1)", &tries), Traps::Caught, FUEL);
    assert_eq!((end, seen.notes), (End::Returned(0), vec![u32::MAX; 3]));
    assert_eq!(seen.reported_bytes, seen.real_bytes);
}

#[test]
fn every_instance_counts_from_the_start() {
    let large = "(core module $large (memory 100))";
    let twice = "(core instance (instantiate $large)) (core instance (instantiate $large))";
    metered(&format!("(component {large} {twice})"), Traps::Caught);
    let nested = "(component $inner (alias outer 1 0 (core module $large)) (core instance (instantiate $large)))";
    for text in [
        format!("(component {large} {twice} {twice})"),
        format!("(component {large} {nested} {})", "(instance (instantiate $inner))".repeat(3)),
        running("(table 3000000 funcref)", ""),
    ] {
        assert!(matches!(refusal(&text), MeterError::TooLarge(MEMORY_BYTES)));
    }
}

/// The same code as a start function, in `realloc`, and after returning.
fn sealed(code: &str) -> [String; 3] {
    [
        running(&format!("(func $start {code}) (start $start)"), ""),
        Parts { realloc: code, ..Parts::default() }.text(),
        Parts { post_return: code, ..Parts::default() }.text(),
    ]
}

#[test]
fn sealed_code_may_work_and_grow_and_pays_later() {
    let work = "(local $n i32) (drop (memory.grow (i32.const 128)))
                (loop $again (br_if $again (i32.ne (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 1000000))))";
    for text in sealed(work) {
        assert_eq!(run_metered(&text, Traps::Fatal, FUEL).0, End::Returned(0));
    }
    let (_, seen) = run_metered(
        &Parts { realloc: work, run: "(call $note (i32.const 0))", ..Parts::default() }.text(),
        Traps::Fatal,
        FUEL,
    );
    assert!(seen.reported_fuel > 4_000_000 && seen.reported_bytes > 8 * MIB, "{seen:?}");

    // Only its export let it be named.
    assert_eq!(run_metered(&running("", "(drop (ref.func $realloc))"), Traps::Fatal, FUEL).0, End::Returned(0));
}

#[test]
fn sealed_code_can_neither_spin_nor_hoard() {
    let spin = format!("(loop $again {} br $again)", "(drop (i32.const 0))".repeat(40));
    for text in [sealed(&spin), sealed(HOARD)].concat() {
        let (end, seen) = run_sealed(&text);
        assert_eq!(end, BARE_TRAP);
        assert!(seen.real_bytes <= MEMORY_BYTES);
    }
    let [calling, ..] = sealed("(loop $again (call $note (i32.const 0)) br $again)");
    let (end, seen) = run_sealed(&calling);
    assert!(end == BARE_TRAP && seen.notes.len() <= 256);
}

#[test]
fn sealed_parts_together_stay_within_the_limit() {
    let greedy = |pages| {
        let grow = format!("(drop (memory.grow (i32.const {pages})))");
        composed(&Parts { realloc: &grow, ..Parts::default() }.text(), 3)
    };
    assert_eq!(run_sealed(&greedy(10)).0, End::Returned(0));
    let (end, seen) = run_sealed(&greedy(100));
    assert!(end == BARE_TRAP && seen.real_bytes <= MEMORY_BYTES);
}

#[test]
fn sealed_parts_share_their_fuel() {
    let count = "(local $n i32) (local.set $n (i32.const 25000000))
                 (loop $again (local.set $n (i32.sub (local.get $n) (i32.const 1))) (br_if $again (local.get $n)))";
    let [starting, ..] = sealed(count);
    assert_eq!(run_sealed(&starting).0, End::Returned(0));
    assert_eq!(run_sealed(&composed(&starting, 3)).0, BARE_TRAP);
}

#[test]
fn a_crash_is_announced_where_it_would_be_fatal() {
    let recursing = running("(func $f (result i32) (i32.add (call $f) (i32.const 1)))", "(drop (call $f))");
    assert_eq!(run_metered(&recursing, Traps::Fatal, FUEL).0, stopped("stack-overflow"));
    assert_eq!(run_metered(&recursing, Traps::Caught, FUEL).0, End::Trapped(Trap::StackOverflow));
    assert_eq!(run_metered(&running("", "unreachable"), Traps::Fatal, FUEL).0, stopped("unreachable"));
}

#[test]
fn an_adapter_cannot_name_what_is_added() {
    for run in ["(global.set 0 (i64.const 1000))", "(call 6 (i64.const -1000))", "(drop (ref.func 9))"] {
        assert!(matches!(refusal(&running("", run)), MeterError::Invalid(_)), "{run}");
    }
    let unsupported = [
        r#"(import "tolmach:edge/meter@0.1.0" (instance))"#,
        r#"(import "tolmach:edge/control@0.1.1" (instance))"#,
        r#"(core module $m) (core instance (instantiate $m (with "tolmach:ledger" (instance))))"#,
        r#"(core module (global (export "tolmach:stopped") i32 (i32.const 1)))"#,
        r#"(import "m" (core module))"#,
        r#"(core module $m) (export "m" (core module $m))"#,
        r#"(import "i" (instance $i (export "c" (component)))) (alias export $i "c" (component))"#,
        r#"(type $t (resource (rep i32))) (core func $new (canon resource.new $t))
           (func (param "rep" u32) (result u32) (canon lift (core func $new)))"#,
        &("(component ".repeat(40) + &")".repeat(40)),
    ];
    for outer in unsupported {
        assert!(matches!(refusal(&format!("(component {outer})")), MeterError::Unsupported(_)), "{outer}");
    }
}

#[test]
fn what_the_host_turns_off_is_refused() {
    let modules = [
        "(memory 1 1 shared)",
        "(memory i64 1)",
        "(tag)",
        "(func try_table end)",
        "(type (struct))",
        "(table 1 externref)",
    ];
    for module in modules {
        assert!(matches!(refusal(&format!("(component (core module {module}))")), MeterError::Invalid(_)), "{module}");
    }
    assert!(matches!(refusal("(component (type (stream u8)))"), MeterError::Invalid(_)));
    assert!(matches!(refusal("(module)"), MeterError::Invalid(_)));
}
