//! Counts a result that the host has copied while the adapter's `post-return` function still runs.
//!
//! wasmtime gives a result back only after that function. An adapter that spun there would hold one uncounted copy for
//! each of its calls, and a list that names one string many times makes the copy far larger than the adapter's memory.

use std::cell::Cell;

use wasmtime::component::{
    __internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext},
    ComponentNamedList, ComponentType, Lift,
};

thread_local! {
    /// Nothing can suspend a call between the copy and the next tick, so the thread stands for the call.
    static STAGE: Cell<Stage> = const { Cell::new(Stage::None) };
}

/// How far the running call has come with its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    None,
    Copied,
    /// A tick has passed since the copy.
    Late,
}

/// Gives the stage, and sets the next.
pub fn replace_stage(next: Stage) -> Stage {
    STAGE.replace(next)
}

/// A function's results, which note when they have been copied.
pub struct Noted<Results>(pub Results);

#[expect(unsafe_code, reason = "wasmtime has no safe way to follow a copy")]
// SAFETY: the layout and the type check are those of `Results`.
unsafe impl<Results: ComponentType> ComponentType for Noted<Results> {
    type Lower = Results::Lower;

    const ABI: CanonicalAbiInfo = Results::ABI;

    fn typecheck(ty: &InterfaceType, types: &InstanceType<'_>) -> wasmtime::Result<()> {
        Results::typecheck(ty, types)
    }
}

#[expect(unsafe_code, reason = "as above")]
// SAFETY: `Results` does all the reading.
unsafe impl<Results: Lift> Lift for Noted<Results> {
    fn linear_lift_from_flat(cx: &mut LiftContext<'_>, ty: InterfaceType, src: &Self::Lower) -> wasmtime::Result<Self> {
        Results::linear_lift_from_flat(cx, ty, src).map(Self)
    }

    fn linear_lift_from_memory(cx: &mut LiftContext<'_>, ty: InterfaceType, bytes: &[u8]) -> wasmtime::Result<Self> {
        let results = Results::linear_lift_from_memory(cx, ty, bytes)?;
        STAGE.set(Stage::Copied);
        Ok(Self(results))
    }
}

#[expect(unsafe_code, reason = "as above")]
// SAFETY: it is the list that `Results` is.
unsafe impl<Results: ComponentNamedList> ComponentNamedList for Noted<Results> {}
