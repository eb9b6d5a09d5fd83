//! What `tolmach edge build` knew. It holds no secret.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use tolmach_catalog::Catalog;
use tolmach_policy::PortableSettings;

static PLAN: OnceLock<Plan> = OnceLock::new();

#[derive(Deserialize)]
pub struct Plan {
    /// A driver knows each by its place here.
    pub providers: Vec<PortableSettings>,
    /// The router's `Routing`. A build of one provider has none.
    pub routing: Option<Box<RawValue>>,
    /// The route for requests that name no model.
    pub default_model: Option<String>,
    /// The server's `ServerConfig`.
    pub server: Box<RawValue>,
    /// The part of the catalogue that is about these providers' vendors.
    catalog: Box<RawValue>,
}

impl Plan {
    pub fn catalog(&self) -> &'static Catalog {
        static CATALOG: OnceLock<Catalog> = OnceLock::new();
        CATALOG.get_or_init(|| Catalog::from_excerpt(self.catalog.get()).expect("the build wrote it"))
    }
}

pub fn load(json: &str) {
    PLAN.get_or_init(|| serde_json::from_str(json).expect("the build wrote it"));
}

pub fn get() -> &'static Plan {
    PLAN.get().expect("the driver loads it first")
}
