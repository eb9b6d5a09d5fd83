//! Adds one turn to the conversation in `history.json`. Any vendor can go on with it.

use std::{env, fs, io::ErrorKind};

use tolmach::{History, Host, Message, Provider, Request};

const FILE: &str = "history.json";

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let prompt = env::args().nth(1).ok_or("give the next message as an argument")?;
    let mut history = match fs::read(FILE) {
        Ok(json) => serde_json::from_slice(&json)?,
        Err(error) if error.kind() == ErrorKind::NotFound => History::default(),
        Err(error) => return Err(error.into()),
    };
    history.messages.push(Message::user(prompt));

    let host = Host::load().await?;
    let answer = host.generate(Request::new(history.messages.clone())).answer().await?;
    println!("{}", answer.text());

    // The message holds more than its text: reasoning, signatures and media are stored too.
    history.messages.push(answer.message);
    fs::write(FILE, serde_json::to_vec(&history)?)?;
    Ok(())
}
