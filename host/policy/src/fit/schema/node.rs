//! A JSON tree that keeps the order of keys, and numbers as they were written.

use std::fmt::{self, Display, Write};

use indexmap::IndexMap;
use serde_json::Value;

use super::{MAX_DEPTH, Obstacle, Token, Tokens};

pub type Object = IndexMap<String, Node>;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Object(Object),
    Array(Vec<Node>),
    /// The JSON text of a string, a number or a literal.
    Scalar(String),
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, Obstacle> {
        let mut tokens = Tokens::new(text);
        Self::read(tokens.next(), &mut tokens, 0)
    }

    fn read(first: Option<Token>, tokens: &mut Tokens, depth: usize) -> Result<Self, Obstacle> {
        let broken = || Obstacle::Invalid("is not valid JSON".into());
        match first {
            _ if depth > MAX_DEPTH => Err(Obstacle::too_deep()),
            Some(Token::Scalar(text)) => Ok(Self::Scalar(text.into())),
            Some(Token::Open(b'{')) => {
                let mut object = Object::new();
                while let Some(Token::Key(key)) = tokens.next() {
                    let key = serde_json::from_str(&format!("\"{key}\"")).map_err(|_| broken())?;
                    object.insert(key, Self::read(tokens.next(), tokens, depth + 1)?);
                }
                Ok(Self::Object(object))
            }
            Some(Token::Open(_)) => {
                let mut items = Vec::new();
                while let Some(token) = tokens.next().filter(|token| *token != Token::Close) {
                    items.push(Self::read(Some(token), tokens, depth + 1)?);
                }
                Ok(Self::Array(items))
            }
            _ => Err(broken()),
        }
    }

    pub fn string(text: &str) -> Self {
        Self::Scalar(Value::from(text).to_string())
    }

    pub fn empty() -> Self {
        Self::Object(Object::new())
    }

    /// An object with one key.
    pub fn with(key: &str, value: Self) -> Self {
        Self::Object(Object::from([(key.into(), value)]))
    }

    /// Whether it is the scalar with this JSON text.
    pub fn is(&self, json: &str) -> bool {
        self.as_scalar() == Some(json)
    }

    pub fn as_scalar(&self) -> Option<&str> {
        if let Self::Scalar(text) = self { Some(text) } else { None }
    }

    pub fn to_text(&self) -> Option<String> {
        serde_json::from_str(self.as_scalar()?).ok()
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// The items of an array. Anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn into_items(self) -> Vec<Self> {
        if let Self::Array(items) = self { items } else { Vec::new() }
    }

    /// The keywords of a schema. `true` has none.
    pub fn into_keywords(self) -> Object {
        match self {
            Self::Object(object) => object,
            other if other.is("false") => Object::from([("not".into(), Self::empty())]),
            _ => Object::new(),
        }
    }
}

impl Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Scalar(text) => out.write_str(text),
            Self::Array(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{item}", comma(index))?;
                }
                out.write_char(']')
            }
            Self::Object(object) => {
                out.write_char('{')?;
                for (index, (key, value)) in object.iter().enumerate() {
                    write!(out, "{}{}:{value}", comma(index), Value::from(key.as_str()))?;
                }
                out.write_char('}')
            }
        }
    }
}
