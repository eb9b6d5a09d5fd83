//! Which hub, and where its files are kept.

use std::{fmt, path::PathBuf, time::Duration};

/// Which hub models come from, and where its files are kept. The default reads the variables that are named here.
#[derive(Clone)]
#[non_exhaustive]
pub struct HubOptions {
    /// `HF_ENDPOINT`, else `https://huggingface.co`.
    pub endpoint: String,
    /// `HF_HUB_CACHE`, else `hub` in `HF_HOME`, which is `huggingface` in `XDG_CACHE_HOME` or `~/.cache`.
    pub cache: Option<PathBuf>,
    /// `HF_TOKEN`, for gated and private models. It goes only to the endpoint.
    pub token: Option<String>,
    /// `HF_TOKEN_PATH`, else `token` in `HF_HOME`: where the token is otherwise. `HF_HUB_DISABLE_IMPLICIT_TOKEN` turns
    /// both off.
    pub token_file: Option<PathBuf>,
    /// `HF_HUB_OFFLINE`: only the cache is used.
    pub offline: bool,
    /// `HF_HUB_ETAG_TIMEOUT`, else 30 s: the wait for a file's description.
    pub describe_timeout: Duration,
    /// `HF_HUB_DOWNLOAD_TIMEOUT`, else 30 s: the longest silence in a download.
    pub download_timeout: Duration,
}

impl HubOptions {
    /// The options that these variables give.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let get = |name| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let flag = |name| get(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()));
        let seconds =
            |name| Duration::from_secs(get(name).and_then(|it| it.parse().ok()).unwrap_or(30).clamp(1, 86_400));
        let in_home = |path: PathBuf| match path.strip_prefix("~") {
            Ok(rest) => Some(std::env::home_dir()?.join(rest)),
            Err(_) => Some(path),
        };
        let path = |name| in_home(get(name)?.into());
        let caches = || path("XDG_CACHE_HOME").or_else(|| in_home("~/.cache".into()));
        let home = path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let sends_token = !flag("HF_HUB_DISABLE_IMPLICIT_TOKEN");
        Self {
            endpoint: get("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: path("HF_HUB_CACHE").or_else(|| Some(home.as_ref()?.join("hub"))),
            token: get("HF_TOKEN").filter(|_| sends_token),
            token_file: path("HF_TOKEN_PATH").or_else(|| Some(home?.join("token"))).filter(|_| sends_token),
            offline: flag("HF_HUB_OFFLINE"),
            describe_timeout: seconds("HF_HUB_ETAG_TIMEOUT"),
            download_timeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT"),
        }
    }
}

impl Default for HubOptions {
    fn default() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }
}

/// It shows no token, and no endpoint, which may hold a password.
impl fmt::Debug for HubOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HubOptions").field("cache", &self.cache).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_more_particular_variable_wins() {
        let read = |variables: &[(&str, &str)]| {
            HubOptions::from_variables(|name| Some(variables.iter().find(|(known, _)| *known == name)?.1.into()))
        };
        let all = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "/b"), ("XDG_CACHE_HOME", "/c")];
        for (skipped, cache) in ["/a", "/b/hub", "/c/huggingface/hub"].into_iter().enumerate() {
            assert_eq!(read(&all[skipped..]).cache, Some(cache.into()));
        }
        assert_eq!(read(&all).token_file, Some("/b/token".into()));
        let shy = read(&[("HF_TOKEN", "t"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "TRUE"), ("HF_HUB_OFFLINE", "0")]);
        assert_eq!((shy.token, shy.token_file, shy.offline), (None, None, false));
    }
}
