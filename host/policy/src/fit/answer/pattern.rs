//! A schema's regular expressions, matched in linear time.

#[cfg(not(target_arch = "wasm32"))]
use regex::Regex;
// Unicode classes would double a component's size.
#[cfg(target_arch = "wasm32")]
use regex_lite::Regex;

/// Each is compiled by itself.
const MAX_LOOK_AHEADS: usize = 16;

/// Expressions, and whether each must match. A look-ahead at the start, as in zod's `email`, is one of its own.
pub struct Pattern(Vec<(Regex, bool)>);

impl Pattern {
    pub fn new(pattern: &str) -> Option<Self> {
        let mut rest = match pattern.strip_prefix('^') {
            // An alternative would be free of the look-aheads.
            Some(rest) if end_of_group(rest, b"|)").is_none() => rest,
            _ => return Some(Self(vec![(Regex::new(pattern).ok()?, true)])),
        };
        let anchored = |part: &str| Regex::new(&format!("^(?:{part})")).ok();
        let mut parts = Vec::new();
        while parts.len() < MAX_LOOK_AHEADS
            && let Some((opening @ ("(?=" | "(?!"), inside)) = rest.split_at_checked(3)
        {
            let (look_ahead, after) = inside.split_at_checked(end_of_group(inside, b")")?)?;
            parts.push((anchored(look_ahead)?, opening == "(?="));
            rest = after.strip_prefix(')').filter(|after| !after.starts_with(['*', '+', '?', '{']))?;
        }
        parts.push((anchored(rest)?, true));
        Some(Self(parts))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.iter().all(|(regex, must_match)| regex.is_match(text) == *must_match)
    }
}

/// The place of the first of these bytes that is in no escape, class or inner group.
fn end_of_group(pattern: &str, ends: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut is_in_class = false;
    let mut bytes = pattern.bytes().enumerate();
    while let Some((place, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' | b']' => is_in_class = byte == b'[',
            _ if is_in_class => {}
            _ if depth == 0 && ends.contains(&byte) => return Some(place),
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::error::Error;

    use fastrand::Rng;

    use super::Pattern;

    #[test]
    fn it_agrees_with_an_engine_that_backtracks() -> Result<(), Box<dyn Error>> {
        let pieces =
            ["(?=a)", "(?!.*bb)", "(?!a|[)|])", r"(?=.*\))", "(?=(a|b)b)", "a", "b+", "[ab)]*", "(a|b)", "|", "$"];
        let mut random = Rng::with_seed(1);
        let mut compiled = 0;
        for _ in 0..400 {
            let rest: String = (0..random.usize(..4)).filter_map(|_| random.choice(pieces)).collect();
            let written = format!("^{rest}");
            let Some(pattern) = Pattern::new(&written) else { continue };
            let judge = fancy_regex::Regex::new(&written)?;
            for _ in 0..20 {
                let text: String = (0..random.usize(..4)).filter_map(|_| random.choice(['a', 'b', ')'])).collect();
                assert_eq!(pattern.is_match(&text), judge.is_match(&text)?, "{written} {text}");
            }
            compiled += usize::from(written.contains("(?"));
        }
        assert!(compiled > 50, "{compiled}");
        Ok(())
    }
}
