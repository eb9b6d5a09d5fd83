//! Asks for JSON that fits a Rust type, and reads the answer into it.

use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use tolmach::{Host, Provider, Request, ResponseFormat, Schema};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Country {
    country: String,
    capital: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::load().await?;
    let mut request = Request::prompt("Name a country and its capital.");
    request.response_format = Some(ResponseFormat::JsonSchema(Schema {
        name: "country".into(),
        description: None,
        schema: schema_for!(Country).to_value().into(),
        strict: Some(true),
    }));

    let answer = host.generate(request).answer().await?;
    let Country { country, capital } = serde_json::from_str(&answer.text())?;
    println!("The capital of {country} is {capital}.");
    Ok(())
}
