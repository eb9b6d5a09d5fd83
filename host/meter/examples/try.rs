#![allow(missing_docs)]
fn main() {
    let a: Vec<_> = std::env::args().collect();
    let traps = if a.len() > 3 { tolmach_meter::Traps::Fatal } else { tolmach_meter::Traps::Caught };
    std::fs::write(&a[2], tolmach_meter::meter(&std::fs::read(&a[1]).unwrap(), tolmach_meter::Options { memory_bytes: 256 << 20, traps }).unwrap()).unwrap();
}
