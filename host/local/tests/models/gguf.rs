//! Reading a GGUF file back.

use std::{collections::BTreeMap, fs, io, path::Path};

use serde_json::{Value, json};
use tolmach_gguf::{GgufHeader, Lists, StoredTensor, StoredValue};
use tolmach_tiny_model::TinyModel;

pub struct Gguf {
    /// A flag is the number 0 or 1.
    pub metadata: Value,
    /// Each with its shape and its numbers.
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

pub fn read(path: &Path) -> Gguf {
    let file = fs::read(path).unwrap();
    assert!(file.starts_with(b"GGUF\x03\0\0\0"));
    let header = GgufHeader::read(io::Cursor::new(&file), file.len() as u64, Lists::Keep).unwrap();
    assert_eq!(file[16..24], (header.metadata.len() as u64).to_le_bytes(), "no key comes twice");
    let metadata = header.metadata.into_iter().map(|(key, value)| match value {
        StoredValue::Number(number) => (key, json!(number)),
        StoredValue::Text(text) => (key, json!(text)),
        StoredValue::Numbers(numbers) => (key, json!(numbers)),
        StoredValue::Texts(texts) => (key, json!(texts)),
    });
    let tensors = header.tensors.into_iter().map(|(name, tensor)| {
        assert_eq!((tensor.type_code, tensor.offset % 32), (if tensor.shape.len() == 1 { 0 } else { 8 }, 0), "{name}");
        let data = &file[(header.data_start + tensor.offset) as usize..];
        let mut numbers: Vec<f32> = match tensor.type_code {
            0 => data.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            _ => data.as_chunks().0.iter().flat_map(dequantise).collect(),
        };
        numbers.truncate(tensor.elements() as usize);
        (name, (tensor.shape.iter().map(|&length| length as usize).collect(), numbers))
    });
    Gguf { metadata: metadata.collect(), tensors: tensors.collect() }
}

fn dequantise(&[low, high, ref integers @ ..]: &[u8; 34]) -> [f32; 32] {
    integers.map(|integer| f32::from(integer.cast_signed()) * half::f16::from_le_bytes([low, high]).to_f32())
}

#[test]
fn a_header_is_read_and_a_damaged_one_never_panics() {
    let model = TinyModel::seeded(1);
    let file = model.to_gguf();
    let mut random = fastrand::Rng::with_seed(1);
    for lists in [Lists::Keep, Lists::Skip] {
        let read = |bytes: &[u8]| GgufHeader::read(io::Cursor::new(bytes), bytes.len() as u64, lists);
        let GgufHeader { metadata, tensors, data_start } = read(&file).unwrap();
        assert!(matches!(&metadata["general.architecture"], StoredValue::Text(name) if name == "llama"));
        assert!(matches!(metadata["llama.block_count"], StoredValue::Number(2.0)));
        assert_eq!(metadata.contains_key("tokenizer.ggml.tokens"), lists == Lists::Keep);
        let parameters: u64 = tensors.values().map(StoredTensor::elements).sum();
        assert_eq!(parameters, model.tensors.values().map(|tensor| tensor.values.len() as u64).sum::<u64>());
        assert_eq!(data_start + 4 * parameters, file.len() as u64);

        let length = data_start as usize;
        for _ in 0..500 {
            assert!(read(&file[..random.usize(..length - 100)]).is_err());
            let mut bent = file[..length].to_vec();
            (0..3).for_each(|_| bent[random.usize(..length)] = random.u8(..));
            read(&bent).ok();
        }
    }
}
