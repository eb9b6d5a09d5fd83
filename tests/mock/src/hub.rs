//! A model hub, as Hugging Face's behaves.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::{Received, Reply};

/// Its one repository.
pub const REPOSITORY: &str = "acme/tiny";
/// Where that repository's `main` is.
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Answers for a repository with these files. Each is described in a redirect to `/storage/NAME`, which obeys ranges.
pub fn reply(files: &BTreeMap<String, Vec<u8>>, request: &Received) -> Reply {
    let in_revision = |revision| request.target.strip_prefix(&format!("/{REPOSITORY}/resolve/{revision}/"));
    let stored = request.target.strip_prefix("/storage/");
    let Some(name) = stored.or_else(|| in_revision("main")).or_else(|| in_revision(COMMIT)) else {
        return Reply::status(401);
    };
    let Some(file) = files.get(name) else { return Reply::status(404) };
    if stored.is_none() {
        // The storage is another origin, which here is the same server under another name.
        let storage = request.header("host").unwrap_or_default().replace("127.0.0.1", "localhost");
        return Reply::status(302)
            .header("location", &format!("http://{storage}/storage/{name}"))
            .header("x-repo-commit", COMMIT)
            .header("x-linked-etag", &format!("\"{}\"", hex::encode(Sha256::digest(file))))
            .header("x-linked-size", &file.len().to_string());
    }
    match request.header("range").and_then(|range| range.strip_prefix("bytes=")?.strip_suffix('-')?.parse().ok()) {
        Some(start) => Reply::status(206)
            .header("content-range", &format!("bytes {start}-{}/{}", file.len() - 1, file.len()))
            .chunk(file[start..].to_vec()),
        None => Reply::status(200).chunk(file.clone()),
    }
}
