//! Builders for what an adapter says about itself.

use crate::{Auth, Description, Options, Problem, json};

impl Description {
    /// A description that claims and asks for nothing. The SDK fills in the kind, and the exported jobs unless
    /// `jobs` is set.
    pub fn new(version: &str) -> Self {
        Self { version: version.into(), ..Self::default() }
    }

    /// Declares capabilities, such as `streaming` and `tools`.
    #[must_use]
    pub fn capabilities<'a>(mut self, capabilities: impl IntoIterator<Item = &'a str>) -> Self {
        self.capabilities.extend(capabilities.into_iter().map(Into::into));
        self
    }

    /// Declares the adapter's options, as in `options::<Self>()`. Operators are shown them, and asked for the required ones.
    #[must_use]
    pub fn options<T: Options>(mut self) -> Self {
        let schema = json::object(|schema| T::write_schema(schema.field("additionalProperties", false)));
        self.extra.push(("tolmach/options-schema".into(), schema));
        self
    }

    /// Suggests a model for each job, as in `default_models([("text", "acme-large")])`. The host uses it if neither the
    /// request nor the operator names one.
    #[must_use]
    pub fn default_models<'a>(mut self, models: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let models = json::object(|all| {
            for (job, model) in models {
                all.field(job, model);
            }
        });
        self.extra.push(("tolmach/default-models".into(), models));
        self
    }

    /// Declares the endpoints that the adapter [relays](crate::Relay), such as `openai/chat-completions`.
    #[must_use]
    pub fn relays<'a>(mut self, endpoints: impl IntoIterator<Item = &'a str>) -> Self {
        self.capabilities.extend(endpoints.into_iter().map(|endpoint| ["relay/", endpoint].concat()));
        self
    }

    /// Suggests the vendor's base URL.
    #[must_use]
    pub fn base_url(mut self, url: &str) -> Self {
        self.asks.base_url = Some(url.into());
        self
    }

    /// Asks for a route for a job, as in `route("text", "POST /chat")`.
    #[must_use]
    pub fn route(mut self, job: &str, route: &str) -> Self {
        match self.asks.routes.iter_mut().find(|(name, _)| name == job) {
            Some((_, routes)) => routes.push(route.into()),
            None => self.asks.routes.push((job.into(), vec![route.into()])),
        }
        self
    }

    /// Says how the vendor wants its key.
    #[must_use]
    pub fn auth(mut self, auth: Auth) -> Self {
        self.asks.auth = Some(auth);
        self
    }

    /// Asks to set a request header beyond those that every adapter may set.
    #[must_use]
    pub fn header(mut self, name: &str) -> Self {
        self.asks.headers.push(name.into());
        self
    }

    /// Asks for a limit or a timeout by its name in the configuration, as in `limit("limits.requests", 200)`.
    #[must_use]
    pub fn limit(mut self, name: &str, value: u64) -> Self {
        self.asks.limits.push((name.into(), value));
        self
    }
}

impl Auth {
    /// No key.
    pub fn none() -> Self {
        Self { scheme: "none".into(), name: None, prefix: None }
    }

    /// `Authorization: Bearer KEY`.
    pub fn bearer() -> Self {
        Self { scheme: "bearer".into(), name: None, prefix: None }
    }

    /// The key in a header, after an optional prefix.
    pub fn header(name: &str, prefix: Option<&str>) -> Self {
        Self { scheme: "header".into(), name: Some(name.into()), prefix: prefix.map(Into::into) }
    }
}

impl Problem {
    /// A problem with one setting, such as `options.region`.
    pub fn new(setting: impl Into<String>, message: impl Into<String>) -> Self {
        Self { setting: Some(setting.into()), message: message.into() }
    }
}
