//! Cargo can't see which files `include_dir!` reads.

fn main() {
    for folder in ["./templates", "./../../guest-sdk/src", "./../../wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
