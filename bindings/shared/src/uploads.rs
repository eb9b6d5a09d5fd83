//! The path for users' adapters, with JSON text in and out. `tolmach::uploads` has the types.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use tolmach::{
    Error, ErrorCode, KeySource, Secret,
    uploads::{self, Approval, Review, Settings},
};

use crate::{
    Host, Local, Provider, Result, Task,
    packed::{read, to_json},
};

impl Host {
    /// A component's `Review`.
    pub fn examine_upload(&self, component: Bytes) -> Task<String> {
        self.run(async move |host| Ok(to_json(&host.examine_upload(component).await?)))
    }

    /// Loads a component with its `Approval`.
    pub fn load_upload(&self, component: Bytes, approval: &str) -> Task<Upload> {
        let approval = read::<Approval>(approval, 0);
        self.run(async move |host| {
            let upload = host.load_upload(component, &approval?).await?;
            Ok(Upload(Arc::new(Local::new(Loaded { upload, host }))))
        })
    }
}

/// The `Approval` of these permissions of a `Review`, or else of its usual ones.
pub fn approve(review: &str, ids: Option<Vec<String>>) -> Result<String> {
    let review: Review = read(review, 0)?;
    let approval = ids.map_or_else(|| Ok(review.approve_usual()), |ids| review.approve(ids))?;
    Ok(to_json(&approval))
}

/// A key as the program gave it. A [`Secret`] is a [`KeySource`], and a package's own source returns one.
pub fn read_key(text: &str) -> tolmach::Result<Secret> {
    Secret::new(text).map_err(|error| Error::new(ErrorCode::Auth, error.to_string()))
}

/// An approved adapter that is ready for use. Clones share it.
#[derive(Clone)]
pub struct Upload(Arc<Local<Loaded>>);

struct Loaded {
    upload: uploads::Upload,
    host: tolmach::Host,
}

impl Upload {
    /// Its `Form`.
    pub fn form(&self) -> Result<String> {
        Ok(to_json(self.0.get()?.upload.form()))
    }

    /// The `Checked` settings in an object of fields' names and texts.
    pub fn read_form(&self, posted: &str) -> Task<String> {
        let this = self.clone();
        let posted = read::<BTreeMap<String, String>>(posted, 0);
        Task::spawn(async move {
            let posted = posted?;
            let pairs = Vec::from_iter(posted.iter().map(|(name, text)| (name.as_str(), text.as_str())));
            Ok(to_json(&this.0.get()?.upload.read_form(pairs).await))
        })
    }

    /// Each `FieldProblem` of some `Settings`.
    pub fn check(&self, settings: &str) -> Task<String> {
        let this = self.clone();
        let settings = read::<Settings>(settings, 0);
        Task::spawn(async move { Ok(to_json(&this.0.get()?.upload.check(&settings?).await)) })
    }

    /// One user's provider, from their `Settings`.
    pub fn provider(&self, name: String, settings: &str, key: Option<Arc<dyn KeySource>>) -> Task<Provider> {
        let this = self.clone();
        let settings = read::<Settings>(settings, 0);
        Task::spawn(async move {
            let Loaded { upload, host } = this.0.get()?;
            Ok(Provider::new(upload.provider(&name, &settings?, key).await?, host))
        })
    }

    /// Ends its providers' calls. In a forked child it has none.
    pub fn remove(&self) {
        if let Ok(loaded) = self.0.get() {
            loaded.upload.remove();
        }
    }
}
