//! Writes what stands before the tensors' data.

use super::{BOOL, F32, I32, LIST, MAGIC, TEXT, U32};

pub const ALIGNMENT: u64 = 32;

pub enum Value {
    Bool(bool),
    U32(u32),
    F32(f32),
    Text(String),
    I32s(Vec<i32>),
    F32s(Vec<f32>),
    Texts(Vec<String>),
}

/// How a tensor's numbers are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    F32 = 0,
    /// Blocks of 32 numbers, each a 16-bit scale and 32 signed bytes.
    Q8 = 8,
}

/// A row of the table of tensors.
pub struct Entry {
    pub name: String,
    /// The number of rows comes first, as in safetensors.
    pub shape: Vec<u64>,
    pub kind: Kind,
}

impl Entry {
    pub fn bytes(&self) -> u64 {
        let numbers = self.shape.iter().copied().fold(1, u64::saturating_mul);
        match self.kind {
            Kind::F32 => numbers.saturating_mul(4),
            Kind::Q8 => (numbers / 32).saturating_mul(34),
        }
    }
}

/// The tensors' data must follow in the same order, each padded to the alignment.
pub fn header(metadata: &[(&str, Value)], tensors: &[&Entry]) -> Vec<u8> {
    let mut out = Writer(MAGIC.into());
    out.u32(3).size(tensors.len()).size(metadata.len());
    for (key, value) in metadata {
        out.text(key).value(value);
    }
    let mut offset = 0;
    for tensor in tensors {
        out.text(&tensor.name).u32(tensor.shape.len() as u32);
        tensor.shape.iter().rev().fold(&mut out, |out, length| out.put(length.to_le_bytes()));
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

    fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Bool(flag) => self.u32(BOOL).put([u8::from(*flag)]),
            Value::U32(number) => self.u32(U32).u32(*number),
            Value::F32(number) => self.u32(F32).put(number.to_le_bytes()),
            Value::Text(text) => self.u32(TEXT).text(text),
            Value::I32s(numbers) => self.list(I32, numbers, |out, number| out.put(number.to_le_bytes())),
            Value::F32s(numbers) => self.list(F32, numbers, |out, number| out.put(number.to_le_bytes())),
            Value::Texts(texts) => self.list(TEXT, texts, |out, text| out.text(text)),
        }
    }
}
