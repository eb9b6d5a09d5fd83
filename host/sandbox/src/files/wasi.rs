//! `wasi:filesystem` as one flat, read-only folder. It takes the place of wasmtime's, which can grant only real folders.

use std::{fs::File, io, sync::Arc, vec};

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, FsError, FsResult,
    bindings::filesystem::{
        preopens,
        types::{
            self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
            DirectoryEntryStream, ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
        },
    },
};

use super::reader::{self, Reader};
use crate::instance::State;

const FOLDER: &str = "/files";

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, HasSelf<State>>(linker.allow_shadowing(true), |state| state)?;
    types::add_to_linker::<_, HasSelf<State>>(linker, |state| state)
}

/// What a descriptor stands for. The bindings name wasmtime's types, so only a handle's number is used.
#[derive(Clone)]
enum Node {
    Folder,
    /// With its position among the files.
    File(usize, Arc<File>),
}

type Handle = Resource<Descriptor>;
type Listing = vec::IntoIter<String>;

impl Node {
    fn kind(&self) -> DescriptorType {
        if matches!(self, Self::Folder) { DescriptorType::Directory } else { DescriptorType::RegularFile }
    }

    fn identity(&self) -> MetadataHashValue {
        MetadataHashValue { lower: if let Self::File(position, _) = self { *position as u64 + 2 } else { 1 }, upper: 0 }
    }

    fn file(self) -> FsResult<Arc<File>> {
        if let Self::File(_, file) = self { Ok(file) } else { Err(ErrorCode::IsDirectory.into()) }
    }

    async fn stat(self) -> FsResult<DescriptorStat> {
        Ok(DescriptorStat {
            type_: self.kind(),
            link_count: 1,
            size: if let Self::File(_, file) = self { reader::size(file).await? } else { 0 },
            data_access_timestamp: None,
            data_modification_timestamp: None,
            status_change_timestamp: None,
        })
    }
}

impl State {
    fn insert<Kept: Send + 'static, Named: 'static>(&mut self, value: Kept) -> FsResult<Resource<Named>> {
        Ok(Resource::new_own(self.table.push(value)?.rep()))
    }

    fn node(&self, handle: &Handle) -> FsResult<Node> {
        Ok(self.table.get::<Node>(&Resource::new_borrow(handle.rep()))?.clone())
    }

    fn find(&self, folder: &Handle, path: &str) -> FsResult<Node> {
        let Node::Folder = self.node(folder)? else { return Err(ErrorCode::NotDirectory.into()) };
        match path.strip_prefix("./").unwrap_or(path) {
            "" | "." => Ok(Node::Folder),
            name => (self.files.0.iter().enumerate().find(|(_, (granted, _))| *granted == name))
                .map(|(position, (_, file))| Node::File(position, file.clone()))
                .ok_or_else(|| ErrorCode::NoEntry.into()),
        }
    }
}

impl preopens::Host for State {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        if self.files.0.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![(Resource::new_own(self.table.push(Node::Folder)?.rep()), FOLDER.into())])
    }
}

impl types::Host for State {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref::<io::Error>().map(ErrorCode::from))
    }
}

/// Methods that would change something.
macro_rules! refuse {
    ($([$($asynchronous:tt)?] $name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        $($asynchronous)? fn $name(&mut self, _: Handle, $(_: $argument),*) -> FsResult<$result> {
            Err(ErrorCode::ReadOnly.into())
        }
    )*};
}

impl types::HostDescriptor for State {
    refuse! {
        [] append_via_stream() -> Resource<DynOutputStream>;
        [] write_via_stream(u64) -> Resource<DynOutputStream>;
        [async] create_directory_at(String) -> ();
        [async] link_at(PathFlags, String, Handle, String) -> ();
        [async] remove_directory_at(String) -> ();
        [async] rename_at(String, Handle, String) -> ();
        [async] set_size(u64) -> ();
        [async] set_times(NewTimestamp, NewTimestamp) -> ();
        [async] set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        [async] symlink_at(String, String) -> ();
        [async] sync() -> ();
        [async] sync_data() -> ();
        [async] unlink_file_at(String) -> ();
        [async] write(Vec<u8>, u64) -> u64;
    }

    async fn open_at(
        &mut self,
        folder: Handle,
        _: PathFlags,
        path: String,
        how: OpenFlags,
        rights: DescriptorFlags,
    ) -> FsResult<Handle> {
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || rights.intersects(DescriptorFlags::WRITE | DescriptorFlags::MUTATE_DIRECTORY)
        {
            return Err(ErrorCode::ReadOnly.into());
        }
        match self.find(&folder, &path)? {
            Node::File(..) if how.contains(OpenFlags::DIRECTORY) => Err(ErrorCode::NotDirectory.into()),
            node => self.insert(node),
        }
    }

    async fn read(&mut self, handle: Handle, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = reader::read_at(self.node(&handle)?.file()?, offset, length).await?;
        let is_at_end = bytes.is_empty() && length > 0;
        Ok((bytes, is_at_end))
    }

    fn read_via_stream(&mut self, handle: Handle, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = Box::new(Reader::new(self.node(&handle)?.file()?, offset));
        self.insert(stream)
    }

    async fn read_directory(&mut self, folder: Handle) -> FsResult<Resource<DirectoryEntryStream>> {
        self.find(&folder, ".")?;
        let names: Vec<_> = self.files.0.keys().cloned().collect();
        self.insert::<Listing, _>(names.into_iter())
    }

    async fn readlink_at(&mut self, folder: Handle, path: String) -> FsResult<String> {
        self.find(&folder, &path)?;
        Err(ErrorCode::Invalid.into())
    }

    async fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    async fn get_flags(&mut self, _: Handle) -> FsResult<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(self.node(&handle)?.kind())
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        self.node(&handle)?.stat().await
    }

    async fn stat_at(&mut self, folder: Handle, _: PathFlags, path: String) -> FsResult<DescriptorStat> {
        self.find(&folder, &path)?.stat().await
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        Ok(self.node(&handle)?.identity())
    }

    async fn metadata_hash_at(&mut self, folder: Handle, _: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        Ok(self.find(&folder, &path)?.identity())
    }

    async fn is_same_object(&mut self, one: Handle, other: Handle) -> wasmtime::Result<bool> {
        Ok(self.node(&one)?.identity().lower == self.node(&other)?.identity().lower)
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.table.delete::<Node>(Resource::new_own(handle.rep()))?;
        Ok(())
    }
}

impl types::HostDirectoryEntryStream for State {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let name = self.table.get_mut::<Listing>(&Resource::new_borrow(listing.rep()))?.next();
        Ok(name.map(|name| DirectoryEntry { type_: DescriptorType::RegularFile, name }))
    }

    fn drop(&mut self, listing: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete::<Listing>(Resource::new_own(listing.rep()))?;
        Ok(())
    }
}
