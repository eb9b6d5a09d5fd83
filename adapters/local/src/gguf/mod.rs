//! The GGUF file format: metadata, a list of tensors, and then their data.

mod metadata;
mod reader;

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use tolmach_sdk::{Error, ErrorCode, Result};

pub use self::metadata::Metadata;
use self::reader::Reader;
use crate::math::{Encoding, Matrix};

/// A module has 4 GiB of memory, and the weights can't have all of it.
const MAX_BYTES: u64 = 3584 << 20;
const MAX_TENSORS: u64 = 1 << 16;

/// An open file, whose tensors are read on request.
pub struct Gguf {
    pub metadata: Metadata,
    /// Those that have not been read.
    tensors: BTreeMap<String, Tensor>,
    file: File,
    /// Where the tensors' data starts and ends.
    start: u64,
    end: u64,
}

struct Tensor {
    /// The length of a row comes first.
    shape: Vec<u64>,
    encoding: u32,
    offset: u64,
}

impl Gguf {
    /// Reads all but the tensors' data.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let end = file.metadata().map_err(unreadable)?.len();
        let mut reader = Reader::new(&file, end);
        if reader.bytes().ok() != Some(*b"GGUF") {
            return Err(Error::new(ErrorCode::ModelNotFound, "the model's file is not a GGUF file"));
        }
        if let version @ (..2 | 4..) = reader.u32()? {
            return Err(Error::unsupported(format!(
                "the model's file has GGUF version {version}; 2 and 3 can be read"
            )));
        }
        let count = reader.count(MAX_TENSORS)?;
        let metadata = Metadata::read(&mut reader)?;
        let tensor = |_| {
            let name = reader.text()?;
            let shape = (0..reader.u32()?.min(5)).map(|_| reader.u64()).collect::<Result<_>>()?;
            Ok((name, Tensor { shape, encoding: reader.u32()?, offset: reader.u64()? }))
        };
        let tensors = (0..count).map(tensor).collect::<Result<_>>()?;
        let alignment = metadata.get::<usize>("general.alignment")?.unwrap_or(32) as u64;
        let start =
            reader.position().checked_next_multiple_of(alignment).ok_or_else(|| damaged("its alignment is 0"))?;
        if metadata.get::<usize>("split.count")?.is_some_and(|parts| parts > 1) {
            return Err(Error::unsupported("the model is split into several files: join them with llama-gguf-split"));
        }
        Ok(Self { metadata, tensors, file, start, end })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Refuses a model that can't run, before any time goes into reading it.
    pub fn check_tensors(&self) -> Result<()> {
        let mut memory = 0_u64;
        for (name, tensor) in &self.tensors {
            let encoding = tensor.encoding(name)?;
            let values = tensor.shape.iter().fold(1_u64, |values, &size| values.saturating_mul(size));
            let end = self.start.saturating_add(tensor.offset).saturating_add(encoding.bytes_in_file(values));
            if end > self.end {
                return Err(cut_short());
            }
            memory = memory.saturating_add(encoding.bytes_in_memory(values));
        }
        if memory > MAX_BYTES {
            let (needs, most) = (memory >> 20, MAX_BYTES >> 20);
            return Err(Error::unsupported(format!(
                "the model's weights take {needs} MiB, and {most} MiB is the most"
            )));
        }
        Ok(())
    }

    /// Refuses a model with a tensor that has not been read: to run without it would give nonsense.
    pub fn check_all_read(&self) -> Result<()> {
        let unknown = |name| Error::unsupported(format!("the model has a tensor that Llama lacks, {name:.80?}"));
        self.tensors.keys().next().map(unknown).map_or(Ok(()), Err)
    }

    pub fn matrix(&mut self, name: &str, columns: usize, rows: usize) -> Result<Matrix> {
        let encoding = self.seek(name, &[columns, rows])?;
        if !columns.is_multiple_of(encoding.block()) {
            let block = encoding.block();
            return Err(Error::unsupported(format!(
                "the rows of the model's {name} are not a multiple of {block} long"
            )));
        }
        Matrix::read(encoding, columns, rows, |bytes| self.file.read_exact(bytes)).map_err(unreadable)
    }

    pub fn vector(&mut self, name: &str, length: usize) -> Result<Vec<f32>> {
        let encoding = self.seek(name, &[length])?;
        let mut bytes = vec![0; encoding.bytes_in_file(length as u64) as usize];
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        encoding.floats(&bytes).ok_or_else(|| Error::unsupported(format!("the model's {name} is quantised")))
    }

    fn seek(&mut self, name: &str, shape: &[usize]) -> Result<Encoding> {
        let tensor = self.tensors.remove(name).ok_or_else(|| damaged(format_args!("it has no tensor {name}")))?;
        if !tensor.shape.iter().copied().eq(shape.iter().map(|&size| size as u64)) {
            return Err(damaged(format_args!("{name} has the shape {:?}, not {shape:?}", tensor.shape)));
        }
        self.file.seek(SeekFrom::Start(self.start + tensor.offset)).map_err(unreadable)?;
        tensor.encoding(name)
    }
}

impl Tensor {
    fn encoding(&self, name: &str) -> Result<Encoding> {
        Encoding::from_code(self.encoding)
            .map_err(|cause| Error::unsupported(format!("the model's {name:.80?} {cause}")))
    }
}

/// The file holds no model. Unlike a fault in the configuration, this lets a route go on to its next provider.
pub fn damaged(cause: impl Display) -> Error {
    Error::new(ErrorCode::ModelNotFound, format!("the model's file is damaged: {cause}"))
}

fn cut_short() -> Error {
    damaged("it is cut short")
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(),
        kind => {
            Error::new(ErrorCode::ModelNotFound, format!("the model's file, {}, can't be read: {kind}", crate::FILE))
        }
    }
}
