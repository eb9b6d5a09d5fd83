//! Where a function pays fuel, and how much.
//!
//! The host pays for every basic block, which here would make the code half as large again. A charge instead pays ahead
//! for the cheapest way to the next charge. So ordinary code that fits in the host's fuel fits here too, and since no way
//! is much longer than the cheapest, what spins there spins no longer than a fixed multiple here.

use wasmparser::Operator;

/// A block is charged by itself if the longest way from it costs more than this.
const MAX_UNCHARGED: u64 = 48;
/// A bulk operation of a constant length up to this is part of its block's cost.
const MAX_FOLDED_LENGTH: i32 = 256;
/// The host has a timer for what is slow. Here fuel is the only way to the clock, so it must follow time: these two
/// call into the runtime.
const TABLE_WRITE_FUEL: u64 = 200;
const GROW_FUEL: u64 = 5000;

#[derive(Clone, Copy)]
pub struct Charge {
    pub fuel: u64,
    /// Whether the counter is then looked at. As on the host, that is where code can repeat.
    pub is_checked: bool,
}

/// The cost of the ways from some point to the next charge, or out of the function.
#[derive(Clone, Copy)]
struct Ahead {
    /// Ways to a trap don't count, or every bounds check would hide the code after it.
    least: u64,
    most: u64,
}

impl Ahead {
    const NOTHING: Self = Self { least: 0, most: 0 };
    const TRAP: Self = Self { least: u64::MAX, most: 0 };

    fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    fn plus(self, cost: u64) -> Self {
        Self { least: self.least.saturating_add(cost), most: self.most + cost }
    }

    fn charge(&mut self, is_checked: bool) -> Option<Charge> {
        let Self { least, most } = std::mem::replace(self, Self::NOTHING);
        Some(Charge { fuel: least.min(most), is_checked })
    }
}

/// A block that the backward walk is inside.
struct Label {
    /// What follows a branch to it.
    branch: Ahead,
    /// What follows an `if` whose condition is false.
    otherwise: Ahead,
}

/// For each operator of a valid body, the charge before it, if any.
pub fn plan(body: &[Operator]) -> wasmparser::Result<Vec<Option<Charge>>> {
    let mut charges = vec![None; body.len()];
    let mut ends_loop = loop_ends(body);
    let mut labels = Vec::<Label>::new();
    let mut ahead = Ahead::NOTHING;
    for (at, operator) in body.iter().enumerate().rev() {
        if matches!(operator, Operator::Loop { .. }) {
            charges[at + 1] = ahead.charge(true);
        } else if ahead.most > MAX_UNCHARGED && starts_block(operator) {
            charges[at + 1] = ahead.charge(false);
        }

        let innermost = labels.len().wrapping_sub(1);
        let branch = |depth: u32| labels[innermost - depth as usize].branch;
        match operator {
            Operator::End => {
                let is_loop = ends_loop.pop() == Some(true);
                labels.push(Label { branch: if is_loop { Ahead::NOTHING } else { ahead }, otherwise: ahead });
            }
            Operator::Else => {
                labels[innermost].otherwise = ahead;
                ahead = labels[innermost].branch;
            }
            Operator::If { .. } => ahead = ahead.or(labels.remove(innermost).otherwise),
            Operator::Block { .. } | Operator::Loop { .. } => labels.truncate(innermost),
            Operator::Br { relative_depth } => ahead = branch(*relative_depth),
            Operator::BrIf { relative_depth }
            | Operator::BrOnNull { relative_depth }
            | Operator::BrOnNonNull { relative_depth } => ahead = ahead.or(branch(*relative_depth)),
            Operator::BrTable { targets } => {
                ahead = branch(targets.default());
                for depth in targets.targets() {
                    ahead = ahead.or(branch(depth?));
                }
            }
            Operator::Unreachable => ahead = Ahead::TRAP,
            _ if leaves(operator) => ahead = Ahead::NOTHING,
            _ => {}
        }
        ahead = ahead.plus(cost(operator) + folded_length(body, at).unwrap_or(0));
    }
    // Entering costs one. Even a leaf looks at the counter, since a loop in another module has a counter of its own.
    charges[0] = ahead.plus(1).charge(true);
    Ok(charges)
}

/// For each `end`, whether it is a loop's.
fn loop_ends(body: &[Operator]) -> Vec<bool> {
    let mut open = Vec::new();
    let mut ends = Vec::new();
    for operator in body {
        match operator {
            Operator::Block { .. } | Operator::If { .. } => open.push(false),
            Operator::Loop { .. } => open.push(true),
            Operator::End => ends.push(open.pop().unwrap_or(false)),
            _ => {}
        }
    }
    ends
}

fn cost(operator: &Operator) -> u64 {
    use Operator::*;
    match operator {
        Nop | Drop | Block { .. } | Loop { .. } | Unreachable | Return | Else | End => 0,
        TableSet { .. } | TableCopy { .. } | TableFill { .. } | TableInit { .. } => TABLE_WRITE_FUEL,
        MemoryGrow { .. } | TableGrow { .. } => GROW_FUEL,
        _ => 1,
    }
}

/// What the operator at this place costs for each byte or element, unless that is in a charge already.
pub fn length_fuel(body: &[Operator], at: usize) -> Option<u64> {
    unit_fuel(&body[at]).filter(|_| folded_length(body, at).is_none())
}

fn folded_length(body: &[Operator], at: usize) -> Option<u64> {
    match body[..=at] {
        [.., Operator::I32Const { value: length @ 0..=MAX_FOLDED_LENGTH }, ref last] => {
            Some(unit_fuel(last)? * length as u64)
        }
        _ => None,
    }
}

fn unit_fuel(operator: &Operator) -> Option<u64> {
    use Operator::*;
    match operator {
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } => Some(1),
        TableCopy { .. } | TableFill { .. } | TableInit { .. } => Some(TABLE_WRITE_FUEL),
        _ => None,
    }
}

fn starts_block(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, If { .. } | Else | End | BrIf { .. } | BrOnNull { .. } | BrOnNonNull { .. })
}

pub fn calls(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, Call { .. } | CallIndirect { .. } | CallRef { .. }) || is_tail_call(operator)
}

/// Whether it ends the function's frame, other than by a branch to the body's end.
pub fn leaves(operator: &Operator) -> bool {
    matches!(operator, Operator::Return) || is_tail_call(operator)
}

fn is_tail_call(operator: &Operator) -> bool {
    matches!(
        operator,
        Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. } | Operator::ReturnCallRef { .. }
    )
}
