//! Reads the little that the host must know to set a model's limits. The rest is read only inside the sandbox.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Read, Take},
    path::Path,
};

use super::{BOOL, F32, I32, LIST, MAGIC, TEXT, U32, U64};

/// The largest vocabularies take about 10 MiB.
const MAX_HEADER: u64 = 64 << 20;
const MAX_NAME: u64 = 65_535;
/// The types F16 and BF16.
const HALVES: [u32; 2] = [1, 30];

#[derive(Debug, Default)]
pub struct Header {
    pub architecture: String,
    /// The whole numbers in the metadata.
    pub numbers: BTreeMap<String, u64>,
    pub parameters: u64,
    /// Those of them that are 16-bit floats.
    pub halves: u64,
    pub file_bytes: u64,
}

impl Header {
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let file_bytes = file.metadata()?.len();
        match Reader(BufReader::new(file).take(MAX_HEADER)).header() {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(damaged()),
            header => Ok(Self { file_bytes, ..header? }),
        }
    }
}

fn damaged() -> io::Error {
    io::Error::other("its GGUF header is damaged or cut short")
}

struct Reader<R>(Take<R>);

impl<R: Read> Reader<R> {
    fn header(&mut self) -> io::Result<Header> {
        if self.bytes().ok().as_ref() != Some(MAGIC) || !matches!(self.u32()?, 2 | 3) {
            return Err(io::Error::other("it is not a GGUF file of version 2 or 3"));
        }
        let (mut header, tensors, values) = (Header::default(), self.u64()?, self.u64()?);
        for _ in 0..values {
            match (self.name()?, self.u32()?) {
                (key, TEXT) if key == "general.architecture" => header.architecture = self.name()?,
                (key, U32 | I32) => drop(header.numbers.insert(key, self.u32()?.into())),
                (key, U64) => drop(header.numbers.insert(key, self.u64()?)),
                (_, LIST) => self.u32().and_then(|kind| self.u64().and_then(|count| self.skip(kind, count)))?,
                (_, kind) => self.skip(kind, 1)?,
            }
        }
        for _ in 0..tensors {
            self.name()?;
            let numbers = (0..self.u32()?).try_fold(1, |product, _| self.u64().map(|it| it.saturating_mul(product)))?;
            header.parameters = header.parameters.saturating_add(numbers);
            let (kind, _offset) = (self.u32()?, self.u64()?);
            header.halves = header.halves.saturating_add(if HALVES.contains(&kind) { numbers } else { 0 });
        }
        Ok(header)
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn u32(&mut self) -> io::Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> io::Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn name(&mut self) -> io::Result<String> {
        let length = Some(self.u64()?).filter(|length| *length <= MAX_NAME).ok_or_else(damaged)?;
        let mut name = vec![0; length as usize];
        self.0.read_exact(&mut name)?;
        String::from_utf8(name).map_err(|_| damaged())
    }

    fn skip(&mut self, kind: u32, count: u64) -> io::Result<()> {
        let width = match kind {
            TEXT => return (0..count).try_for_each(|_| self.u64().and_then(|length| self.skip(BOOL, length))),
            0 | 1 | BOOL => 1,
            2 | 3 => 2,
            U32 | I32 | F32 => 4,
            U64..=12 => 8,
            _ => return Err(damaged()),
        };
        let bytes = count.saturating_mul(width);
        if io::copy(&mut (&mut self.0).take(bytes), &mut io::sink())? == bytes { Ok(()) } else { Err(damaged()) }
    }
}

#[cfg(test)]
mod tests {
    use tolmach_tiny_model::TinyModel;

    use super::*;

    #[test]
    fn a_header_is_read_and_a_damaged_one_never_panics() {
        let model = TinyModel::seeded(1);
        let (file, mut random) = (model.to_gguf(), fastrand::Rng::with_seed(1));
        let read = |bytes: &[u8]| Reader(Read::take(bytes, MAX_HEADER)).header();
        let header = read(&file).unwrap();
        assert_eq!((header.architecture.as_str(), header.numbers["llama.block_count"]), ("llama", 2));
        assert_eq!(header.parameters, model.tensors.values().map(|tensor| tensor.values.len() as u64).sum::<u64>());

        let length = file.len() - 4 * header.parameters as usize;
        for _ in 0..500 {
            assert!(read(&file[..random.usize(..length - 100)]).is_err());
            let mut bent = file[..length].to_vec();
            (0..3).for_each(|_| bent[random.usize(..length)] = random.u8(..));
            read(&bent).ok();
        }
    }
}
