//! The Llama architecture: a stack of layers, each of attention and a gated feed-forward network.
//!
//! The numbers of a batch of tokens are one slice, token after token.

mod attention;
mod rope;
mod shape;
#[cfg(test)]
mod tests;

use tolmach_sdk::Result;

pub use self::shape::Shape;
use self::{
    attention::{KvCache, Query},
    rope::{Rope, Rotation},
};
use crate::{
    gguf::Gguf,
    math::{self, BATCH, Input, Matrix},
};

/// A model, with its memory of the tokens that it has read.
pub struct Llama {
    shape: Shape,
    embedding: Matrix,
    rope: Rope,
    layers: Vec<Layer>,
    output_norm: Vec<f32>,
    /// Small models use the embedding here too.
    output: Option<Matrix>,
    /// How many tokens it has read.
    pub position: usize,
    /// What the layers made of the last token.
    last: Vec<f32>,
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    attention_output: Matrix,
    network_norm: Vec<f32>,
    gate: Matrix,
    up: Matrix,
    down: Matrix,
    caches: Vec<KvCache>,
}

impl Llama {
    pub fn load(file: &mut Gguf, shape: Shape, vocabulary: usize) -> Result<Self> {
        const OUTPUT: &str = "output.weight";
        file.check_tensors()?;
        let model = Self {
            embedding: file.matrix("token_embd.weight", shape.width, vocabulary)?,
            rope: Rope::load(file, &shape)?,
            layers: (0..shape.layers).map(|index| Layer::load(file, &shape, index)).collect::<Result<_>>()?,
            output_norm: file.vector("output_norm.weight", shape.width)?,
            output: file.has(OUTPUT).then(|| file.matrix(OUTPUT, shape.width, vocabulary)).transpose()?,
            position: 0,
            last: Vec::new(),
            shape,
        };
        file.check_all_read()?;
        Ok(model)
    }

    pub fn read(&mut self, tokens: &[u32]) {
        for batch in tokens.chunks(BATCH) {
            let mut state: Vec<_> = batch.iter().flat_map(|&token| self.embedding.row(token as usize)).collect();
            let rotations: Vec<_> = (self.position..).take(batch.len()).map(|at| self.rope.at(at)).collect();
            for layer in &mut self.layers {
                layer.attend(&mut state, &self.shape, self.position, &rotations);
                layer.feed_forward(&mut state, &self.shape);
            }
            self.position += batch.len();
            self.last = state.split_off(state.len() - self.shape.width);
        }
    }

    /// How well each token would follow those that it has read.
    pub fn logits(&self) -> Vec<f32> {
        let input = normalised(&self.last, &self.output_norm, &self.shape);
        self.output.as_ref().unwrap_or(&self.embedding).times(&input)
    }
}

impl Layer {
    fn load(file: &mut Gguf, shape: &Shape, index: usize) -> Result<Self> {
        let &Shape { width, hidden, heads, key_heads, head_width, .. } = shape;
        let name = |part| format!("blk.{index}.{part}.weight");
        Ok(Self {
            attention_norm: file.vector(&name("attn_norm"), width)?,
            query: file.matrix(&name("attn_q"), width, heads * head_width)?,
            key: file.matrix(&name("attn_k"), width, key_heads * head_width)?,
            value: file.matrix(&name("attn_v"), width, key_heads * head_width)?,
            attention_output: file.matrix(&name("attn_output"), heads * head_width, width)?,
            network_norm: file.vector(&name("ffn_norm"), width)?,
            gate: file.matrix(&name("ffn_gate"), width, hidden)?,
            up: file.matrix(&name("ffn_up"), width, hidden)?,
            down: file.matrix(&name("ffn_down"), hidden, width)?,
            caches: (0..key_heads).map(|_| KvCache::new(head_width)).collect(),
        })
    }

    /// `position` is that of the batch's first token.
    fn attend(&mut self, state: &mut [f32], shape: &Shape, position: usize, rotations: &[Rotation]) {
        let &Shape { heads, key_heads, head_width, .. } = shape;
        let input = normalised(state, &self.attention_norm, shape);
        let [mut queries, mut keys, values] = [&self.query, &self.key, &self.value].map(|matrix| matrix.times(&input));

        for (index, (key, value)) in keys.chunks_mut(head_width).zip(values.chunks(head_width)).enumerate() {
            rotations[index / key_heads].apply(key);
            self.caches[index % key_heads].push(key, value);
        }
        let mut by_cache: Vec<_> = self.caches.iter().map(|_| Vec::new()).collect();
        for (index, numbers) in queries.chunks_mut(head_width).enumerate() {
            let token = index / heads;
            let head = index % heads;
            rotations[token].apply(numbers);
            by_cache[head / (heads / key_heads)].push(Query { numbers, visible: position + token + 1 });
        }
        self.caches.iter().zip(&mut by_cache).for_each(|(cache, queries)| cache.attend(queries));
        math::add(state, &self.attention_output.times(&Input::new(&queries, heads * head_width)));
    }

    fn feed_forward(&self, state: &mut [f32], shape: &Shape) {
        let input = normalised(state, &self.network_norm, shape);
        let mut hidden = self.up.times(&input);
        math::gate(&mut hidden, &self.gate.times(&input));
        math::add(state, &self.down.times(&Input::new(&hidden, shape.hidden)));
    }
}

fn normalised(state: &[f32], weights: &[f32], shape: &Shape) -> Input {
    let mut state = state.to_vec();
    state.chunks_mut(shape.width).for_each(|token| math::normalise(token, weights, shape.epsilon));
    Input::new(&state, shape.width)
}
