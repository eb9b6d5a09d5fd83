//! The results that a job's answer must have.

use tolmach_core::{Event, Job, RankingShape, Result};

use super::text::violation;

/// What has yet to come.
#[derive(Debug, Default)]
pub struct Due {
    vectors: usize,
    ranking: Option<RankingShape>,
}

impl Due {
    pub fn of(job: &Job) -> Self {
        match job {
            Job::Embedding(request) => Self { vectors: request.inputs.len(), ranking: None },
            Job::Rerank(request) => {
                Self { vectors: 0, ranking: Some(RankingShape::new(request.documents.len(), request.top_n)) }
            }
            _ => Self::default(),
        }
    }

    #[inline]
    pub fn check(&mut self, event: &Event) -> Result<()> {
        let miscounted = || violation("it did not give one vector for each text");
        match event {
            Event::Embedding { .. } => self.vectors = self.vectors.checked_sub(1).ok_or_else(miscounted)?,
            Event::Ranking { results } => {
                let shape = self.ranking.take().ok_or_else(|| violation("it gave a ranking where none was due"))?;
                shape.check(results).map_err(|why| violation(format_args!("its ranking {why}")))?;
            }
            Event::Done(_) if self.vectors > 0 => return Err(miscounted()),
            Event::Done(_) if self.ranking.is_some() => return Err(violation("it gave no ranking")),
            _ => {}
        }
        Ok(())
    }
}
