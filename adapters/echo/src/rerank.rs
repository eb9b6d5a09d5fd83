//! Reranking by shared words.

use std::collections::BTreeSet;

use tolmach_sdk::{Config, Events, Job, Ranked, Rerank, RerankRequest, Result, Usage};

use crate::{Echo, count_words, script::Step};

/// A document's score is the share of the query's words that it has.
impl Rerank for Echo {
    fn rerank(self, _: Config, request: RerankRequest, _: &mut Events) -> Result<Job> {
        let wanted = distinct_words(&request.query);
        let ranked = |(index, document): (usize, &String)| {
            let shared = distinct_words(document).intersection(&wanted).count();
            Ranked { index, score: shared as f64 / wanted.len().max(1) as f64 }
        };
        let scores = request.documents.iter().enumerate().map(ranked).collect();
        let ranking = Step::Ranking(request.rank(scores)?);
        let tokens = request.documents.iter().chain([&request.query]).map(|text| count_words(text)).sum();
        let usage = Usage { input_tokens: Some(tokens), ..Usage::default() };
        Ok(self.play(request.model, [ranking, Step::Usage(usage), Step::STOP]))
    }
}

fn distinct_words(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
