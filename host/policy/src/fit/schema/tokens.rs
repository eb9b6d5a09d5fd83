//! JSON text as tokens, with nothing copied or decoded.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// `{` or `[`.
    Open(u8),
    Close,
    /// As it is written, without its quotes.
    Key(&'a str),
    /// A string with its quotes, a number or a literal.
    Scalar(&'a str),
}

/// The tokens of valid JSON. Other text gives some tokens, and then ends.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// Where the last token ends, with a key's colon.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn skip_value(&mut self) {
        let mut depth = 0_usize;
        for token in self {
            match token {
                Token::Open(_) => depth += 1,
                Token::Close => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth == 0 {
                return;
            }
        }
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    fn string(&mut self, start: usize) -> Option<Token<'a>> {
        loop {
            self.position += memchr::memchr2(b'"', b'\\', self.text.as_bytes().get(self.position..)?)?;
            if self.byte()? == b'"' {
                break;
            }
            self.position += 2;
        }
        let closing = self.position;
        self.position += 1;
        while self.byte().is_some_and(|byte| byte.is_ascii_whitespace()) {
            self.position += 1;
        }
        if self.byte() == Some(b':') {
            self.position += 1;
            return self.text.get(start + 1..closing).map(Token::Key);
        }
        self.text.get(start..=closing).map(Token::Scalar)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let start = self.position;
            let byte = self.byte()?;
            self.position += 1;
            match byte {
                b'"' => return self.string(start),
                b'{' | b'[' => return Some(Token::Open(byte)),
                b'}' | b']' => return Some(Token::Close),
                b',' | ..=b' ' => {}
                _ => {
                    while self.byte().is_some_and(|byte| !matches!(byte, b',' | b'}' | b']' | ..=b' ')) {
                        self.position += 1;
                    }
                    return self.text.get(start..self.position).map(Token::Scalar);
                }
            }
        }
    }
}
