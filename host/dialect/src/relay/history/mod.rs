//! What other providers' turns left in a conversation, which the vendor of the client's own wire would refuse.
//!
//! Every such thing holds a seal's prefix, so a conversation that never left its vendor is searched once and not read.

mod chat;
mod gemini;
mod messages;
mod responses;

use tolmach_core::{Recipient, Replay, Result, Warning, WireRequest, optional};

use super::json::Object;
use crate::{Api, openai::ItemStore, seal::Mark, write::raw};

/// The mending of one request for one provider.
pub struct Mending<'a> {
    request: &'a mut WireRequest,
    recipient: &'a Recipient<'a>,
    /// How many signed or encrypted parts were taken out.
    dropped: usize,
    warnings: Vec<Warning>,
    /// The conversation has this provider's own seals, in a form that only its adapter can open.
    needs_translation: bool,
}

/// Gives the warnings, or `None` if the request must be translated.
pub fn mend(
    api: Api,
    request: &mut WireRequest,
    recipient: &Recipient,
    store: Option<&ItemStore>,
) -> Result<Option<Vec<Warning>>> {
    let mut mending = Mending { request, recipient, dropped: 0, warnings: Vec::new(), needs_translation: false };
    match api {
        Api::ChatCompletions => optional!(OpenAi, chat::mend(&mut mending))?,
        Api::Messages | Api::MessagesCountTokens => optional!(Anthropic, messages::mend(&mut mending))?,
        Api::Responses | Api::ResponsesInputTokens | Api::ResponsesCompact => {
            optional!(Responses, responses::mend(&mut mending, store))??
        }
        Api::GenerateContent | Api::StreamGenerateContent(_) | Api::CountTokens => {
            optional!(Gemini, gemini::mend(&mut mending))?
        }
        Api::EmbedContent | Api::BatchEmbedContents => optional!(Gemini, gemini::name_model(&mut mending))?,
        Api::Completions | Api::Embeddings | Api::Speech | Api::Transcriptions | Api::Images | Api::ImageEdits => {}
        Api::Rerank | Api::RerankV2 => {}
    }
    let Mending { dropped, mut warnings, needs_translation, .. } = mending;
    if dropped > 0 {
        let whose = if recipient.refused_signatures { "that the vendor refused" } else { "from another provider" };
        warnings.push(Warning::new(DROPPED, format!("{dropped} signed or reasoning part(s) {whose} were not sent")));
    }
    Ok((!needs_translation).then_some(warnings))
}

/// The code of a warning that the conversation was changed.
pub const DROPPED: &str = "dropped-history";

impl Mending<'_> {
    fn field(&self, name: &str) -> Option<&str> {
        self.request.fields.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    fn remove(&mut self, name: &str) {
        self.request.fields.retain(|(known, _)| known != name);
    }

    /// Whether a field holds one of these needles, or may hold a signature that the vendor has refused.
    fn is_due(&self, name: &str, needles: &[&str]) -> bool {
        let holds = |text| needles.iter().any(|needle| super::json::contains(text, needle));
        self.field(name).is_some_and(|text| self.recipient.refused_signatures || holds(text))
    }

    /// Changes a field of the body, if it has this type.
    fn edit(&mut self, name: &str, edit: impl FnOnce(&mut Self, &str) -> Option<String>) {
        let Some(place) = self.request.fields.iter().position(|(known, _)| known == name) else { return };
        let old = std::mem::take(&mut self.request.fields[place].1);
        self.request.fields[place].1 = edit(self, &old).unwrap_or(old);
    }

    /// Changes a field of the body, if it is a list of objects.
    fn edit_list(&mut self, name: &str, edit: impl FnOnce(&mut Self, &mut Vec<Object>)) {
        self.edit(name, |mending, text| {
            let mut items = serde_json::from_str(text).ok()?;
            edit(mending, &mut items);
            Some(Box::<str>::from(raw(&items)).into())
        });
    }

    /// The replay of a mark, if this provider issued it and may have it back.
    fn own<'m>(&self, mark: &'m Mark) -> Option<&'m Replay> {
        let replay = match mark {
            Mark::Reasoning(_, replay) => replay,
            Mark::Text(_, replay) | Mark::Call(_, replay) => replay.as_ref()?,
        };
        (!self.recipient.refused_signatures && (self.recipient.is_issuer)(&replay.issuer)).then_some(replay)
    }
}
