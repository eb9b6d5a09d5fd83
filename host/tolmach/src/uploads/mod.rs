//! An application's path for its users' adapters.
//!
//! | Step | Call | Gives |
//! |---|---|---|
//! | Examine a component | [`Host::examine_upload`](crate::Host::examine_upload) | A [`Review`] to show |
//! | Approve that, or less | [`Review::approve`] | An [`Approval`] to store beside the component |
//! | Load the two | [`Host::load_upload`](crate::Host::load_upload) | An [`Upload`] |
//! | Ask for settings | [`Upload::form`], [`Upload::read_form`] | [`Settings`] to store, or problems by field |
//! | Call it | [`Upload::provider`] | A [`Provider`](crate::Provider) for one user |
//! | Stop it | [`Upload::remove`] | |
//!
//! A user approves what concerns their own prompts and key. What concerns the application is its [`UploadPolicy`],
//! which no approval can widen.

mod approval;
mod ask;
mod form;
mod options;
mod policy;
mod review;
mod settings;
mod unusual;
mod upload;
mod words;

use tolmach_core::{Error, ErrorCode};

pub use self::{
    approval::Approval,
    form::{Field, FieldKind, Form},
    policy::UploadPolicy,
    review::{Permission, Review},
    settings::{Checked, FieldProblem, Settings},
    upload::Upload,
};
#[doc(hidden)]
pub use self::{
    ask::Ask,
    options::option_value,
    unusual::{Unusual, origin},
};

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidConfig, message.into())
}
