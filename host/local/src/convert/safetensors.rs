//! Reads tensors from safetensors files, a piece at a time. A file is the length of a JSON header, the header, and the data.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use half::{bf16, f16};
use safetensors::{Dtype, tensor::Metadata};

use crate::error::{At, Result, unusable};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub struct Weights(Vec<Shard>);

struct Shard {
    path: PathBuf,
    file: File,
    header: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        paths.iter().map(|path| Shard::open(path).reading(path)).collect::<Result<_>>().map(Self)
    }

    /// Gives `take` a tensor's numbers in order, `at_once` at a time. `shape` is GGUF's, with the length of a row first.
    pub fn read(
        &self,
        name: &str,
        shape: &[u64],
        at_once: u64,
        mut take: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        let found = self.0.iter().find_map(|shard| Some((shard, shard.header.info(name)?)));
        let (Shard { path, file, data_start, .. }, stored) =
            found.ok_or_else(|| unusable(format_args!("it lacks {name}")))?;
        let decode: fn(&[u8]) -> Vec<f32> = match stored.dtype {
            Dtype::BF16 => |bytes| bytes.as_chunks().0.iter().map(|it| bf16::from_le_bytes(*it).to_f32()).collect(),
            Dtype::F16 => |bytes| bytes.as_chunks().0.iter().map(|it| f16::from_le_bytes(*it).to_f32()).collect(),
            Dtype::F32 => |bytes| bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect(),
            other => return Err(unusable(format_args!("{name} is stored as \"{other}\", not as BF16, F16 or F32"))),
        };
        let shape = Vec::from_iter(shape.iter().rev().map(|&length| length as usize));
        if stored.shape != shape {
            return Err(unusable(format!("{name} has the shape {:?}, but config.json says {shape:?}", stored.shape)));
        }
        let (start, end) = stored.data_offsets;
        if data_start.saturating_add(end as u64) > file.metadata().reading(path)?.len() {
            return Err(format!("it is damaged or cut short at {name}")).reading(path);
        }
        let mut file: &File = file;
        file.seek(SeekFrom::Start(data_start + start as u64)).reading(path)?;
        let step = at_once as usize * stored.dtype.bitsize() / 8;
        let mut bytes = Vec::new();
        for at in (start..end).step_by(step) {
            bytes.resize(step.min(end - at), 0);
            file.read_exact(&mut bytes).reading(path)?;
            take(&decode(&bytes))?;
        }
        Ok(())
    }
}

impl Shard {
    /// `SafeTensors::read_metadata` wants the whole file in memory. Deserialising the header checks it in the same way.
    fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        if file.read_exact(&mut length).is_err() || u64::from_le_bytes(length) > MAX_HEADER_BYTES {
            return Err(io::Error::other("it is not a safetensors file"));
        }
        let length = u64::from_le_bytes(length);
        let header = serde_json::from_reader(io::BufReader::new((&file).take(length)))
            .map_err(|error| io::Error::other(format!("it is not a safetensors file: {:.200}", error.to_string())))?;
        Ok(Self { path: path.into(), file, header, data_start: 8 + length })
    }
}
