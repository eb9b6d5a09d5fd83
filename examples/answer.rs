//! Asks the configured providers, or a vendor whose key is in the environment.

use tolmach::{Host, Provider, Request};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::load().await?;
    let answer = host.generate(Request::prompt("Why is the sky blue?")).answer().await?;
    println!("{}", answer.text());
    Ok(())
}
