//! Regular expressions. Unicode classes and look-arounds would double a component's size, so it goes without.

#[cfg(not(target_arch = "wasm32"))]
pub struct Pattern(fancy_regex::Regex);

#[cfg(not(target_arch = "wasm32"))]
impl Pattern {
    const MAX_BACKTRACKS: usize = 100_000;

    pub fn new(pattern: &str) -> Option<Self> {
        fancy_regex::RegexBuilder::new(pattern).backtrack_limit(Self::MAX_BACKTRACKS).build().ok().map(Self)
    }

    /// `None` if finding out takes too long.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        self.0.is_match(text).ok()
    }
}

#[cfg(target_arch = "wasm32")]
pub struct Pattern(regex_lite::Regex);

#[cfg(target_arch = "wasm32")]
impl Pattern {
    pub fn new(pattern: &str) -> Option<Self> {
        regex_lite::Regex::new(pattern).ok().map(Self)
    }

    pub fn is_match(&self, text: &str) -> Option<bool> {
        Some(self.0.is_match(text))
    }
}
