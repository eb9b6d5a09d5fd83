//! `wasi:filesystem` as the host gives it: one flat, read-only folder of the granted files, if there are any.

use std::{
    cell::{Cell, RefCell},
    vec,
};

use super::streams::Input;
use crate::{
    Guard,
    bindings::{
        exports::wasi::{
            filesystem::{preopens, types::*},
            io::streams::ErrorBorrow,
        },
        tolmach::edge::files,
    },
};

const FOLDER: &str = "/files";
const MAX_READ_BYTES: u64 = 1 << 20;

type Outcome<T> = Result<T, ErrorCode>;

#[derive(Clone, Copy, PartialEq)]
pub enum Node {
    Folder,
    File { number: u32, size: u64 },
}

/// A file from some offset on.
pub struct Reader {
    number: u32,
    size: u64,
    offset: Cell<u64>,
}

pub struct Listing(RefCell<vec::IntoIter<(String, u64)>>);

impl Reader {
    /// Up to `max_bytes` bytes, unless the file has ended.
    pub fn read(&self, max_bytes: u64) -> Option<Vec<u8>> {
        let offset = self.offset.get();
        let length = self.size.checked_sub(offset).filter(|&left| left > 0)?.min(max_bytes).min(MAX_READ_BYTES);
        self.offset.set(offset + length);
        Some(files::read(self.number, offset, length))
    }
}

impl Node {
    fn find(&self, path: &str) -> Outcome<Self> {
        let Self::Folder = self else { return Err(ErrorCode::NotDirectory) };
        match path.strip_prefix("./").unwrap_or(path) {
            "" | "." => Ok(Self::Folder),
            name => ((0..).zip(files::granted()).find(|(_, (granted, _))| granted == name))
                .map(|(number, (_, size))| Self::File { number, size })
                .ok_or(ErrorCode::NoEntry),
        }
    }

    fn reader(&self, offset: u64) -> Outcome<Reader> {
        let &Self::File { number, size } = self else { return Err(ErrorCode::IsDirectory) };
        Ok(Reader { number, size, offset: offset.into() })
    }
}

impl preopens::Guest for Guard {
    fn get_directories() -> Vec<(Descriptor, String)> {
        files::granted().first().map(|_| (Descriptor::new(Node::Folder), FOLDER.into())).into_iter().collect()
    }
}

impl Guest for Guard {
    type Descriptor = Node;
    type DirectoryEntryStream = Listing;

    fn filesystem_error_code(_: ErrorBorrow<'_>) -> Option<ErrorCode> {
        None
    }
}

/// Methods that would change something.
macro_rules! read_only {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $(_: $argument),*) -> Outcome<$result> {
            Err(ErrorCode::ReadOnly)
        }
    )*};
}

impl GuestDescriptor for Node {
    read_only! {
        write(Vec<u8>, u64) -> u64;
        write_via_stream(u64) -> OutputStream;
        append_via_stream() -> OutputStream;
        set_size(u64) -> ();
        sync() -> ();
        sync_data() -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        create_directory_at(String) -> ();
        remove_directory_at(String) -> ();
        link_at(PathFlags, String, DescriptorBorrow<'_>, String) -> ();
        symlink_at(String, String) -> ();
        rename_at(String, DescriptorBorrow<'_>, String) -> ();
        unlink_file_at(String) -> ();
    }

    fn open_at(&self, _: PathFlags, path: String, how: OpenFlags, rights: DescriptorFlags) -> Outcome<Descriptor> {
        let creates = OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let writes = DescriptorFlags::WRITE | DescriptorFlags::MUTATE_DIRECTORY;
        if how.bits() & creates.bits() != 0 || rights.bits() & writes.bits() != 0 {
            return Err(ErrorCode::ReadOnly);
        }
        let node = self.find(&path)?;
        let wants_folder = how.bits() & OpenFlags::DIRECTORY.bits() != 0;
        Ok(Descriptor::new(if wants_folder { node.find(".")? } else { node }))
    }

    fn read(&self, length: u64, offset: u64) -> Outcome<(Vec<u8>, bool)> {
        Ok(self.reader(offset)?.read(length).map_or((Vec::new(), true), |bytes| (bytes, false)))
    }

    fn read_via_stream(&self, offset: u64) -> Outcome<InputStream> {
        Ok(InputStream::new(Input::File(self.reader(offset)?)))
    }

    fn read_directory(&self) -> Outcome<DirectoryEntryStream> {
        self.find(".").map(|_| DirectoryEntryStream::new(Listing(files::granted().into_iter().into())))
    }

    fn readlink_at(&self, path: String) -> Outcome<String> {
        self.find(&path).and(Err(ErrorCode::Invalid))
    }

    fn advise(&self, _: u64, _: u64, _: Advice) -> Outcome<()> {
        Ok(())
    }

    fn get_flags(&self) -> Outcome<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    fn get_type(&self) -> Outcome<DescriptorType> {
        Ok(if *self == Self::Folder { DescriptorType::Directory } else { DescriptorType::RegularFile })
    }

    fn stat(&self) -> Outcome<DescriptorStat> {
        Ok(DescriptorStat {
            type_: self.get_type()?,
            link_count: 1,
            size: if let Self::File { size, .. } = self { *size } else { 0 },
            data_access_timestamp: None,
            data_modification_timestamp: None,
            status_change_timestamp: None,
        })
    }

    fn stat_at(&self, _: PathFlags, path: String) -> Outcome<DescriptorStat> {
        self.find(&path)?.stat()
    }

    fn metadata_hash(&self) -> Outcome<MetadataHashValue> {
        let lower = if let Self::File { number, .. } = self { u64::from(*number) + 2 } else { 1 };
        Ok(MetadataHashValue { lower, upper: 0 })
    }

    fn metadata_hash_at(&self, _: PathFlags, path: String) -> Outcome<MetadataHashValue> {
        self.find(&path)?.metadata_hash()
    }

    fn is_same_object(&self, other: DescriptorBorrow<'_>) -> bool {
        self == other.get::<Self>()
    }
}

impl GuestDirectoryEntryStream for Listing {
    fn read_directory_entry(&self) -> Outcome<Option<DirectoryEntry>> {
        Ok(self.0.borrow_mut().next().map(|(name, _)| DirectoryEntry { type_: DescriptorType::RegularFile, name }))
    }
}
