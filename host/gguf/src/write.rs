//! Writes a header of version 3.

use crate::{ALIGNMENT, BOOL, F32, I32, LIST, MAGIC, TEXT, U32};

/// A value to write in the metadata.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is named for its type")]
#[non_exhaustive]
pub enum MetadataValue {
    Bool(bool),
    U32(u32),
    F32(f32),
    Text(String),
    I32s(Vec<i32>),
    F32s(Vec<f32>),
    Texts(Vec<String>),
}

impl From<u32> for MetadataValue {
    fn from(number: u32) -> Self {
        Self::U32(number)
    }
}

impl From<&str> for MetadataValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// How a tensor's numbers are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorType {
    /// As they are.
    F32 = 0,
    /// Blocks of 32 numbers, each a 16-bit scale and 32 signed bytes.
    Q8 = 8,
}

/// A row to write in the table of tensors.
#[derive(Debug)]
pub struct TensorEntry {
    /// Such as `output.weight`.
    pub name: String,
    /// The length of a row comes first.
    pub shape: Vec<u64>,
    /// How its numbers are written.
    pub kind: TensorType,
}

impl TensorEntry {
    /// The size of its data.
    pub fn bytes(&self) -> u64 {
        let numbers = self.shape.iter().copied().fold(1, u64::saturating_mul);
        match self.kind {
            TensorType::F32 => numbers.saturating_mul(4),
            TensorType::Q8 => (numbers / 32).saturating_mul(34),
        }
    }

    /// The zeros that must follow its data.
    pub fn padding(&self) -> Vec<u8> {
        vec![0; (self.bytes().next_multiple_of(ALIGNMENT) - self.bytes()) as usize]
    }
}

/// The bytes of a header. The tensors' data must follow in the same order, each with its padding.
pub fn write_header(metadata: &[(&str, MetadataValue)], tensors: &[TensorEntry]) -> Vec<u8> {
    let mut out = Writer(MAGIC.into());
    out.u32(3).size(tensors.len()).size(metadata.len());
    for (key, value) in metadata {
        out.text(key).value(value);
    }
    let mut offset = 0;
    for tensor in tensors {
        out.text(&tensor.name).u32(tensor.shape.len() as u32);
        for length in &tensor.shape {
            out.put(length.to_le_bytes());
        }
        out.u32(tensor.kind as u32).put(u64::to_le_bytes(offset));
        offset += tensor.bytes().next_multiple_of(ALIGNMENT);
    }
    out.0.resize(out.0.len().next_multiple_of(ALIGNMENT as usize), 0);
    out.0
}

struct Writer(Vec<u8>);

impl Writer {
    fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend(bytes.as_ref());
        self
    }

    fn u32(&mut self, number: u32) -> &mut Self {
        self.put(number.to_le_bytes())
    }

    fn size(&mut self, size: usize) -> &mut Self {
        self.put((size as u64).to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len()).put(text)
    }

    fn list<T>(&mut self, kind: u32, items: &[T], put: impl for<'a> Fn(&'a mut Self, &T) -> &'a mut Self) -> &mut Self {
        items.iter().fold(self.u32(LIST).u32(kind).size(items.len()), put)
    }

    fn value(&mut self, value: &MetadataValue) -> &mut Self {
        match value {
            MetadataValue::Bool(flag) => self.u32(BOOL).put([u8::from(*flag)]),
            MetadataValue::U32(number) => self.u32(U32).u32(*number),
            MetadataValue::F32(number) => self.u32(F32).put(number.to_le_bytes()),
            MetadataValue::Text(text) => self.u32(TEXT).text(text),
            MetadataValue::I32s(numbers) => self.list(I32, numbers, |out, number| out.put(number.to_le_bytes())),
            MetadataValue::F32s(numbers) => self.list(F32, numbers, |out, number| out.put(number.to_le_bytes())),
            MetadataValue::Texts(texts) => self.list(TEXT, texts, |out, text| out.text(text)),
        }
    }
}
