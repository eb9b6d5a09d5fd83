//! The core module that adds up what one component's modules use, and reports it to the guard.

use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, Function, FunctionSection, GlobalSection,
    GlobalType, ImportSection, InstructionSink, Module, TypeSection, ValType,
};

use crate::{MeterError, Options, STOPPED, Traps, component::Footprint};

/// The name under which modules import the ledger.
pub const NAME: &str = "tolmach:ledger";
/// The name under which the ledger imports the guard's `report` and `stop`.
pub const GUARD: &str = "guard";

/// Sealed code can't look at the clock. This is a fraction of a second, and far more than freeing any result takes.
const MAX_SEALED_FUEL: u64 = 250_000_000;
/// A call out burns little fuel, but may copy much. So the deadline is also looked at after this many.
const CALLS_BETWEEN_REPORTS: i32 = 32;
/// Only a start function can make any.
const MAX_SEALED_CALLS: i32 = 256;

/// The functions that it exports.
#[derive(Clone, Copy)]
pub enum Entry {
    /// Takes fuel that has been burned.
    Burn,
    /// Takes bytes that are about to be used, or less than none to give them back.
    Reserve,
    /// Comes before each call that leaves the component.
    CallOut,
    /// Takes 1 before sealed code, and -1 after.
    Seal,
    Unreachable,
    StackOverflow,
}

impl Entry {
    /// Those that a module imports, in the order of their numbers.
    pub fn all(traps: Traps) -> &'static [Self] {
        match traps {
            Traps::Caught => &[Self::Burn, Self::Reserve, Self::CallOut, Self::Seal],
            Traps::Fatal => {
                &[Self::Burn, Self::Reserve, Self::CallOut, Self::Seal, Self::Unreachable, Self::StackOverflow]
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Burn => "burn",
            Self::Reserve => "reserve",
            Self::CallOut => "call-out",
            Self::Seal => "seal",
            Self::Unreachable => "unreachable",
            Self::StackOverflow => "stack-overflow",
        }
    }

    /// None has a result.
    pub fn parameters(self) -> &'static [ValType] {
        match self {
            Self::Burn | Self::Reserve => &[ValType::I64],
            Self::Seal => &[ValType::I32],
            Self::CallOut | Self::Unreachable | Self::StackOverflow => &[],
        }
    }

    fn write(self, code: &mut InstructionSink, terms: Terms) {
        match self {
            Self::Burn => burn(code, terms),
            Self::Reserve => reserve(code),
            Self::CallOut => call_out(code),
            Self::Seal => seal(code),
            Self::Unreachable => announce(code, 0),
            Self::StackOverflow => announce(code, 1),
        }
    }
}

/// What is built into each of an adapter's ledgers.
#[derive(Clone, Copy)]
pub struct Terms {
    pub traps: Traps,
    /// What counts as used from the start.
    initial_bytes: u64,
    /// The most that one ledger may grant to sealed code between two reports.
    share_bytes: u64,
    /// What it may grant before its first.
    first_room_bytes: u64,
    /// The most that its sealed code may burn between two reports.
    share_fuel: u64,
}

impl Terms {
    pub fn new(adapter: Footprint, Options { memory_bytes, traps }: Options) -> Result<Self, MeterError> {
        // Ledgers can't see each other, so a quarter of the limit is set aside for their sealed code, in equal shares.
        let share_bytes = if adapter.ledgers > 1 { memory_bytes / 4 / adapter.ledgers } else { u64::MAX };
        let others_bytes = share_bytes * adapter.ledgers.saturating_sub(1);
        let initial_bytes = adapter.bytes.saturating_add(others_bytes);
        let room = memory_bytes.checked_sub(initial_bytes).ok_or(MeterError::TooLarge(memory_bytes))?;
        let share_fuel = MAX_SEALED_FUEL / adapter.ledgers.max(1);
        Ok(Self { traps, initial_bytes, share_bytes, first_room_bytes: room.min(share_bytes), share_fuel })
    }
}

// Its functions, before the entries.
const GUARD_REPORT: u32 = 0;
const GUARD_STOP: u32 = 1;
const REPORT: u32 = 2;

// Its globals. The first three count from the last report.
const FUEL: u32 = 0;
const GROWN: u32 = 1;
const CALLS: u32 = 2;
const ROOM: u32 = 3;
const SEALED: u32 = 4;
const REASON: u32 = 5;

// The values of `STOPPED`.
const OUT_OF_FUEL: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;

