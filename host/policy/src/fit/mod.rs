//! Brings a request into the form that its vendor takes, and says what the answer then owes the caller.

mod answer;
mod media;
mod relayed;
mod response;
mod schema;
mod tools;

use tolmach_core::{Request, Result, Warning};

use self::schema::Subset;
pub(crate) use self::{answer::AnswerCheck, media::label_media};
use crate::Terms;

/// What fitting a request leaves for its answer.
#[derive(Debug, Default)]
pub struct Fitted {
    /// What was changed.
    pub warnings: Vec<Warning>,
    /// Present if the vendor enforces less than the response schema says.
    pub(crate) check: Option<Box<AnswerCheck>>,
}

impl Fitted {
    fn changed(&mut self, message: String) {
        self.warnings.push(Warning::new("changed-setting", crate::printable(&message)));
    }
}

impl Terms {
    /// Fits a request that has been [admitted](Self::admit). Each step changes only what the vendor would not take.
    pub fn fit(&self, request: &mut Request) -> Result<Fitted> {
        let mut fitted = Fitted::default();
        if let Some(subset) = Subset::of(&self.profile, request.model.as_deref()) {
            tools::fit(request, &subset, &mut fitted)?;
            response::fit(request, &subset, &self.profile, &mut fitted)?;
        }
        Ok(fitted)
    }
}
