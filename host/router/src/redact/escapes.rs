//! How JSON, URLs and HTML spell a character.

const ENTITIES: [(&str, char); 8] = [
    ("amp", '&'),
    ("apos", '\''),
    ("commat", '@'),
    ("gt", '>'),
    ("lt", '<'),
    ("nbsp", ' '),
    ("ndash", '-'),
    ("quot", '"'),
];

/// JSON in JSON doubles the backslashes, so this is four levels. The bound keeps a long run from being read often.
const MAX_BACKSLASHES: usize = 16;

/// The character that an escape at the start of the text stands for, and the escape's length.
pub(super) fn decode(text: &str) -> Option<(char, usize)> {
    match text.as_bytes().first()? {
        b'\\' => backslash(text),
        b'%' => percent(text),
        b'&' => entity(text),
        _ => None,
    }
}

fn backslash(text: &str) -> Option<(char, usize)> {
    let (unit, length) = code_unit(text)?;
    let next = code_unit(&text[length..]);
    let character = char::decode_utf16([unit].into_iter().chain(next.map(|(unit, _)| unit))).next()?.ok()?;
    let second_length = next.filter(|_| character.len_utf16() == 2).map_or(0, |(_, length)| length);
    Some((character, length + second_length))
}

fn code_unit(text: &str) -> Option<(u16, usize)> {
    let backslashes = text.bytes().take(MAX_BACKSLASHES).take_while(|byte| *byte == b'\\').count();
    let rest = text.get(backslashes..).filter(|_| backslashes > 0)?;
    let (unit, length) = match rest.as_bytes().first()? {
        b'n' | b'r' | b'f' => (b'\n'.into(), 1),
        b't' => (b'\t'.into(), 1),
        &mark @ (b'"' | b'\'' | b'/') => (mark.into(), 1),
        b'x' => (hex(rest.get(1..3)?)?, 3),
        b'u' => (hex(rest.get(1..5)?)?, 5),
        _ => return None,
    };
    Some((unit, backslashes + length))
}

fn percent(text: &str) -> Option<(char, usize)> {
    let mut bytes = Vec::new();
    let mut length = 0;
    while bytes.len() < 4 {
        let (byte, used) = percent_byte(&text[length..])?;
        bytes.push(byte);
        length += used;
        if let Ok(decoded) = str::from_utf8(&bytes) {
            return Some((decoded.chars().next()?, length));
        }
    }
    None
}

/// A URL inside a URL has `%2540` for `@`.
fn percent_byte(text: &str) -> Option<(u8, usize)> {
    let rest = text.strip_prefix('%')?;
    let at = |level: usize| Some((hex(rest.get(2 * level..2 * level + 2)?)? as u8, 2 * level + 3));
    let mut decoded = at(0)?;
    for level in 1..4 {
        match at(level) {
            Some(inner) if decoded.0 == b'%' => decoded = inner,
            _ => break,
        }
    }
    Some(decoded)
}

fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take("&#x10ffff;".len()).position(|byte| byte == b';')?;
    let name = &text[1..end];
    let character = match name.strip_prefix('#') {
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(digits) => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
            None => char::from_u32(number.parse().ok()?)?,
        },
        None => ENTITIES.iter().find(|(known, _)| *known == name)?.1,
    };
    Some((character, end + 1))
}

fn hex(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
