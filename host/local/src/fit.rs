//! What a model needs of a sandbox.

use std::{fs::File, path::PathBuf};

use tolmach_gguf::{GgufHeader, Lists, StoredTensor, StoredValue};

use crate::error::{At, Result, blocking, unusable};

const MIB: u64 = 1 << 20;
/// All that wasm32 can address.
const ADDRESS_SPACE: u64 = 4096 * MIB;
/// The tokenizer, the template, the request and a batch's activations.
const WORKING_MEMORY: u64 = 256 * MIB;
/// Longer prompts take many minutes on one thread, so more is given only on request.
const DEFAULT_CONTEXT_TOKENS: u64 = 8192;
const MIN_CONTEXT_TOKENS: u64 = 512;

/// The most bytes in a GGUF file. It leaves room for a short context in the 4 GiB of wasm32.
const MAX_MODEL_BYTES: u64 = 3584 * MIB;
/// ggml's numbers for F16 and BF16.
const HALF_TYPES: [u32; 2] = [1, 30];

/// The limits under which one call of a model fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    /// The prompt and the answer together.
    pub context_tokens: u64,
    /// With the context full.
    pub memory_mib: u64,
    /// Enough to fill the context several times over.
    pub fuel: u64,
}

impl Fit {
    /// Reads a GGUF file's header. With no `context_tokens`, the context is the model's own, up to 8,192 and to what fits.
    pub async fn of(path: PathBuf, context_tokens: Option<u64>) -> Result<Self> {
        blocking(move || {
            let file = File::open(&path).reading(&path)?;
            let file_bytes = file.metadata().reading(&path)?.len();
            let header = GgufHeader::read(file, file_bytes, Lists::Skip).reading(&path)?;
            Self::from_header(&header, file_bytes, context_tokens)
        })
        .await
    }

    fn from_header(header: &GgufHeader, file_bytes: u64, wanted: Option<u64>) -> Result<Self> {
        check_size(file_bytes)?;
        match header.metadata.get("general.architecture") {
            Some(StoredValue::Text(name)) => check_architecture(name)?,
            _ => check_architecture("")?,
        }
        let find = |key: &str| match header.metadata.get(&format!("llama.{key}")) {
            Some(&StoredValue::Number(number)) if number >= 1.0 => Some(number as u64),
            _ => None,
        };
        let number = |key: &str| find(key).ok_or_else(|| unusable(format_args!("the GGUF file lacks `llama.{key}`")));
        let layers = number("block_count")?;
        let heads = number("attention.head_count")?;
        let head = find("attention.key_length").unwrap_or(number("embedding_length")? / heads);
        let product = |factors: &[u64]| factors.iter().copied().fold(1, u64::saturating_mul);
        // A key and a value, in f32, for each of a layer's heads.
        let token_bytes = product(&[8, layers, find("attention.head_count_kv").unwrap_or(heads), head]).max(1);

        // The adapter adds a scale to each 32 of the 16-bit floats.
        let halves = header.tensors.values().filter(|tensor| HALF_TYPES.contains(&tensor.type_code));
        let fixed = file_bytes + elements(halves) / 8 + WORKING_MEMORY;
        let room = ADDRESS_SPACE.saturating_sub(fixed) / token_bytes;
        let own = number("context_length")?;
        let context_tokens = own.min(wanted.unwrap_or(room.clamp(MIN_CONTEXT_TOKENS, DEFAULT_CONTEXT_TOKENS)));
        if context_tokens > room {
            return Err(unusable(format_args!(
                "a context of {context_tokens} tokens does not fit beside the model in the 4 GiB of wasm32; {room} would"
            )));
        }
        // Reading a weight takes about two instructions, and so does each number that attention reads.
        let token_work =
            elements(header.tensors.values()).saturating_add(product(&[2, layers, heads, head, context_tokens]));
        Ok(Self {
            context_tokens,
            memory_mib: (fixed + context_tokens * token_bytes).div_ceil(MIB),
            fuel: product(&[16, token_work, context_tokens]).saturating_add(100_000_000_000),
        })
    }
}

fn elements<'a>(tensors: impl Iterator<Item = &'a StoredTensor>) -> u64 {
    tensors.map(StoredTensor::elements).fold(0, u64::saturating_add)
}

/// Refuses a GGUF file of this size if it can't be run.
pub fn check_size(bytes: u64) -> Result<()> {
    if bytes <= MAX_MODEL_BYTES {
        return Ok(());
    }
    Err(unusable(format_args!(
        "its weights take {} MiB, and wasm32 has room for {} MiB, or about 3.5 billion parameters at 8 bits",
        bytes.div_ceil(MIB),
        MAX_MODEL_BYTES / MIB
    )))
}

pub fn check_architecture(name: &str) -> Result<()> {
    match name {
        "llama" => Ok(()),
        _ => Err(unusable(format_args!("its architecture is {name:.64?}, and only \"llama\" can be run"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The context and the memory for a file of this size.
    fn fit((mib, sizes): (u64, [u64; 5]), wanted: Option<u64>) -> std::result::Result<(u64, u64), String> {
        let keys =
            ["block_count", "embedding_length", "attention.head_count", "attention.head_count_kv", "context_length"];
        let mut header = GgufHeader::default();
        header.metadata.insert("general.architecture".into(), StoredValue::Text("llama".into()));
        for (key, size) in keys.into_iter().zip(sizes) {
            header.metadata.insert(format!("llama.{key}"), StoredValue::Number(size as f64));
        }
        Fit::from_header(&header, mib * MIB, wanted)
            .map(|it| (it.context_tokens, it.memory_mib))
            .map_err(|it| it.to_string())
    }

    #[test]
    fn the_context_is_the_longest_that_is_wanted_and_fits() {
        let small = (138, [30, 576, 9, 3, 8192]);
        let large = (3264, [28, 3072, 24, 8, 131_072]);
        assert_eq!(fit(small, None), Ok((8192, 138 + 256 + 360)));
        assert_eq!(fit(small, Some(100_000)), fit(small, None));
        assert_eq!(fit(small, Some(1024)), Ok((1024, 138 + 256 + 45)));
        assert_eq!(fit(large, None), Ok((2633, 4096)));
        assert!(fit(large, Some(4096)).unwrap_err().ends_with("4 GiB of wasm32; 2633 would"));
        assert!(fit((8000, [32, 4096, 32, 8, 8192]), None).unwrap_err().contains("take 8000 MiB"));
        assert!(fit((1, [u64::MAX; 5]), None).is_err());
    }
}
