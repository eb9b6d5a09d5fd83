//! What makes an adapter a component. Only [`export!`](crate::export) uses it.

pub mod bindings;
#[cfg(target_arch = "wasm32")]
pub(crate) mod exports;
#[cfg(target_arch = "wasm32")]
mod wasi;

/// What [`export!`](crate::export) was given.
pub trait Exported: 'static {
    /// The author's type.
    type Adapter: crate::Adapter;
    /// The names of the exported jobs.
    const JOBS: &'static [&'static str];
}

/// Makes the crate a component that exports `base` and the listed jobs, as in `export!(Acme: text, models)`.
///
/// [The table of jobs](crate#jobs) has their names, and `relay` goes beside them. Nothing is exported on other targets
/// than wasm32, so tests run natively.
#[macro_export]
macro_rules! export {
    ($adapter:ty $(: $($job:ident),+ $(,)?)?) => {
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code)]
        const _: () = {
            struct Component;

            impl $crate::component::Exported for Component {
                type Adapter = $adapter;
                const JOBS: &'static [&'static str] = &[$($(stringify!($job)),+)?];
            }

            $crate::component::bindings::base::export!(Component with_types_in $crate::component::bindings::base);
            $($($crate::component::bindings::$job::export!(
                Component with_types_in $crate::component::bindings::$job
            );)+)?
        };
    };
}
