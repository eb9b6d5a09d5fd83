//! Writes a model as a GGUF file.

use crate::TinyModel;

const ALIGNMENT: usize = 32;

/// A value in a GGUF file's metadata.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is named for its type")]
pub enum Value {
    Bool(bool),
    U32(u32),
    F32(f32),
    Text(String),
    I32s(Vec<i32>),
    F32s(Vec<f32>),
    Texts(Vec<String>),
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::U32(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl TinyModel {
    /// The bytes of a GGUF file whose tensors are all F32.
    pub fn to_gguf(&self) -> Vec<u8> {
        let mut file = b"GGUF\x03\0\0\0".to_vec();
        file.extend([self.tensors.len(), self.metadata.len()].into_iter().flat_map(size));
        for (key, value) in &self.metadata {
            file.extend(text(key).into_iter().chain(value.to_bytes()));
        }
        let mut data = Vec::new();
        for (name, tensor) in &self.tensors {
            data.resize(data.len().next_multiple_of(ALIGNMENT), 0);
            file.extend(text(name).into_iter().chain((tensor.shape.len() as u32).to_le_bytes()));
            file.extend(tensor.shape.iter().copied().flat_map(size).chain([0; 4]).chain(size(data.len())));
            data.extend(tensor.values.iter().flat_map(|value| value.to_le_bytes()));
        }
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        [file, data].concat()
    }
}

impl Value {
    fn to_bytes(&self) -> Vec<u8> {
        let typed = |code: u32, bytes: &[u8]| [&code.to_le_bytes(), bytes].concat();
        let list = |code, items: Vec<Vec<u8>>| typed(9, &[typed(code, &size(items.len())), items.concat()].concat());
        match self {
            Self::U32(number) => typed(4, &number.to_le_bytes()),
            Self::F32(number) => typed(6, &number.to_le_bytes()),
            Self::Bool(flag) => typed(7, &[u8::from(*flag)]),
            Self::Text(words) => typed(8, &text(words)),
            Self::I32s(numbers) => list(5, numbers.iter().map(|number| number.to_le_bytes().into()).collect()),
            Self::F32s(numbers) => list(6, numbers.iter().map(|number| number.to_le_bytes().into()).collect()),
            Self::Texts(texts) => list(8, texts.iter().map(|words| text(words)).collect()),
        }
    }
}

fn size(size: usize) -> [u8; 8] {
    (size as u64).to_le_bytes()
}

fn text(text: &str) -> Vec<u8> {
    [&size(text.len()), text.as_bytes()].concat()
}
