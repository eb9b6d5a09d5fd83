//! Streams an answer from the configured providers, or from a vendor whose key is in the environment.

use tolmach::{Event, Host, Provider, Request};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::load().await?;
    let mut events = host.generate(Request::prompt("Why is the sky blue?"));
    while let Some(event) = events.next().await {
        match event {
            Event::Text { text, .. } => print!("{text}"),
            Event::Error(error) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}
