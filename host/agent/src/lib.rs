//! An agent loop over any tolmach provider: think, act, observe, decide.
//!
//! It knows no vendor. Give it a router, and a run outlives its providers; give it a [`StateFile`], and it outlives its
//! process.
//!
//! ```
//! # use std::{convert::Infallible, sync::Arc};
//! # use futures_util::StreamExt;
//! # use tolmach_agent::{Agent, AgentConfig, AgentEvent, State, Stop, Toolbox};
//! # use tolmach_core::{CallOptions, FnProvider, text_events};
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Sum {
//!     numbers: Vec<f64>,
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let provider = Arc::new(FnProvider::new("fake", |_, _| text_events("fake", "5")));
//! let mut tools = Toolbox::default();
//! tools.function("sum", "Adds numbers", async |sum: Sum| Ok::<f64, Infallible>(sum.numbers.iter().sum()))?;
//! let config = AgentConfig { allow: vec!["sum".into()], ..AgentConfig::default() };
//! let agent = Agent::new(provider, tools, config)?;
//!
//! let mut events = agent.run(State::new("What is 2 + 3?"), None, CallOptions::default());
//! while let Some(event) = events.next().await {
//!     match event {
//!         AgentEvent::ToolStarted(call) => println!("running {}", call.name),
//!         AgentEvent::Stopped(outcome) => assert_eq!(outcome.stop, Stop::Answered("5".into())),
//!         _ => {}
//!     }
//! }
//! # Ok(()) }
//! ```

mod agent;
mod config;
mod event;
mod react;
mod run;
mod state;
mod tools;

pub use agent::{Agent, AgentSetupError, Approver};
pub use config::{AgentConfig, McpServer, Phase};
pub use event::{AgentEvent, Outcome, Stop};
pub use state::{State, StateError, StateFile, Totals};
pub use tools::{McpConnection, Toolbox};
