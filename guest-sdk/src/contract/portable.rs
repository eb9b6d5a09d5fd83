//! Typed access to the values that cross as `extra` or `custom`.

use crate::{
    Citation, Custom, Events, Extra, ImageRequest, Logprob, Media, Sampling, Span, TextRequest, Transcript,
    TranscriptionRequest, Word,
    json::{self, Object, Raw, Serde},
    portable::keys,
};

impl TextRequest {
    /// The tuning values whose capabilities the adapter declares. Each call reads them anew.
    pub fn sampling(&self) -> Sampling {
        let mut sampling = Sampling::default();
        for (key, json) in &self.extra {
            if let Some(name) = Sampling::name_of_key(key) {
                sampling.set(name, json).ok();
            }
        }
        sampling
    }

    /// Takes those values out of the request.
    pub fn take_sampling(&mut self) -> Sampling {
        let sampling = self.sampling();
        self.extra.retain(|(key, _)| Sampling::name_of_key(key).is_none());
        sampling
    }

    /// The same request with these values, for a test.
    #[must_use]
    pub fn with_sampling(mut self, sampling: &Sampling) -> Self {
        self.extra.extend(sampling.to_extra());
        self
    }

    /// The text that is to follow what is written after the raw prompt. It needs the capability `suffix`.
    pub fn suffix(&self) -> Option<String> {
        serde_json::from_str(value(&self.extra, keys::SUFFIX)?).ok()
    }
}

impl Sampling {
    /// Writes the values that are set, as the many servers do that use these names. They differ only on the
    /// repetition penalty's. `logprobs` is left to the caller, since each wire asks for it in its own way.
    pub fn write(&self, object: &mut Object, repetition_penalty: &str) {
        for (name, json) in self.values().into_iter().filter(|(name, _)| *name != "logprobs") {
            object.field(if name == "repetition_penalty" { repetition_penalty } else { name }, Raw(json));
        }
    }
}

impl TranscriptionRequest {
    /// Whether the caller wants [each word's times](Transcript::with_words). It needs the capability `word-timestamps`.
    pub fn word_timestamps(&self) -> bool {
        value(&self.extra, keys::WORD_TIMESTAMPS).is_some()
    }
}

impl ImageRequest {
    /// Takes the mask out of `inputs`. It is transparent where the first picture is to be drawn anew, and needs the
    /// capability `image-mask`.
    pub fn take_mask(&mut self) -> Option<Media> {
        self.inputs.pop_if(|last| value(&last.extra, keys::IMAGE_MASK).is_some())
    }
}

impl Citation {
    pub(crate) fn forget_span(&mut self) {
        self.extra.retain(|(key, _)| key != keys::SPAN);
    }

    /// The same citation, with the stretch of its block's text that the source supports. An empty one counts as none.
    #[must_use]
    pub fn with_span(mut self, span: impl Into<Option<Span>>) -> Self {
        let span = span.into().filter(|span| span.start < span.end);
        self.extra.extend(span.map(|span| (keys::SPAN.into(), json::to_string(Serde(span)))));
        self
    }

    /// The stretch of its part's text that the source supports.
    pub fn span(&self) -> Option<Span> {
        serde_json::from_str(value(&self.extra, keys::SPAN)?).ok()
    }
}

impl Transcript {
    /// The same transcript, with the times of its words.
    #[must_use]
    pub fn with_words(mut self, words: &[Word]) -> Self {
        if !words.is_empty() {
            self.extra.push((keys::WORDS.into(), json::to_string(Serde(words))));
        }
        self
    }
}

impl Events {
    /// Gives the log probabilities of the next tokens. Write them before the text that they spell.
    pub fn logprobs(&mut self, tokens: &[Logprob]) {
        if !tokens.is_empty() {
            self.start(None, None);
            self.custom(Custom { kind: keys::LOGPROBS.into(), data: json::to_string(Serde(tokens)) });
        }
    }
}

fn value<'a>(extra: &'a Extra, key: &str) -> Option<&'a str> {
    extra.iter().find(|(known, _)| known == key).map(|(_, json)| json.as_str())
}
