//! WebAssembly's vector instructions, with safe loads and stores.

#[cfg(not(target_arch = "wasm32"))]
mod emulated;
#[cfg(target_arch = "wasm32")]
mod memory;

#[cfg(target_arch = "wasm32")]
pub use {self::memory::*, core::arch::wasm32::*};

#[cfg(not(target_arch = "wasm32"))]
pub use self::emulated::*;

/// The sum of four floats.
#[inline(always)]
pub fn sum(floats: v128) -> f32 {
    let [a, b, c, d] = to_floats(floats);
    (a + b) + (c + d)
}

/// The greatest of four floats.
#[inline(always)]
pub fn greatest(floats: v128) -> f32 {
    let [a, b, c, d] = to_floats(floats);
    let greater = |one: f32, other: f32| if one < other { other } else { one };
    greater(greater(a, b), greater(c, d))
}

/// `[f(0), f(1), f(2), f(3)]`, sure to be inlined and unrolled, as `array::from_fn` is not.
macro_rules! four {
    (|$index:ident| $value:expr) => {
        [four!($index = 0, $value), four!($index = 1, $value), four!($index = 2, $value), four!($index = 3, $value)]
    };
    ($index:ident = $number:literal, $value:expr) => {{
        let $index: usize = $number;
        $value
    }};
}

/// Runs a statement for each index from 0 to 7, unrolled.
macro_rules! eight {
    (|$index:ident| $statement:expr) => {{
        four!(|$index| $statement);
        four!(|half| {
            let $index = 4 + half;
            $statement
        });
    }};
}
pub(super) use eight;
pub(super) use four;
