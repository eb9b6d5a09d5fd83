//! Reads a header of version 2 or 3. No size that the file states is trusted.

use std::{
    collections::BTreeMap,
    io::{self, BufReader, Read, Seek},
};

use crate::{ALIGNMENT, BOOL, F32, I32, LIST, MAGIC, TEXT, U32};

/// Real headers have up to 16 MiB, nearly all of it the vocabulary.
const MAX_HEADER_BYTES: u64 = 64 << 20;
const MAX_KEYS: u64 = 1 << 16;
const MAX_TENSORS: u64 = 1 << 16;
const MAX_LIST_ITEMS: u64 = 1 << 22;
const MAX_DIMENSIONS: u32 = 4;

type Result<T> = std::result::Result<T, GgufError>;

/// Why a header can't be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GgufError {
    /// The file is of another format.
    #[error("it is not a GGUF file")]
    NotGguf,
    /// It has this version.
    #[error("it has GGUF version {0}; 2 and 3 can be read")]
    Version(u32),
    /// It ends early.
    #[error("it is cut short")]
    CutShort,
    /// It breaks the format or a limit, in this way.
    #[error("its GGUF header is damaged: {0}")]
    Damaged(String),
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// All of a file but its tensors' data.
#[derive(Debug, Default)]
pub struct GgufHeader {
    /// By key.
    pub metadata: BTreeMap<String, StoredValue>,
    /// By name.
    pub tensors: BTreeMap<String, StoredTensor>,
    /// Where in the file the tensors' data starts.
    pub data_start: u64,
}

/// A value that was read. An `f64` holds every number that a model needs exactly, and flags too.
#[derive(Debug)]
#[expect(missing_docs, reason = "each is named for its type")]
pub enum StoredValue {
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// A row of the table of tensors, as it was read.
#[derive(Debug)]
pub struct StoredTensor {
    /// The length of a row comes first.
    pub shape: Vec<u64>,
    /// ggml's number for the way its numbers are stored.
    pub type_code: u32,
    /// From [`GgufHeader::data_start`]. It may lie outside the file.
    pub offset: u64,
}

/// What becomes of the lists in the metadata, which hold the vocabulary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lists {
    /// They are read.
    Keep,
    /// They are left out. In memory a list can take eight times its size in the file, which only a sandbox limits.
    Skip,
}

impl GgufHeader {
    /// Reads from the start of a file that has `file_bytes` bytes.
    pub fn read(file: impl Read + Seek, file_bytes: u64, lists: Lists) -> Result<Self> {
        let mut reader = Reader { file: BufReader::with_capacity(1 << 18, file), position: 0, file_bytes };
        if reader.bytes().ok() != Some(MAGIC) {
            return Err(GgufError::NotGguf);
        }
        if let version @ (..2 | 4..) = reader.u32()? {
            return Err(GgufError::Version(version));
        }
        let mut header = Self::default();
        let tensors = reader.count(MAX_TENSORS)?;
        for _ in 0..reader.count(MAX_KEYS)? {
            let key = reader.text()?;
            if let Some(value) = reader.value(lists)? {
                header.metadata.insert(key, value);
            }
        }
        for _ in 0..tensors {
            header.tensors.insert(reader.text()?, reader.tensor()?);
        }
        let alignment = match header.metadata.get("general.alignment") {
            None => ALIGNMENT,
            Some(&StoredValue::Number(bytes)) if bytes >= 1.0 && f64::from(bytes as u32) == bytes => bytes as u64,
            Some(_) => return Err(GgufError::Damaged("its alignment is not a whole number above 0".into())),
        };
        header.data_start = reader.position.next_multiple_of(alignment);
        Ok(header)
    }
}

impl StoredTensor {
    /// How many numbers it has.
    pub fn elements(&self) -> u64 {
        self.shape.iter().copied().fold(1, u64::saturating_mul)
    }
}

struct Reader<R> {
    file: BufReader<R>,
    position: u64,
    file_bytes: u64,
}

impl<R: Read + Seek> Reader<R> {
    fn value(&mut self, lists: Lists) -> Result<Option<StoredValue>> {
        Ok(Some(match self.u32()? {
            TEXT => StoredValue::Text(self.text()?),
            LIST => {
                let kind = self.u32()?;
                let mut items = 0..self.count(MAX_LIST_ITEMS)?;
                if lists == Lists::Skip {
                    return items.try_for_each(|_| self.skip(kind)).map(|()| None);
                }
                match kind {
                    TEXT => StoredValue::Texts(items.map(|_| self.text()).collect::<Result<_>>()?),
                    _ => StoredValue::Numbers(items.map(|_| self.number(kind)).collect::<Result<_>>()?),
                }
            }
            kind => StoredValue::Number(self.number(kind)?),
        }))
    }

    fn tensor(&mut self) -> Result<StoredTensor> {
        let dimensions = self.u32()?;
        if dimensions > MAX_DIMENSIONS {
            return Err(GgufError::Damaged(format!("it has a tensor of {dimensions} dimensions")));
        }
        let shape = (0..dimensions).map(|_| self.u64()).collect::<Result<_>>()?;
        Ok(StoredTensor { shape, type_code: self.u32()?, offset: self.u64()? })
    }

    fn number(&mut self, kind: u32) -> Result<f64> {
        Ok(match kind {
            0 | BOOL => u8::from_le_bytes(self.bytes()?).into(),
            1 => i8::from_le_bytes(self.bytes()?).into(),
            2 => u16::from_le_bytes(self.bytes()?).into(),
            3 => i16::from_le_bytes(self.bytes()?).into(),
            U32 => self.u32()?.into(),
            I32 => i32::from_le_bytes(self.bytes()?).into(),
            F32 => f32::from_le_bytes(self.bytes()?).into(),
            10 => self.u64()? as f64,
            11 => i64::from_le_bytes(self.bytes()?) as f64,
            12 => f64::from_le_bytes(self.bytes()?),
            _ => return Err(GgufError::Damaged(format!("it has a value of the unknown type {kind}"))),
        })
    }

    fn text(&mut self) -> Result<String> {
        let length = self.u64()?;
        self.advance(length)?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact(&mut bytes)?;
        // Some vocabularies have a stray token that is no text.
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    fn skip(&mut self, kind: u32) -> Result<()> {
        if kind != TEXT {
            return self.number(kind).map(drop);
        }
        let length = self.u64()?;
        self.advance(length)?;
        Ok(self.file.seek_relative(length.cast_signed())?)
    }

    fn count(&mut self, max: u64) -> Result<usize> {
        match self.u64()? {
            count if count > max => Err(GgufError::Damaged(format!("it has a list of {count} items"))),
            count => Ok(count as usize),
        }
    }

    fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn advance(&mut self, bytes: u64) -> Result<()> {
        self.position = self.position.saturating_add(bytes);
        if self.position > self.file_bytes {
            Err(GgufError::CutShort)
        } else if self.position > MAX_HEADER_BYTES {
            Err(GgufError::Damaged(format!("its metadata has over {} MiB", MAX_HEADER_BYTES >> 20)))
        } else {
            Ok(())
        }
    }
}
