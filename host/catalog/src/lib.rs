//! What is known of each vendor's models: a table of limits, prices and ends of life, and rules by family.
//!
//! It does no I/O, and compiles to WebAssembly.
//!
//! ```
//! # use tolmach_catalog::Catalog;
//! # use tolmach_core::Profile;
//! let profile = Catalog::bundled().attach(Profile::named("bedrock"), None);
//! let facts = profile.facts(Some("us.anthropic.claude-sonnet-4-6")).unwrap();
//! assert_eq!(facts.family.as_deref(), Some("claude"));
//! ```

mod catalog;
mod end_of_life;
mod excerpt;
mod lookup;
mod name;
mod pattern;
mod rule;
mod table;

pub use catalog::{Catalog, CatalogError};
pub use end_of_life::{end_of_life, end_of_life_warning, today};
pub use jiff::civil::Date;
