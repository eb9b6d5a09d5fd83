//! Where the server keeps its usage, and opening it.

use anyhow::Result;
use etcetera::BaseStrategy;
use tolmach::{
    ConfigFile,
    server::store::{Location, Store},
};

/// `server.store`, or else a folder of the user's. Absent if there is no home folder either.
pub fn location(file: &ConfigFile) -> Result<Option<Location>> {
    let usual = || {
        let places = etcetera::choose_base_strategy().ok()?;
        Some(Location::Folder(places.state_dir().unwrap_or_else(|| places.data_dir()).join("tolmach").join("store")))
    };
    Ok(match file.setting("server", "store")? {
        Some(Location::Folder(folder)) => Some(Location::Folder(file.resolve(&folder))),
        named => named.or_else(usual),
    })
}

pub async fn open(file: &ConfigFile) -> Result<Store> {
    let Some(location) = location(file)? else {
        tracing::warn!("there is no home folder, so usage is kept only until the server stops; set `server.store`");
        return Ok(Store::memory());
    };
    Ok(Store::open(&location).await?)
}
