//! The quick look that most schemas pass, with no tree built.

use super::{
    Token, Tokens,
    rules::{NOT_AT_ROOT, Objects, Patterns, References, Root, Rules},
};

/// How many levels a bit set can follow.
const MAX_LEVELS: u32 = u64::BITS;

/// Reads one schema to its end, and says whether it may break the rules. A property can be taken for a keyword.
pub fn is_suspect(tokens: &mut Tokens, rules: &Rules) -> bool {
    let mut suspect = rules.objects != Objects::Any;
    let mut depth = 0_u32;
    // One bit for each open object.
    let mut arrays = 0_u64;
    let mut with_items = 0_u64;
    let mut root_is_object = false;
    let mut root_has_properties = false;
    let mut key = "";
    for token in tokens {
        let level = 1 << depth.min(MAX_LEVELS - 1);
        let scalar = match token {
            Token::Key(name) => {
                key = name;
                continue;
            }
            Token::Close => {
                suspect |= rules.needs_items && arrays & !with_items & level != 0;
                arrays &= !level;
                with_items &= !level;
                depth = depth.saturating_sub(1);
                if depth == 0 {
                    break;
                }
                continue;
            }
            Token::Scalar(text) => Some(text),
            Token::Open(_) => None,
        };
        let is_list = token == Token::Open(b'[');
        match key {
            "description" => {}
            "type" if depth == 1 => {
                root_is_object = scalar == Some("\"object\"");
                suspect |= rules.root != Root::Any && !root_is_object;
            }
            "type" if scalar == Some("\"array\"") => arrays |= level,
            // An item of a list of types.
            "" if scalar == Some("\"array\"") => arrays |= level >> 1,
            "" | "type" => {}
            "properties" => root_has_properties |= depth == 1,
            "items" => {
                with_items |= level;
                suspect |= is_list;
            }
            "$ref" => suspect |= rules.references != References::Any,
            "patternProperties" if rules.patterns != Patterns::Any => suspect = true,
            "exclusiveMinimum" | "exclusiveMaximum" if matches!(scalar, Some("true" | "false")) => suspect = true,
            _ => suspect |= rules.refuses(key, scalar) || key.contains('\\'),
        }
        suspect |= depth == 1 && rules.root != Root::Any && NOT_AT_ROOT.contains(&key);
        suspect |= !rules.takes_booleans && matches!(scalar, Some("true" | "false"));
        key = "";
        if scalar.is_none() {
            depth += 1;
            suspect |= depth >= MAX_LEVELS;
        } else if depth == 0 {
            break;
        }
    }
    suspect || (rules.needs_root_type && !root_is_object) || (rules.needs_root_properties && !root_has_properties)
}
