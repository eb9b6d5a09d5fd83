//! Short-lived tokens: how a key is exchanged for one, and where those of the machine's identity may go.

mod answer;
mod cloud;
mod exchange;
mod template;

pub use answer::Token;
pub use cloud::Cloud;
pub use exchange::TokenExchange;
