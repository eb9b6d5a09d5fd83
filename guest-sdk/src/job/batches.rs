//! An embedding request of any size, as requests of the vendor's size.

use std::mem;

use super::Job;
use crate::{
    EmbeddingRequest, Error, Events, FinishReason, MAX_FRAME_BYTES, Result, Usage,
    http::{Io, Request, into_text, join},
};

/// Room in a response for each input: 4,096 numbers as indented text.
const MAX_VECTOR_BYTES: usize = 112 << 10;

/// The most that one embedding request may hold. An input that alone has more bytes goes alone.
#[derive(Clone, Copy, Debug)]
pub struct BatchLimit {
    /// The number of inputs.
    pub inputs: usize,
    /// The bytes of all inputs. A token is at least a byte, so a limit in tokens is safe here.
    pub bytes: usize,
}

/// The answer to one batch.
#[derive(Debug, Default)]
pub struct Vectors {
    /// The model that the vendor says answered.
    pub model: Option<String>,
    /// One for each input, in their order.
    pub vectors: Vec<Vec<f32>>,
    /// The input tokens of this batch.
    pub input_tokens: Option<u64>,
    /// The cost of this batch, as the vendor reports it.
    pub cost_usd: Option<f64>,
}

impl Job {
    /// Embeds the inputs in as many requests as `limit` makes necessary, in order, and adds up their usage.
    ///
    /// `build` gets the request with one batch as its inputs, and `decode` gets the body of the response.
    pub fn batches(
        mut request: EmbeddingRequest,
        limit: BatchLimit,
        build: impl Fn(&EmbeddingRequest) -> Result<Request> + 'static,
        decode: impl Fn(&str) -> Result<Vectors> + 'static,
    ) -> Self {
        let mut waiting = mem::take(&mut request.inputs).into_iter();
        let mut input_tokens = Some(0u64);
        let mut cost_usd = Some(0.0);
        Self::task(move |io: &mut Io, out: &mut Events| {
            let count = limit.fitting(waiting.as_slice());
            if count > 0 {
                request.inputs = waiting.by_ref().take(count).collect();
                let http = build(&request)?;
                request.inputs.clear();
                let max_bytes = count.saturating_mul(MAX_VECTOR_BYTES).max(MAX_FRAME_BYTES);
                let batch = decode(&into_text(join(Vec::new(), &mut io.send(http)?, max_bytes)?))?;
                if batch.vectors.len() != count {
                    let given = batch.vectors.len();
                    return Err(Error::bad_response(format!("the vendor gave {given} vectors for {count} inputs")));
                }
                out.start(batch.model.as_deref(), None);
                batch.vectors.into_iter().for_each(|values| out.embedding(values));
                input_tokens = input_tokens.zip(batch.input_tokens).map(|(sum, more)| sum.saturating_add(more));
                cost_usd = cost_usd.zip(batch.cost_usd).map(|(sum, more)| sum + more);
                out.usage(Usage { input_tokens, cost_usd, ..Usage::default() });
            }
            if waiting.len() > 0 {
                return Ok(());
            }
            out.finish(FinishReason::Stop, None);
            out.done()
        })
    }
}

impl BatchLimit {
    fn fitting(self, inputs: &[String]) -> usize {
        let mut bytes = 0;
        let fits = |input: &&String| {
            bytes += input.len();
            bytes <= self.bytes
        };
        inputs.iter().take(self.inputs).take_while(fits).count().max(1).min(inputs.len())
    }
}
