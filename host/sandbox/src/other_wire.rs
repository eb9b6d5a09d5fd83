//! A second adapter of one provider, for the requests that a model takes only on that adapter's wire.

use std::sync::Arc;

use tokio::sync::OnceCell;
use tolmach_core::{CallOptions, Result, async_trait};

use crate::{Adapter, ProviderSettings, provider::Setup};

/// Gives the adapter of a provider's [other wire](crate::SandboxedProvider::with_other_wire).
#[async_trait]
pub trait WireSource: Send + Sync {
    /// The adapter's kind, by which a model's facts name the wire.
    fn kind(&self) -> &str;

    /// The adapter and its settings. They are asked for when a request first needs them.
    async fn load(&self) -> Result<(Adapter, ProviderSettings)>;
}

pub(crate) struct OtherWire {
    source: Box<dyn WireSource>,
    setup: OnceCell<Arc<Setup>>,
}

impl OtherWire {
    pub fn new(source: Box<dyn WireSource>) -> Self {
        Self { source, setup: OnceCell::new() }
    }

    pub fn kind(&self) -> &str {
        self.source.kind()
    }

    pub fn loaded(&self) -> Option<&Arc<Setup>> {
        self.setup.get()
    }
}

impl Setup {
    /// What calls on the other wire start from. They take this provider's slots and tokens.
    pub async fn other(self: &Arc<Self>, options: &CallOptions) -> Result<Arc<Self>> {
        let Some(other) = self.other_wire.get() else { return Ok(self.clone()) };
        let make = async || -> Result<_> {
            let (adapter, settings) = other.source.load().await?;
            let setup = adapter.setup(settings, &self.network).await?;
            Ok(Arc::new(Self { slots: self.slots.clone(), tokens: self.tokens.clone(), ..setup }))
        };
        options.unless_interrupted(other.setup.get_or_try_init(make)).await?.cloned()
    }
}
