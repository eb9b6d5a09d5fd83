//! A vendor's scores, as the ranking that the contract asks for.

use super::Job;
use crate::{
    Custom, Error, Events, Ranked, RerankRequest, Result, Usage,
    http::Request,
    json::{self, Serde},
    portable::{RankingShape, keys},
};

impl Job {
    /// Sends one request, and ranks the scores that `decode` finds in the body of its response. They may come in any
    /// order, and there may be more than `top_n`. `decode` also writes the model and the usage.
    pub fn ranking(
        request: &RerankRequest,
        http: Request,
        decode: impl Fn(&str, &mut Events) -> Result<Vec<Ranked>> + 'static,
    ) -> Self {
        let shape = request.shape();
        Self::whole(http, move |body, out| {
            let scores = decode(body, out)?;
            out.ranking(&rank(shape, scores)?);
            Ok(())
        })
    }
}

impl RerankRequest {
    /// Orders the documents' scores, the best first and equals by their index, and keeps `top_n`.
    ///
    /// # Errors
    /// `bad-response` if one is missing, comes twice or is not a number, or if an index names no document.
    pub fn rank(&self, scores: Vec<Ranked>) -> Result<Vec<Ranked>> {
        rank(self.shape(), scores)
    }

    fn shape(&self) -> RankingShape {
        RankingShape::new(self.documents.len(), self.top_n)
    }
}

fn rank(shape: RankingShape, mut scores: Vec<Ranked>) -> Result<Vec<Ranked>> {
    let wrong = |why| Error::bad_response(format!("the vendor's ranking {why}"));
    shape.check_items(&scores).map_err(wrong)?;
    scores.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.index.cmp(&b.index)));
    scores.truncate(shape.length);
    shape.check(&scores).map_err(wrong)?;
    Ok(scores)
}

impl Events {
    /// Gives the answer to a rerank request, as [`RerankRequest::rank`] orders it.
    pub fn ranking(&mut self, ranking: &[Ranked]) {
        self.start(None, None);
        self.custom(Custom { kind: keys::RANKING.into(), data: json::to_string(Serde(ranking)) });
    }
}

impl Usage {
    /// The same usage, with the searches that the vendor bills in place of tokens.
    #[must_use]
    pub fn with_search_units(mut self, units: Option<u64>) -> Self {
        self.extra.extend(units.map(|units| (keys::SEARCH_UNITS.into(), units.to_string())));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_order_of_scores_gives_the_best_and_any_damage_is_refused() {
        let mut random = fastrand::Rng::with_seed(21);
        for _ in 0..500 {
            let count = random.usize(2..20);
            let top_n = random.bool().then(|| random.u32(1..25));
            let request = RerankRequest { documents: vec![String::new(); count], top_n, ..RerankRequest::default() };
            let mut scores = Vec::from_iter((0..count).map(|index| Ranked { index, score: random.i8(-3..3).into() }));
            let mut expected = scores.clone();
            expected.sort_by_key(|ranked| -ranked.score as i8);
            expected.truncate(top_n.map_or(count, |top_n| top_n as usize));
            random.shuffle(&mut scores);
            assert_eq!(request.rank(scores.clone()), Ok(expected.clone()));

            match random.u8(..4) {
                0 => scores[0].index = count,
                1 => scores[0].index = scores[1].index,
                2 => scores[0].score = f64::NAN,
                _ => scores.truncate(expected.len() - 1),
            }
            assert_eq!(request.rank(scores).unwrap_err().code, crate::ErrorCode::BadResponse);
        }
    }
}
