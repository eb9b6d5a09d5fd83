//! Writes `saying.gguf` and `endless.gguf` into a folder, for tests that are not in Rust.

use std::{env, fs, io, path::PathBuf};

use tolmach_tiny_model::TinyModel;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("saying.gguf"), TinyModel::saying("It is <b>Paris</b>.").to_gguf())?;
    fs::write(folder.join("endless.gguf"), TinyModel::endless().with("llama.context_length", 1 << 16).to_gguf())
}
