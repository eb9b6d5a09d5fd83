//! The numbers and strings of a file's head. No size that the file states is trusted.

use std::{
    fs::File,
    io::{BufReader, Read},
};

use tolmach_sdk::Result;

use super::{cut_short, damaged, unreadable};

/// Real heads have up to 16 MiB, nearly all of it the vocabulary.
const MAX_BYTES: u64 = 64 << 20;

pub struct Reader<'a> {
    file: BufReader<&'a File>,
    position: u64,
    end: u64,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a File, end: u64) -> Self {
        Self { file: BufReader::with_capacity(1 << 18, file), position: 0, end }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    pub fn count(&mut self, most: u64) -> Result<usize> {
        match self.u64()? {
            count if count > most => Err(damaged(format_args!("it has a list of {count} items"))),
            count => Ok(count as usize),
        }
    }

    pub fn text(&mut self) -> Result<String> {
        let length = self.u64()?;
        self.advance(length)?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        // Some vocabularies have a stray token that is no text.
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    fn advance(&mut self, bytes: u64) -> Result<()> {
        self.position = self.position.saturating_add(bytes);
        if self.position > self.end {
            Err(cut_short())
        } else if self.position > MAX_BYTES {
            Err(damaged(format_args!("its metadata has over {} MiB", MAX_BYTES >> 20)))
        } else {
            Ok(())
        }
    }
}
