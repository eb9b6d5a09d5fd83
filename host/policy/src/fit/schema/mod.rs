//! From any JSON Schema to a vendor's subset.

mod keywords;
mod merge;
mod node;
mod references;
mod rewriter;
mod root;
mod rules;
mod scan;
mod subset;
mod tokens;

use std::collections::BTreeSet;

use tolmach_core::{Error, ErrorCode, Json};

pub use self::{
    references::pointer,
    rewriter::rewrite,
    rules::Rules,
    scan::is_suspect,
    subset::Subset,
    tokens::{Token, Tokens},
};

/// How deeply a schema's JSON may nest, also with its references written out.
const MAX_DEPTH: usize = 100;

/// A schema that had to change.
pub struct Rewritten {
    pub schema: Json,
    /// The keywords that it no longer enforces in full. If there are none, whatever fits it fits the original.
    pub cut: BTreeSet<String>,
    /// The alternatives that were at its root, in words.
    pub forms: Option<String>,
}

/// Why a schema can't be brought under some rules.
#[derive(Debug)]
pub enum Obstacle {
    /// The rules have no way to say this.
    Inexpressible(&'static str),
    /// No rules would help.
    Invalid(String),
}

impl Obstacle {
    fn too_deep() -> Self {
        Self::Invalid(format!("nests more than {MAX_DEPTH} levels deep"))
    }

    pub fn to_error(&self, subject: &str) -> Error {
        let (code, message) = match self {
            Self::Inexpressible(what) => {
                (ErrorCode::Unsupported, format!("the provider can't take {what} in {subject}"))
            }
            Self::Invalid(why) => (ErrorCode::InvalidRequest, format!("{subject} {why}")),
        };
        Error::new(code, crate::printable(&message))
    }
}

/// The schema under these rules, or `None` if it keeps them already.
pub fn fit(schema: &str, rules: &Rules) -> Result<Option<Rewritten>, Obstacle> {
    if is_suspect(&mut Tokens::new(schema), rules) { rewrite(schema, rules) } else { Ok(None) }
}
