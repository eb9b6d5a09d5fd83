//! A token in exchange for the key.

use std::{sync::Arc, time::SystemTime};

use tolmach_core::{Error, ErrorCode, Result, async_trait};
use tolmach_policy::{Secret, Token, TokenExchange};

use super::{
    cache::TokenSource,
    client::{TokenClient, failed_at},
};

pub struct Exchange {
    pub exchange: Arc<TokenExchange>,
    pub public_only: bool,
    pub client: TokenClient,
}

#[async_trait]
impl TokenSource for Exchange {
    async fn fetch(&self, key: Option<&Secret>) -> Result<Token> {
        let fetch = async {
            let key = key.ok_or_else(|| Error::new(ErrorCode::Auth, "the provider has no `api_key` to exchange"))?;
            let (request, body) = self.exchange.request(key, fastrand::u128(..), self.public_only)?;
            Token::read(&self.client.send(request, body).await?, key, SystemTime::now())
        };
        fetch.await.map_err(|error| failed_at(self.exchange.origin(), error))
    }
}
