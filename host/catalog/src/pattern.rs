//! Patterns for names, in which `*` is any text and `#` is one digit.

pub fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.as_bytes().split(|&byte| byte == b'*');
    let first = pieces.next().unwrap_or_default();
    let Some((start, mut rest)) = name.as_bytes().split_at_checked(first.len()) else { return false };
    if !fits(first, start) {
        return false;
    }
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let Some(at) = rest.windows(piece.len()).position(|text| fits(piece, text)) else { return false };
        rest = &rest[at + piece.len()..];
    }
    rest.len().checked_sub(last.len()).is_some_and(|at| fits(last, &rest[at..]))
}

/// Both have the same length.
fn fits(piece: &[u8], text: &[u8]) -> bool {
    piece.iter().zip(text).all(|(wanted, byte)| if *wanted == b'#' { byte.is_ascii_digit() } else { wanted == byte })
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    fn by_backtracking(pattern: &[u8], name: &[u8]) -> bool {
        match (pattern, name) {
            ([b'*', rest @ ..], _) => (0..=name.len()).any(|at| by_backtracking(rest, &name[at..])),
            ([b'#', rest @ ..], [byte, more @ ..]) => byte.is_ascii_digit() && by_backtracking(rest, more),
            ([wanted, rest @ ..], [byte, more @ ..]) => wanted == byte && by_backtracking(rest, more),
            _ => pattern.is_empty() && name.is_empty(),
        }
    }

    #[test]
    fn it_agrees_with_backtracking() {
        let mut random = Rng::with_seed(1);
        let mut text =
            |of: &str| (0..random.usize(..7)).filter_map(|_| random.choice(of.chars().collect::<Vec<_>>())).collect();
        for _ in 0..20_000 {
            let pattern: String = text("a1**#");
            let name: String = text("a12é");
            let expected = by_backtracking(pattern.as_bytes(), name.as_bytes());
            assert_eq!(super::matches(&pattern, &name), expected, "{pattern} {name}");
        }
    }
}
