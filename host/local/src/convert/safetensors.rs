//! Reads tensors from safetensors files, a piece at a time. A file is the length of a JSON table, that table, and the data.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::PathBuf,
};

use half::{bf16, f16};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{At, Result, unusable};

/// The format's own limit.
const MAX_TABLE: u64 = 100_000_000;

type Decode = fn(&[u8]) -> Vec<f32>;

pub struct Weights(Vec<Shard>);

struct Shard {
    path: PathBuf,
    file: File,
    table: BTreeMap<String, Box<RawValue>>,
    data_start: u64,
}

#[derive(Deserialize)]
struct Stored {
    dtype: String,
    shape: Vec<u64>,
    data_offsets: [u64; 2],
}

impl Weights {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        paths.iter().map(|path| Shard::open(path.clone()).reading(path)).collect::<Result<_>>().map(Self)
    }

    /// Gives `take` a tensor's numbers in order, `at_once` at a time.
    pub fn read(
        &mut self,
        name: &str,
        shape: &[u64],
        at_once: u64,
        mut take: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        let shard = self.0.iter_mut().find(|shard| shard.table.contains_key(name));
        let Shard { path, file, table, data_start } = shard.ok_or_else(|| unusable(format_args!("it lacks {name}")))?;
        let stored: Stored = serde_json::from_str(table[name].get()).reading(path)?;
        let (width, decode): (u64, Decode) = match stored.dtype.as_str() {
            "BF16" => (2, |bytes| bytes.as_chunks().0.iter().map(|it| bf16::from_le_bytes(*it).to_f32()).collect()),
            "F16" => (2, |bytes| bytes.as_chunks().0.iter().map(|it| f16::from_le_bytes(*it).to_f32()).collect()),
            "F32" => (4, |bytes| bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect()),
            other => return Err(unusable(format_args!("{name} is stored as {other:.16?}, not as BF16, F16 or F32"))),
        };
        let ([start, end], mut left) = (stored.data_offsets, shape.iter().product::<u64>() * width);
        if stored.shape != shape {
            return Err(unusable(format_args!(
                "{name} has the shape {:?}, but config.json says {shape:?}",
                stored.shape
            )));
        }
        if end.checked_sub(start) != Some(left) || data_start.saturating_add(end) > file.metadata().reading(path)?.len()
        {
            return Err(format!("it is damaged or cut short at {name}")).reading(path);
        }
        file.seek(SeekFrom::Start(*data_start + start)).reading(path)?;
        let mut bytes = Vec::new();
        while left > 0 {
            bytes.resize(left.min(at_once * width) as usize, 0);
            file.read_exact(&mut bytes).reading(path)?;
            take(&decode(&bytes))?;
            left -= bytes.len() as u64;
        }
        Ok(())
    }
}

impl Shard {
    fn open(path: PathBuf) -> io::Result<Self> {
        let (mut file, mut length) = (File::open(&path)?, [0; 8]);
        let length = file.read_exact(&mut length).map(|()| u64::from_le_bytes(length)).ok();
        let table = length.filter(|length| *length <= MAX_TABLE).and_then(|length| {
            Some((serde_json::from_str(&io::read_to_string((&file).take(length)).ok()?).ok()?, 8 + length))
        });
        let (table, data_start) = table.ok_or_else(|| io::Error::other("it is not a safetensors file"))?;
        Ok(Self { path, file, table, data_start })
    }
}
