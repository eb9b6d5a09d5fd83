//! Cargo can't see which files `include_dir!` reads.

fn main() {
    for folder in ["templates", "../../edge/js", "../../guest-sdk/derive/src", "../../guest-sdk/src", "../../wit"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
