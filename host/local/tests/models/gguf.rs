//! Reads a GGUF file back, with no code of the converter's.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::{Map, Value, json};

pub struct Gguf {
    pub metadata: Value,
    /// Each with its shape and its numbers.
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn number(&mut self, bytes: usize) -> usize {
        self.0.split_off(..bytes).unwrap().iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn text(&mut self) -> String {
        let length = self.number(8);
        String::from_utf8(self.0.split_off(..length).unwrap().into()).unwrap()
    }

    fn float(&mut self) -> f32 {
        f32::from_bits(self.number(4) as u32)
    }

    fn block(&mut self) -> [f32; 32] {
        let scale = half::f16::from_bits(self.number(2) as u16).to_f32();
        [(); 32].map(|()| f32::from(self.number(1) as i8) * scale)
    }

    fn value(&mut self, kind: usize) -> Value {
        match kind {
            4 | 5 => json!(self.number(4)),
            6 => json!(self.float()),
            7 => json!(self.number(1) == 1),
            8 => json!(self.text()),
            9 => {
                let kind = self.number(4);
                (0..self.number(8)).map(|_| self.value(kind)).collect()
            }
            _ => panic!("a value of type {kind}"),
        }
    }
}

pub fn read(path: &Path) -> Gguf {
    let file = fs::read(path).unwrap();
    let mut cursor = Cursor(file.strip_prefix(b"GGUF\x03\0\0\0").unwrap());
    let (tensors, mut metadata) = (cursor.number(8), Map::new());
    for _ in 0..cursor.number(8) {
        let (key, kind) = (cursor.text(), cursor.number(4));
        assert_eq!(metadata.insert(key, cursor.value(kind)), None);
    }
    let table = Vec::from_iter((0..tensors).map(|_| {
        let (name, shape) = (cursor.text(), Vec::from_iter((0..cursor.number(4)).map(|_| cursor.number(8))));
        (name, shape, cursor.number(4), cursor.number(8))
    }));
    let data = &file[(file.len() - cursor.0.len()).next_multiple_of(32)..];
    let tensors = table.into_iter().map(|(name, shape, kind, offset)| {
        assert_eq!((kind, offset % 32), (if shape.len() == 1 { 0 } else { 8 }, 0), "{name}");
        let (mut cursor, count) = (Cursor(&data[offset..]), shape.iter().product());
        let numbers = match kind {
            0 => (0..count).map(|_| cursor.float()).collect(),
            _ => (0..count / 32).flat_map(|_| cursor.block()).collect(),
        };
        (name, (shape, numbers))
    });
    Gguf { tensors: tensors.collect(), metadata: metadata.into() }
}
