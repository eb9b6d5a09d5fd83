//! Gemini on Vertex AI, which has the same chat, a flatter token count, and other APIs for the rest.

use tolmach_sdk::{Description, RelayRequest};

const JOBS: [&str; 3] = ["text", "tokens", "image"];

/// Leaves out what Vertex AI lacks, and what is the Gemini API's own.
pub fn describe(mut description: Description) -> Description {
    description.jobs = JOBS.map(Into::into).into();
    description.capabilities.retain(|name| !(name.starts_with("relay/") && name.contains("embed")));
    description.asks.routes.retain(|(job, _)| JOBS.contains(&job.as_str()));
    description.asks.base_url = None;
    description.asks.auth = None;
    description
}

/// Brings the request that a client has nested in its count to the top.
pub fn flatten_count(request: &mut RelayRequest) {
    for name in ["generateContentRequest", "generate_content_request"] {
        if let Some(nested) = request.remove(name) {
            request.fill_from(&nested);
        }
    }
    request.fields.retain(|(name, _)| is_counted(name));
}

/// Whether the count takes a field of a request, in either spelling.
pub fn is_counted(name: &str) -> bool {
    let name = name.replace('_', "").to_ascii_lowercase();
    ["contents", "generationconfig", "systeminstruction", "tools"].contains(&name.as_str())
}
