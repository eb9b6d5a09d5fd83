//! Falls back from a provider that is down. Both are `echo` here, so it needs no key.

use tolmach::{Host, Provider, Request};

const CONFIG: &str = "
providers:
  first: { type: echo, options: { error: { code: unavailable } } }
  second: { type: echo }
routes:
  chat: { providers: [first, second] }
";

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::new(CONFIG.parse()?).await?;
    let answer = host.generate(Request::prompt("Is anyone there?").model("chat")).answer().await?;
    for attempt in &answer.attempts {
        match attempt.code {
            Some(code) => println!("{} failed: {code}", attempt.provider),
            None => println!("{} answered: {}", attempt.provider, answer.text()),
        }
    }
    Ok(())
}
