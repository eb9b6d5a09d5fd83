//! The functions and globals that are added to a module.

use wasm_encoder::{BlockType, ConstExpr, Function, GlobalSection, GlobalType, InstructionSink, ValType};

use super::layout::{Counter, Layout};
use crate::ledger::Entry;

/// What a module burns before it tells the ledger: about a millisecond's worth.
const SLICE_FUEL: i64 = 2_000_000;
/// wasmtime gives 512 KiB by default, and the components around the adapter need some.
const MAX_STACK_BYTES: i32 = 400 << 10;
/// The price of a handle, which is never given back. It is high so that a default budget ends before wasmtime's 100,000
/// handles do, since that would be a trap with no typed error.
const HANDLE_BYTES: i64 = 8 << 10;
const COPIED_BYTES_PER_FUEL: i32 = 8;
/// The last is the new size.
const REALLOC_PARAMETERS: [wasmparser::ValType; 4] = [wasmparser::ValType::I32; 4];

/// In the order of [`Counter`].
pub fn add_counters(globals: &mut GlobalSection) {
    let variable = |val_type| GlobalType { val_type, mutable: true, shared: false };
    globals.global(variable(ValType::I64), &ConstExpr::i64_const(SLICE_FUEL));
    globals.global(variable(ValType::I64), &ConstExpr::i64_const(0));
    globals.global(variable(ValType::I32), &ConstExpr::i32_const(MAX_STACK_BYTES));
}

/// What rewritten code calls.
#[derive(Clone, Copy)]
pub enum Helper {
    /// Tells the ledger of a slice that is used up, and starts the next.
    Refuel,
    /// Pays for a number of bytes or elements at some price, and gives the number back.
    ChargeLength,
    /// Reserves a number of pages or elements of some size, and gives the number back.
    BeforeGrow,
    /// Takes a `grow`'s result, and gives it back. If that is a refusal, the reservation is undone.
    AfterGrow,
}

impl Helper {
    pub const ALL: [Self; 4] = [Self::Refuel, Self::ChargeLength, Self::BeforeGrow, Self::AfterGrow];

    /// Its parameters and results.
    pub fn signature(self) -> (&'static [ValType], &'static [ValType]) {
        match self {
            Self::Refuel => (&[], &[]),
            Self::AfterGrow => (&[ValType::I32], &[ValType::I32]),
            Self::ChargeLength | Self::BeforeGrow => (&[ValType::I32, ValType::I64], &[ValType::I32]),
        }
    }

    pub fn body(self, layout: &Layout) -> Function {
        let fuel = layout.counter(Counter::Fuel);
        let growing = layout.counter(Counter::Growing);
        let mut function = Function::new([]);
        let mut code = function.instructions();
        match self {
            Self::Refuel => {
                code.i64_const(SLICE_FUEL).global_get(fuel).i64_sub();
                code.i64_const(SLICE_FUEL).global_set(fuel);
                code.call(layout.entry(Entry::Burn));
            }
            Self::ChargeLength => {
                code.global_get(fuel).local_get(0).i64_extend_i32_u().local_get(1).i64_mul();
                code.i64_sub().global_set(fuel);
                is_out_of_fuel(&mut code, layout);
                refuel_if(&mut code, layout);
                code.local_get(0);
            }
            Self::BeforeGrow => {
                code.local_get(0).i64_extend_i32_u().local_get(1).i64_mul().global_set(growing);
                code.global_get(growing).call(layout.entry(Entry::Reserve));
                code.local_get(0);
            }
            Self::AfterGrow => {
                code.local_get(0).i32_const(-1).i32_eq().if_(BlockType::Empty);
                code.i64_const(0).global_get(growing).i64_sub().call(layout.entry(Entry::Reserve));
                code.end();
                code.local_get(0);
            }
        }
        code.end();
        function
    }
}

pub fn is_out_of_fuel(code: &mut InstructionSink, layout: &Layout) {
    code.global_get(layout.counter(Counter::Fuel)).i64_const(0).i64_lt_s();
}

pub fn refuel_if(code: &mut InstructionSink, layout: &Layout) {
    code.if_(BlockType::Empty).call(layout.helper(Helper::Refuel)).end();
}

/// A function with the type of one that the module had, which it calls.
#[derive(Clone, Copy)]
pub enum Wrapper {
    CallOut { function: u32, makes_handle: bool },
    Sealed { function: u32 },
}

impl Wrapper {
    pub fn wrapped(self) -> u32 {
        let (Self::CallOut { function, .. } | Self::Sealed { function }) = self;
        function
    }

    pub fn body(self, layout: &Layout) -> Function {
        let mut wrapper = Function::new([]);
        let mut code = wrapper.instructions();
        let parameters = layout.signature(self.wrapped()).params();
        for parameter in 0..parameters.len() as u32 {
            code.local_get(parameter);
        }
        match self {
            Self::CallOut { function, makes_handle } => {
                if makes_handle {
                    code.i64_const(HANDLE_BYTES).call(layout.entry(Entry::Reserve));
                }
                code.call(layout.entry(Entry::CallOut));
                code.call(function);
            }
            Self::Sealed { function } => {
                code.i32_const(1).call(layout.entry(Entry::Seal));
                if parameters == REALLOC_PARAMETERS {
                    // The runtime then fills this room, and a list can name one long string again and again.
                    code.local_get(3).i32_const(COPIED_BYTES_PER_FUEL).i32_div_u();
                    code.i64_const(1).call(layout.helper(Helper::ChargeLength)).drop();
                }
                code.call(layout.function(function));
                code.i32_const(-1).call(layout.entry(Entry::Seal));
            }
        }
        code.end();
        wrapper
    }
}
