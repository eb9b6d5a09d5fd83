//! The model's GGUF file: its metadata, and its tensors as matrices and vectors.

mod metadata;

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::File,
    io::{ErrorKind, Read, Seek, SeekFrom},
    path::Path,
};

use tolmach_gguf::{GgufError, GgufHeader, Lists, StoredTensor};
use tolmach_sdk::{Error, ErrorCode, Result};

pub use self::metadata::Metadata;
use crate::math::{Encoding, Matrix};

/// A module has 4 GiB of memory, and the weights can't have all of it.
const MAX_WEIGHT_BYTES: u64 = 3584 << 20;

/// An open file, whose tensors are read on request.
pub struct Gguf {
    pub metadata: Metadata,
    /// Those that have not been read.
    tensors: BTreeMap<String, StoredTensor>,
    file: File,
    /// Where the tensors' data starts and ends.
    start: u64,
    end: u64,
}

impl Gguf {
    /// Reads all but the tensors' data.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let end = file.metadata().map_err(unreadable)?.len();
        let header = GgufHeader::read(&file, end, Lists::Keep).map_err(unreadable)?;
        let metadata = Metadata(header.metadata);
        if metadata.get::<usize>("split.count")?.is_some_and(|parts| parts > 1) {
            return Err(Error::unsupported("the model is split into several files: join them with llama-gguf-split"));
        }
        Ok(Self { metadata, tensors: header.tensors, file, start: header.data_start, end })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Refuses a model that can't run, before any time goes into reading it.
    pub fn check_tensors(&self) -> Result<()> {
        let mut memory = 0_u64;
        for (name, tensor) in &self.tensors {
            let encoding = encoding_of(name, tensor)?;
            let values = tensor.elements();
            let end = self.start.saturating_add(tensor.offset).saturating_add(encoding.bytes_in_file(values));
            if end > self.end {
                return Err(damaged(GgufError::CutShort));
            }
            memory = memory.saturating_add(encoding.bytes_in_memory(values));
        }
        if memory > MAX_WEIGHT_BYTES {
            let mib = memory >> 20;
            let max = MAX_WEIGHT_BYTES >> 20;
            return Err(Error::unsupported(format!("the model's weights take {mib} MiB, and {max} MiB is the most")));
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
            let message = format!("the rows of the model's {name} are not a multiple of {block} long");
            return Err(Error::unsupported(message));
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
        encoding_of(name, &tensor)
    }
}

fn encoding_of(name: &str, tensor: &StoredTensor) -> Result<Encoding> {
    Encoding::from_code(tensor.type_code)
        .map_err(|cause| Error::unsupported(format!("the model's {name:.80?} {cause}")))
}

/// The file holds no model. Unlike a fault in the configuration, this lets a route go on to its next provider.
pub fn damaged(cause: impl Display) -> Error {
    Error::new(ErrorCode::ModelNotFound, format!("the model's file is damaged: {cause}"))
}

fn unreadable(error: impl Into<GgufError>) -> Error {
    match error.into() {
        GgufError::NotGguf => Error::new(ErrorCode::ModelNotFound, "the model's file is not a GGUF file"),
        GgufError::Version(version) => {
            Error::unsupported(format!("the model's file has GGUF version {version}; 2 and 3 can be read"))
        }
        GgufError::Io(error) if error.kind() == ErrorKind::UnexpectedEof => damaged(GgufError::CutShort),
        GgufError::Io(error) => {
            let message = format!("the model's file, {}, can't be read: {}", crate::FILE, error.kind());
            Error::new(ErrorCode::ModelNotFound, message)
        }
        GgufError::Damaged(cause) => damaged(cause),
        other => damaged(other),
    }
}
