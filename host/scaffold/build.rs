//! Cargo can't see which files `include_dir!` reads.

fn main() {
    for folder in ["sdk", "templates", "wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
