//! Turns a Hugging Face folder into a Q8_0 GGUF file, laid out as llama.cpp expects.

mod config;
mod folder;
mod pretokenizer;
mod safetensors;
mod tokenizer;

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use half::f16;
use tolmach_gguf::{TensorType, write_header};

pub use self::{
    config::Config,
    folder::{CONFIG, Folder, INDEX, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS, read_json, shards},
    tokenizer::TokenizerConfig,
};
use self::{config::Origin, safetensors::Weights};
use crate::{
    FetchProgress, Stage,
    error::{At, Result, unusable},
    progress::Report,
};

/// Rows are converted this many at a time, so a model of any size takes little memory.
const ROWS_AT_ONCE: u64 = 256;

pub fn write(folder: &Folder, path: &Path, report: &Report) -> Result<()> {
    let config = Config::read(&folder.path.join(CONFIG))?;
    let mut metadata = config.metadata();
    metadata.extend(tokenizer::metadata(&folder.path, &config)?);
    let weights = Weights::open(&folder.weights)?;
    let (entries, origins): (Vec<_>, Vec<_>) = config.tensors().into_iter().unzip();

    let mut out = BufWriter::with_capacity(1 << 20, File::create(path).writing(path)?);
    out.write_all(&write_header(&metadata, &entries)).writing(path)?;
    let mut done = 0;
    let total = entries.iter().map(|entry| entry.bytes()).sum();
    for (entry, origin) in entries.iter().zip(&origins) {
        let mut put = |numbers: &[f32]| {
            if !numbers.iter().all(|number| number.is_finite()) {
                return Err(unusable(format_args!("{} holds something that is not a number", entry.name)));
            }
            let bytes = match entry.kind {
                TensorType::F32 => numbers.iter().flat_map(|number| number.to_le_bytes()).collect(),
                TensorType::Q8 => quantise(numbers),
            };
            done += bytes.len() as u64;
            report(FetchProgress { stage: Stage::Converting, done, total });
            out.write_all(&bytes).writing(path)
        };
        let row = entry.shape[0];
        match origin {
            Origin::Computed(numbers) => put(numbers)?,
            Origin::Stored(name) => weights.read(name, &entry.shape, row * ROWS_AT_ONCE, put)?,
            Origin::Rotary(name) => weights.read(name, &entry.shape, row * config.head_width(), |head| {
                put(&interleave_halves(head, row as usize))
            })?,
        }
        out.write_all(&entry.padding()).writing(path)?;
    }
    out.into_inner().writing(path)?.sync_all().writing(path)
}

/// Transformers rotates row `i` of a head with the one half a head on, and GGUF rotates neighbours.
fn interleave_halves(head: &[f32], row: usize) -> Vec<f32> {
    let (first, second) = head.split_at(head.len() / 2);
    Vec::from_iter(first.chunks(row).zip(second.chunks(row)).flat_map(<[_; 2]>::from)).concat()
}

/// Q8_0, rounded as ggml's reference does. The count of numbers must be a multiple of 32.
fn quantise(numbers: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(numbers.len() / 32 * 34);
    for block in numbers.as_chunks::<32>().0 {
        let scale = block.iter().fold(0.0, |max, number| number.abs().max(max)) / 127.0;
        let inverse = if scale == 0.0 { 0.0 } else { 1.0 / scale };
        bytes.extend(f16::from_f32(scale).to_le_bytes());
        bytes.extend(block.map(|number| (number * inverse).round() as i8 as u8));
    }
    bytes
}
