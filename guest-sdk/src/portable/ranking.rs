//! The answer to a rerank request, and its rules.

use std::mem;

use serde::{Deserialize, Serialize};

/// A document's place in a ranking. It also reads Cohere's form, whose score is `relevance_score`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ranked {
    /// The document's place in the request, from 0.
    pub index: usize,
    /// Higher is more relevant. The scale is the model's own, so scores compare only within one ranking.
    #[serde(alias = "relevance_score")]
    pub score: f64,
}

/// What a request allows of its ranking.
#[derive(Clone, Copy, Debug)]
pub struct RankingShape {
    documents: usize,
    /// How many items it has.
    pub length: usize,
}

impl RankingShape {
    /// The shape for so many documents.
    pub fn new(documents: usize, top_n: Option<u32>) -> Self {
        Self { documents, length: top_n.map_or(documents, |top_n| documents.min(top_n as usize)) }
    }

    /// Says which rule a ranking breaks, in words that follow "the ranking".
    pub fn check(self, ranking: &[Ranked]) -> Result<(), String> {
        if ranking.len() != self.length {
            return Err(format!("has {} documents, where {} are due", ranking.len(), self.length));
        }
        self.check_items(ranking)?;
        if ranking.is_sorted_by(|a, b| a.score >= b.score) { Ok(()) } else { Err("is out of order".into()) }
    }

    /// The same, for the rules that hold in any order and at any length.
    pub fn check_items(self, ranking: &[Ranked]) -> Result<(), String> {
        let mut seen = vec![false; self.documents];
        for Ranked { index, score } in ranking {
            match seen.get_mut(*index).map(|seen| mem::replace(seen, true)) {
                None => return Err(format!("has the index {index}, among {} documents", self.documents)),
                Some(true) => return Err(format!("has the index {index} twice")),
                Some(false) if !score.is_finite() => return Err("has a score that is not a number".into()),
                Some(false) => {}
            }
        }
        Ok(())
    }
}
