//! Random programs, rich in the control flow that charges have to follow. Many never end.

use fastrand::Rng;

use crate::rig::Parts;

const FUNCTIONS: u32 = 5;
const LOCALS: u32 = 4;

/// `is_costly` allows the operators that cost more here than on the host.
pub fn program(seed: u64, is_costly: bool) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), is_costly, function: 0, labels: Vec::new() };
    let functions: String = (0..FUNCTIONS).map(|index| writer.function(index)).collect();
    let names: String = (0..=FUNCTIONS).map(|index| format!("$f{index} ")).collect();
    let module = format!(
        r#"(type $pair (func (param i32 i32) (result i32 i32)))
           (memory $second 1 6)
           (table $functions 8 40 funcref)
           (elem (table $functions) (i32.const 0) func {names})
           (data $bytes "0123456789abcdef")
           (global $state (mut i32) (i32.const 1))
           {functions}
           (func $f{FUNCTIONS} (type $pair) local.get 1 local.get 0)"#
    );
    // Enough rounds for most programs to use several slices of fuel.
    let run = format!(
        "(local $round i32)
         (loop $again
           (global.set $state (i32.xor (call $f0 (local.get $round) (global.get $state))))
           (br_if $again (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const {}))))
         (return (i32.add (global.get $state) (i32.load (i32.const 8))))",
        writer.rng.u32(1..100_000)
    );
    Parts { module: &module, run: &run, ..Parts::default() }.text()
}

struct Writer {
    rng: Rng,
    is_costly: bool,
    function: u32,
    /// Whether each label around the next statement is a loop's, innermost last.
    labels: Vec<bool>,
}

impl Writer {
    fn function(&mut self, index: u32) -> String {
        self.function = index;
        format!(
            "(func $f{index} (type $pair) (local i32 i32) {} {} {})",
            self.statements(),
            self.value(2),
            self.value(2)
        )
    }

    fn statements(&mut self) -> String {
        (0..self.rng.u32(1..6)).map(|_| self.statement()).collect()
    }

    fn inside(&mut self, is_loop: bool) -> String {
        self.labels.push(is_loop);
        let statements = self.statements();
        self.labels.pop();
        statements
    }

    fn statement(&mut self) -> String {
        let kinds = if self.labels.len() < 3 { 20 } else { 14 };
        match self.rng.u32(0..kinds) {
            0..=2 => format!("(local.set {} {})", self.local(), self.value(3)),
            3 => format!("(i32.store {} {})", self.below(256), self.value(2)),
            4 => format!("(if {} (then (call $note {})))", self.one_in(64), self.value(1)),
            5 => format!("(global.set $state (i32.add (global.get $state) (i32.sub {})))", self.call("call")),
            6 => self.bulk(),
            7 if self.is_costly => self.growth(),
            7 => "nop ".into(),
            8 => self.exit(),
            9..=13 if self.labels.is_empty() => "nop ".into(),
            9..=11 => format!("(br_if {} {})", self.label(), self.one_in(4)),
            12 => format!("(br_table {} {} {} {})", self.label(), self.label(), self.label(), self.below(4)),
            13 => format!("(br {})", self.label()),
            14 | 15 => format!("(block {})", self.inside(false)),
            16 => format!("(if {} (then {}))", self.one_in(2), self.inside(false)),
            17 => format!("(if {} (then {}) (else {}))", self.one_in(2), self.inside(false), self.inside(false)),
            _ => {
                let local = self.local();
                let step = format!("(local.tee {local} (i32.add (local.get {local}) (i32.const 1)))");
                format!("(loop {} (br_if 0 (i32.and {step} (i32.const 7))))", self.inside(true))
            }
        }
    }

    fn bulk(&mut self) -> String {
        let length = if self.rng.bool() { self.below(4096) } else { format!("(i32.const {})", self.rng.u32(0..400)) };
        match self.rng.u32(0..if self.is_costly { 4 } else { 3 }) {
            0 => format!("(memory.fill {} {} {length})", self.below(256), self.value(1)),
            1 => format!("(memory.copy $second 0 {} {} {length})", self.below(256), self.below(256)),
            2 => format!("(memory.init $bytes {} (i32.const 0) {})", self.below(256), self.below(16)),
            _ => format!("(table.copy $functions $functions (i32.const 0) (i32.const 0) {})", self.below(4)),
        }
    }

    fn growth(&mut self) -> String {
        let grow = if self.rng.bool() { "memory.grow $second" } else { "table.grow $functions (ref.func $f0)" };
        format!("(if {} (then (local.set {} ({grow} {}))))", self.one_in(256), self.local(), self.below(4))
    }

    fn exit(&mut self) -> String {
        let (odds, exit) = match self.rng.u32(0..7) {
            0 | 1 => (4, format!("(return {} {})", self.value(1), self.value(1))),
            2 | 3 => (4, format!("(br {} {} {})", self.labels.len() + 1, self.value(1), self.value(1))),
            4 | 5 => (4, self.call("return_call")),
            _ => (1 << 16, "unreachable".into()),
        };
        format!("(if {} (then {exit}))", self.one_in(odds))
    }

    /// Mostly of a later function, so that not every program recurses.
    fn call(&mut self, kind: &str) -> String {
        let first = if self.rng.u32(0..8) == 0 { 0 } else { self.function + 1 };
        let arguments = self.value(1) + &self.value(1);
        let callee = self.rng.u32(first..=FUNCTIONS);
        match self.rng.u32(0..3) {
            0 => format!("({kind} $f{callee} {arguments})"),
            1 => format!("({kind}_indirect $functions (type $pair) {arguments} (i32.const {callee}))"),
            _ => format!("({kind}_ref $pair {arguments} (ref.func $f{callee}))"),
        }
    }

    /// Seldom a loop's, since that tends to be for ever.
    fn label(&mut self) -> usize {
        let depth = self.rng.usize(0..self.labels.len());
        let block = self.labels.iter().rev().position(|is_loop| !is_loop);
        block.filter(|_| self.rng.bool()).unwrap_or(depth)
    }

    fn value(&mut self, depth: u32) -> String {
        match self.rng.u32(0..if depth == 0 { 4 } else { 10 }) {
            0 | 1 => format!("(local.get {})", self.local()),
            2 => format!("(i32.const {})", self.rng.i32(..)),
            3 => "(global.get $state)".into(),
            4 => format!("(i32.load {})", self.below(256)),
            _ => {
                let operator = self.rng.choice(["add", "sub", "mul", "xor", "rotl"]).unwrap();
                format!("(i32.{operator} {} {})", self.value(depth - 1), self.value(depth - 1))
            }
        }
    }

    /// `bound` is a power of two.
    fn below(&mut self, bound: u32) -> String {
        format!("(i32.and {} (i32.const {}))", self.value(1), bound - 1)
    }

    fn one_in(&mut self, odds: u32) -> String {
        format!("(i32.eq {} (i32.const 1))", self.below(odds))
    }

    fn local(&mut self) -> u32 {
        self.rng.u32(0..LOCALS)
    }
}
