//! Lets the addon take Node-API from the process that loads it.

fn main() {
    napi_build::setup();
}
