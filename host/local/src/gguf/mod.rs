//! GGUF, version 3: metadata, a table of tensors, and then their data.

mod read;
mod write;

pub use read::Header;
pub use write::{ALIGNMENT, Entry, Kind, Value, header};

const MAGIC: &[u8; 4] = b"GGUF";

// The types of values in the metadata.
const U32: u32 = 4;
const I32: u32 = 5;
const F32: u32 = 6;
const BOOL: u32 = 7;
const TEXT: u32 = 8;
const LIST: u32 = 9;
const U64: u32 = 10;