pub fn module(terms: Terms) -> Module {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I64; 3], [ValType::I64]);
    types.ty().function([ValType::I32], []);
    types.ty().function([], []);

    // Each function has the type of its own number.
    let mut imports = ImportSection::new();
    imports.import(GUARD, "report", EntityType::Function(GUARD_REPORT));
    imports.import(GUARD, "stop", EntityType::Function(GUARD_STOP));
    let mut functions = FunctionSection::new();
    let mut code = CodeSection::new();
    functions.function(REPORT);
    code.function(&function(|code| report(code, terms)));

    let mut exports = ExportSection::new();
    exports.export(STOPPED, ExportKind::Global, REASON);
    for (number, entry) in (REPORT + 1..).zip(Entry::all(terms.traps)) {
        types.ty().function(entry.parameters().iter().copied(), []);
        functions.function(number);
        exports.export(entry.name(), ExportKind::Func, number);
        code.function(&function(|code| entry.write(code, terms)));
    }

    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions);
    module.section(&globals(terms)).section(&exports).section(&code);
    module
}

fn globals(terms: Terms) -> GlobalSection {
    let long = |value| (ValType::I64, ConstExpr::i64_const(value));
    let short = |value| (ValType::I32, ConstExpr::i32_const(value));
    let room = signed(terms.first_room_bytes);
    let mut globals = GlobalSection::new();
    // The first call out is reported, so that the guard's limit takes over early.
    for (val_type, value) in [long(0), long(0), short(CALLS_BETWEEN_REPORTS), long(room), short(0), short(0)] {
        globals.global(GlobalType { val_type, mutable: true, shared: false }, &value);
    }
    globals
}

fn function(write: impl FnOnce(&mut InstructionSink)) -> Function {
    let mut function = Function::new([]);
    write(&mut function.instructions());
    function.instructions().end();
    function
}

fn report(code: &mut InstructionSink, terms: Terms) {
    let share = signed(terms.share_bytes);
    code.global_get(FUEL).global_get(GROWN).i64_const(signed(terms.initial_bytes));
    code.call(GUARD_REPORT).global_set(ROOM);
    code.global_get(ROOM).i64_const(share).i64_gt_u().if_(BlockType::Empty);
    code.i64_const(share).global_set(ROOM);
    code.end();
    code.i64_const(0).global_set(FUEL);
    code.i64_const(0).global_set(GROWN);
    code.i32_const(0).global_set(CALLS);
}

fn burn(code: &mut InstructionSink, terms: Terms) {
    code.global_get(FUEL).local_get(0).i64_add().global_set(FUEL);
    report_and_return_unless_sealed(code);
    code.global_get(FUEL).i64_const(signed(terms.share_fuel)).i64_gt_s();
    trap_if(code, OUT_OF_FUEL);
}

fn reserve(code: &mut InstructionSink) {
    code.global_get(GROWN).local_get(0).i64_add().global_set(GROWN);
    report_and_return_unless_sealed(code);
    code.global_get(GROWN).global_get(ROOM).i64_gt_s();
    trap_if(code, OUT_OF_MEMORY);
}

fn call_out(code: &mut InstructionSink) {
    code.global_get(CALLS).i32_const(1).i32_add().global_set(CALLS);
    code.global_get(CALLS).i32_const(CALLS_BETWEEN_REPORTS).i32_le_s().br_if(0);
    report_and_return_unless_sealed(code);
    code.global_get(CALLS).i32_const(MAX_SEALED_CALLS).i32_gt_s();
    trap_if(code, OUT_OF_FUEL);
}

fn seal(code: &mut InstructionSink) {
    code.global_get(SEALED).local_get(0).i32_add().global_set(SEALED);
}

/// `reason` is a case of the interface's `stop-reason`.
fn announce(code: &mut InstructionSink, reason: i32) {
    code.global_get(SEALED).i32_eqz().if_(BlockType::Empty);
    code.i32_const(reason).call(GUARD_STOP);
    code.end().unreachable();
}

fn report_and_return_unless_sealed(code: &mut InstructionSink) {
    code.global_get(SEALED).i32_eqz().if_(BlockType::Empty);
    code.call(REPORT).return_();
    code.end();
}

fn trap_if(code: &mut InstructionSink, reason: i32) {
    code.if_(BlockType::Empty);
    code.i32_const(reason).global_set(REASON).unreachable();
    code.end();
}

fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}
