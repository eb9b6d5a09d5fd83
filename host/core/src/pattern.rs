//! Patterns for the names of models.

/// Whether a name fits a pattern in which `*` stands for any text. A text with no `*` is no pattern, and fits nothing.
pub fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return false };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    between.and_then(|text| middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches_pattern;

    fn by_backtracking(pattern: &[u8], name: &[u8]) -> bool {
        match pattern.split_first() {
            None => name.is_empty(),
            Some((b'*', rest)) => (0..=name.len()).any(|skipped| by_backtracking(rest, &name[skipped..])),
            Some((byte, rest)) => name.first() == Some(byte) && by_backtracking(rest, &name[1..]),
        }
    }

    #[test]
    fn patterns_match_as_their_definition_says() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |alphabet: &[char]| -> String {
            (0..random.usize(..7)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
        };
        for _ in 0..20_000 {
            let pattern = text(&['a', '.', 'é', '*']);
            let name = text(&['a', '.', 'é']);
            let expected = pattern.contains('*') && by_backtracking(pattern.as_bytes(), name.as_bytes());
            assert_eq!(matches_pattern(&pattern, &name), expected, "{pattern} on {name}");
        }
    }
}
