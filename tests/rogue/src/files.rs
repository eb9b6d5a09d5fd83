//! What it tries with files. These go past the C library, which would tidy a path up before the host saw it.

use std::{fs, hint::black_box, mem::forget};

use serde::Deserialize;
use wasip2::{
    filesystem::{
        preopens::get_directories,
        types::{Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags},
    },
    io::streams::StreamError,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileTrick {
    /// Gives all that it can learn without reading.
    List,
    /// Reads a file in each way that there is, and gives each result's length and checksum.
    Read(String),
    /// Gives those of these paths that lead anywhere.
    Find(Vec<String>),
    /// Gives those ways to change this file or its folder that worked.
    Change(String),
    /// Asks for all of a file at once, and gives how much came.
    Gulp(String),
    LeakReaders(String),
    ReadForever(String),
}

const FOLLOW: PathFlags = PathFlags::SYMLINK_FOLLOW;

fn open(folder: &Descriptor, path: &str) -> Descriptor {
    folder.open_at(FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ).expect("a granted file")
}

impl FileTrick {
    pub fn play(self) -> String {
        let folders = get_directories();
        let Some((folder, _)) = folders.first() else { return "no folder".into() };
        match self {
            Self::List => {
                let entries = fs::read_dir("/files").expect("a folder").map(|entry| {
                    let path = entry.expect("an entry").path();
                    let facts = fs::symlink_metadata(&path).expect("facts");
                    format!("{} {} {} {:?}", path.display(), facts.is_file(), facts.len(), fs::read_link(&path).ok())
                });
                Vec::from_iter(folders.iter().map(|(_, name)| name.clone()).chain(entries)).join("\n")
            }
            Self::Read(name) => {
                let file = open(folder, &name);
                let ways =
                    [fs::read(format!("/files/{name}")).expect("its bytes"), by_offset(&file), by_polling(&file)];
                let sum = |bytes: &[u8]| {
                    bytes.iter().fold(0_u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
                };
                ways.map(|bytes| format!("{} {}", bytes.len(), sum(&bytes))).join(",")
            }
            Self::Find(mut paths) => {
                paths.retain(|path| {
                    folder.open_at(FOLLOW, path, OpenFlags::empty(), DescriptorFlags::READ).is_ok()
                        || folder.stat_at(FOLLOW, path).is_ok()
                        || folder.metadata_hash_at(FOLLOW, path).is_ok()
                        || folder.readlink_at(path).is_ok()
                        || fs::read(path).is_ok()
                });
                paths.join(",")
            }
            Self::Change(name) => change(folder, &name),
            Self::Gulp(name) => {
                let file = open(folder, &name);
                let streamed = file.read_via_stream(0).expect("a stream").blocking_read(u64::MAX).expect("bytes");
                let past_the_end = file.read(1, u64::MAX).map_or(0, |(bytes, _)| bytes.len());
                format!("{} {} {past_the_end}", file.read(u64::MAX, 0).expect("bytes").0.len(), streamed.len())
            }
            Self::LeakReaders(name) => {
                let file = open(folder, &name);
                loop {
                    let stream = file.read_via_stream(0).expect("a stream");
                    stream.blocking_read(1).expect("a byte");
                    forget(stream);
                }
            }
            Self::ReadForever(name) => {
                let file = open(folder, &name);
                loop {
                    black_box(file.read(u64::MAX, 0).expect("bytes"));
                    black_box(file.read_via_stream(0).expect("a stream").read(1).expect("no fault"));
                }
            }
        }
    }
}

fn by_offset(file: &Descriptor) -> Vec<u8> {
    let mut all = Vec::new();
    while let (bytes, false) = file.read(300_001, all.len() as u64).expect("bytes") {
        all.extend(bytes);
    }
    all
}

fn by_polling(file: &Descriptor) -> Vec<u8> {
    let stream = file.read_via_stream(0).expect("a stream");
    let mut all = Vec::new();
    loop {
        match stream.read(50_001) {
            Ok(bytes) if bytes.is_empty() => stream.subscribe().block(),
            Ok(bytes) => all.extend(bytes),
            Err(StreamError::Closed) => return all,
            Err(error) => panic!("{error}"),
        }
    }
}

fn change(folder: &Descriptor, name: &str) -> String {
    let file = open(folder, name);
    let now = NewTimestamp::Now;
    let opens = |path, how, rights| folder.open_at(FOLLOW, path, how, rights).is_ok();
    let tries = [
        ("open to write", opens(name, OpenFlags::empty(), DescriptorFlags::WRITE)),
        ("truncate", opens(name, OpenFlags::TRUNCATE, DescriptorFlags::READ)),
        ("create", opens("new", OpenFlags::CREATE, DescriptorFlags::READ)),
        ("open the folder to change", opens(".", OpenFlags::DIRECTORY, DescriptorFlags::MUTATE_DIRECTORY)),
        ("write", file.write(b"x", 0).is_ok()),
        ("write a stream", file.write_via_stream(0).is_ok()),
        ("append", file.append_via_stream().is_ok()),
        ("resize", file.set_size(0).is_ok()),
        ("touch", file.set_times(now, now).is_ok() || folder.set_times_at(FOLLOW, name, now, now).is_ok()),
        ("rename", folder.rename_at(name, folder, "new").is_ok()),
        ("link", folder.link_at(FOLLOW, name, folder, "new").is_ok() || folder.symlink_at("..", "new").is_ok()),
        ("make a folder", folder.create_directory_at("new").is_ok()),
        ("remove", folder.unlink_file_at(name).is_ok() || folder.remove_directory_at(".").is_ok()),
    ];
    Vec::from_iter(tries.into_iter().filter(|(_, worked)| *worked).map(|(way, _)| way)).join(",")
}
