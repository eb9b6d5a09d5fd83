//! The cache of keys and values for one head, and attention over it.

use crate::math::{self, STRIP, Strip};

/// It grows a page at a time, so a short chat takes little memory and a long one is never copied.
pub struct KvCache {
    width: usize,
    length: usize,
    pages: Vec<Page>,
}

/// [`STRIP`] positions, laid out so that both halves of attention are weighted sums of strips.
struct Page {
    /// For each of a key's numbers, its value at every position.
    keys: Vec<Strip>,
    /// For each strip of a value's numbers, that strip at every position.
    values: Vec<[Strip; STRIP]>,
}

/// One head of one token.
pub struct Query<'a> {
    /// It is replaced by what it finds.
    pub numbers: &'a mut [f32],
    /// How many positions it may see: those up to its own.
    pub visible: usize,
}

impl KvCache {
    pub fn new(width: usize) -> Self {
        Self { width, length: 0, pages: Vec::new() }
    }

    pub fn push(&mut self, key: &[f32], value: &[f32]) {
        let slot = self.length % STRIP;
        if slot == 0 {
            let keys = vec![[0.0; STRIP]; self.width];
            self.pages.push(Page { keys, values: vec![[[0.0; STRIP]; STRIP]; self.width.div_ceil(STRIP)] });
        }
        let page = &mut self.pages[self.length / STRIP];
        page.keys.iter_mut().zip(key).for_each(|(strip, &number)| strip[slot] = number);
        for (strips, numbers) in page.values.iter_mut().zip(value.chunks(STRIP)) {
            strips[slot][..numbers.len()].copy_from_slice(numbers);
        }
        self.length += 1;
    }

    /// Every query uses a page while it is in the processor's cache.
    pub fn attend(&self, queries: &mut [Query]) {
        let pages = self.pages.len();
        let strips = self.width.div_ceil(STRIP);
        let mut scores = vec![[0.0; STRIP]; queries.len() * pages];
        for (index, page) in self.pages.iter().enumerate() {
            for (query, scores) in queries.iter().zip(scores.chunks_exact_mut(pages)) {
                math::add_weighted(query.numbers, &page.keys, &mut scores[index]);
            }
        }
        for (query, scores) in queries.iter().zip(scores.chunks_exact_mut(pages)) {
            let scores = scores.as_flattened_mut();
            scores[query.visible..].fill(f32::NEG_INFINITY);
            math::softmax(scores, (self.width as f32).sqrt().recip());
        }
        let mut found = vec![[0.0; STRIP]; queries.len() * strips];
        for (index, page) in self.pages.iter().enumerate() {
            for (found, scores) in found.chunks_exact_mut(strips).zip(scores.chunks_exact(pages)) {
                for (found, values) in found.iter_mut().zip(&page.values) {
                    math::add_weighted(&scores[index], values, found);
                }
            }
        }
        for (query, found) in queries.iter_mut().zip(found.chunks_exact(strips)) {
            query.numbers.copy_from_slice(&found.as_flattened()[..self.width]);
        }
    }
}
