//! The header of a GGUF file: metadata, and a table of the tensors whose data follows.
//!
//! The host and the `local` adapter share it, so it must stay small and build for `wasm32-wasip2`.

mod read;
mod write;

pub use read::{GgufError, GgufHeader, Lists, StoredTensor, StoredValue};
pub use write::{MetadataValue, TensorEntry, TensorType, write_header};

const MAGIC: [u8; 4] = *b"GGUF";
/// Of the tensors' data, unless `general.alignment` says otherwise.
const ALIGNMENT: u64 = 32;

// The types of values in the metadata.
const U32: u32 = 4;
const I32: u32 = 5;
const F32: u32 = 6;
const BOOL: u32 = 7;
const TEXT: u32 = 8;
const LIST: u32 = 9;
