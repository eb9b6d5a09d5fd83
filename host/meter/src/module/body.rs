//! Rewrites one function.

use wasm_encoder::{
    BlockType, BranchHint, Function, TypeSection,
    reencode::{Error, Reencode},
};
use wasmparser::{FunctionBody, Operator};

use super::{
    charges::{self, Charge},
    helpers::{self, Helper},
    layout::{Counter, Layout},
};
use crate::{PAGE_BYTES, TABLE_ELEMENT_BYTES, Traps, ledger::Entry};

/// A native frame, by a high estimate: its saved registers, and a slot for each local.
const FRAME_BYTES: u32 = 64;
const LOCAL_BYTES: u32 = 8;

pub struct Body {
    pub function: Function,
    /// They tell V8 that refuelling is rare, so that it keeps a loop's values in registers.
    pub hints: Vec<BranchHint>,
}

/// `index` is the one that the function had.
pub fn rewrite(mut layout: &Layout, index: u32, old: &FunctionBody, types: &mut TypeSection) -> Result<Body, Error> {
    let operators = old.get_operators_reader()?.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut body = Body { function: layout.new_function_with_parsed_locals(old)?, hints: Vec::new() };

    let counts_stack = layout.traps == Traps::Fatal && operators.iter().any(charges::calls);
    let frame_bytes = if counts_stack { Some(frame_bytes(layout, index, old)?) } else { None };
    if let Some(bytes) = frame_bytes {
        body.push_frame(layout, bytes);
        // This block takes the place of the body as the outermost label, so every branch out comes past its end.
        body.function.instructions().block(result_type(layout, index, types)?);
    }

    for (at, (operator, charge)) in operators.iter().zip(charges::plan(&operators)?).enumerate() {
        if let Some(charge) = charge {
            body.charge(layout, charge, at > 0);
        }
        if let Some(fuel) = charges::length_fuel(&operators, at) {
            body.function.instructions().i64_const(fuel as i64).call(layout.helper(Helper::ChargeLength));
        }
        if let Some(bytes) = frame_bytes.filter(|_| charges::leaves(operator)) {
            body.move_stack(layout, bytes);
        }
        body.copy(layout, operator)?;
    }

    if let Some(bytes) = frame_bytes {
        body.move_stack(layout, bytes);
        body.function.instructions().end();
    }
    Ok(body)
}

impl Body {
    fn copy(&mut self, mut layout: &Layout, operator: &Operator) -> Result<(), Error> {
        let instruction = layout.instruction(operator.clone())?;
        let unit_bytes = match operator {
            Operator::MemoryGrow { .. } => Some(PAGE_BYTES),
            Operator::TableGrow { .. } => Some(TABLE_ELEMENT_BYTES),
            _ => None,
        };
        if let Some(bytes) = unit_bytes {
            self.function.instructions().i64_const(bytes as i64).call(layout.helper(Helper::BeforeGrow));
        }
        if matches!(operator, Operator::Unreachable) && layout.traps == Traps::Fatal {
            self.function.instructions().call(layout.entry(Entry::Unreachable));
        }
        self.function.instruction(&instruction);
        if unit_bytes.is_some() {
            self.function.instructions().call(layout.helper(Helper::AfterGrow));
        }
        Ok(())
    }

    fn charge(&mut self, layout: &Layout, charge: Charge, is_in_loop: bool) {
        let fuel = layout.counter(Counter::Fuel);
        self.function.instructions().global_get(fuel).i64_const(charge.fuel as i64).i64_sub().global_set(fuel);
        if !charge.is_checked {
            return;
        }
        helpers::is_out_of_fuel(&mut self.function.instructions(), layout);
        if is_in_loop {
            self.hints.push(BranchHint { branch_func_offset: self.function.byte_len() as u32, branch_hint_value: 0 });
        }
        helpers::refuel_if(&mut self.function.instructions(), layout);
    }

    fn push_frame(&mut self, layout: &Layout, bytes: i32) {
        self.move_stack(layout, -bytes);
        let mut code = self.function.instructions();
        code.global_get(layout.counter(Counter::Stack)).i32_const(0).i32_lt_s();
        code.if_(BlockType::Empty).call(layout.entry(Entry::StackOverflow)).unreachable().end();
    }

    fn move_stack(&mut self, layout: &Layout, bytes: i32) {
        let stack = layout.counter(Counter::Stack);
        self.function.instructions().global_get(stack).i32_const(bytes).i32_add().global_set(stack);
    }
}

fn frame_bytes(layout: &Layout, index: u32, body: &FunctionBody) -> Result<i32, Error> {
    let mut locals = layout.signature(index).params().len() as u32;
    for group in body.get_locals_reader()? {
        locals += group?.0;
    }
    Ok((FRAME_BYTES + locals * LOCAL_BYTES) as i32)
}

/// The type of a block that gives a function's results.
fn result_type(mut layout: &Layout, index: u32, types: &mut TypeSection) -> Result<BlockType, Error> {
    let results = layout.signature(index).results().to_vec();
    Ok(match layout.val_types(results)?[..] {
        [] => BlockType::Empty,
        [only] => BlockType::Result(only),
        ref results => BlockType::FunctionType(super::add_type(types, &[], results)),
    })
}
