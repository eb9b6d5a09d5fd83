//! Claude on Vertex AI, where the model is in the path and the API's version is in the body.

use tolmach_sdk::{Description, Error, ErrorCode, Result, http};

use crate::request::Purpose;

const COUNT_PATH: &str = "/models/count-tokens:rawPredict";

/// Puts Vertex AI's jobs and routes in the place of Anthropic's own. It lists no models.
pub fn describe(mut description: Description) -> Description {
    description.jobs = vec!["text".into(), "tokens".into()];
    description.asks = Default::default();
    description
        .route("text", "POST /models/{model}:rawPredict")
        .route("text", "POST /models/{model}:streamRawPredict")
        .route("tokens", &format!("POST {COUNT_PATH}"))
        .header("anthropic-beta")
}

pub fn path(purpose: Purpose, model: Option<&str>, stream: bool) -> Result<String> {
    match (purpose, model.unwrap_or_default()) {
        (Purpose::Count, _) => Ok(COUNT_PATH.into()),
        (Purpose::Answer, model) if http::is_plain_name(model) => {
            Ok(format!("/models/{model}:{}", if stream { "streamRawPredict" } else { "rawPredict" }))
        }
        (Purpose::Answer, model) => {
            Err(Error::new(ErrorCode::ModelNotFound, format!("`{model}` is not the name of a model on Vertex AI")))
        }
    }
}
