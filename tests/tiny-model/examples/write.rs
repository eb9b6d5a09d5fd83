//! Writes `saying.gguf`, `endless.gguf` and the safetensors `saying/` into a folder, for tests that are not in Rust.

use std::{env, fs, io, path::PathBuf};

use tolmach_tiny_model::TinyModel;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    let saying = TinyModel::saying("It is <b>Paris</b>.");
    fs::create_dir_all(folder.join("saying"))?;
    for (name, bytes) in saying.to_folder("BF16", 1) {
        fs::write(folder.join("saying").join(name), bytes)?;
    }
    fs::write(folder.join("saying.gguf"), saying.to_gguf())?;
    fs::write(folder.join("endless.gguf"), TinyModel::endless().with("llama.context_length", 1 << 16).to_gguf())
}
