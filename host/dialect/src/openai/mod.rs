//! OpenAI's dialect.

mod chat;
mod chunks;
mod completions;
mod embeddings;
pub(crate) mod form;
mod images;
mod responses;
mod settings;
mod speech;
mod transcription;

pub use chat::chat;
pub use completions::completions;
pub use embeddings::{TokenDecoder, embeddings, embeddings_with};
pub use form::FormField;
pub use images::{image_edits, image_edits_form, images};
pub use responses::{ItemStore, compact, input_tokens, input_tokens_body, responses, responses_with_store};
pub(crate) use responses::{References, item_kind, write_failure};
pub(crate) use speech::Audio;
pub use speech::speech;
use tolmach_core::{Media, MediaSource, Part, Usage, citations_in};
pub use transcription::transcription;

use crate::write::{Entries, Record, record};

/// The kind of the adapter that speaks Chat Completions and the endpoints for other media.
const WIRE: &str = "openai";

/// The counts under the names that all but the oldest endpoints use. They come whole or not at all.
fn token_counts(usage: &Usage) -> Option<Record<impl Entries + use<>>> {
    Some(record! {
        "input_tokens": usage.input_tokens?,
        "output_tokens": usage.output_tokens?,
        "total_tokens": usage.total_tokens()?,
    })
}

/// The dialect has no other way to show media.
fn has_bytes_or_url(media: &Media) -> bool {
    matches!(media.source, MediaSource::Bytes(_) | MediaSource::Url(_))
}

/// Clients parse a call's arguments as JSON, and some vendors send none for a tool that takes none.
fn call_arguments(arguments: &str) -> &str {
    if arguments.is_empty() { "{}" } else { arguments }
}

/// The sources that have an address. OpenAI counts in characters too.
fn url_citations(parts: &[Part]) -> Vec<Record<impl Entries>> {
    let cited = citations_in(parts).into_iter().filter_map(|(citation, span)| {
        let url = citation.url.as_ref()?;
        let title = citation.title.as_deref().unwrap_or_default();
        Some(record! { "url": url, "title": title, "start_index": span.start, "end_index": span.end })
    });
    cited.collect()
}
