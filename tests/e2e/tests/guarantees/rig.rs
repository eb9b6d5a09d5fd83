//! A rogue adapter in front of a mock vendor.

use std::{
    fs, io,
    net::IpAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tolmach::{
    Answer, Error, ErrorCode, Event, EventStream, JobKind, Network, NetworkOptions, Provider, Proxies, Request,
    Resolver, Secret, async_trait,
    sandbox::{Adapter, ProviderSettings, Sandbox, SandboxOptions, SandboxedProvider},
};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply};
use tolmach_tests::{cache_folder, rogue_component};

/// Short enough to wait for, where a test lets a deadline pass.
pub const MOMENT: Option<Duration> = Some(Duration::from_millis(1500));

pub struct Rig {
    pub vendor: MockVendor,
    pub provider: SandboxedProvider,
    pub names: Arc<Loopback>,
}

/// Finds every name on loopback, and remembers which were asked for.
#[derive(Default)]
pub struct Loopback(Mutex<Vec<String>>);

#[async_trait]
impl Resolver for Loopback {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        self.0.lock().unwrap().push(host.into());
        Ok(vec![if host.starts_with("mapped.") { "::ffff:127.0.0.1" } else { "127.0.0.1" }.parse().unwrap()])
    }
}

impl Loopback {
    pub fn asked(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

pub fn sandbox(pool: Option<u32>) -> Sandbox {
    Sandbox::new(SandboxOptions { cache: Some(cache_folder()), pool, ..SandboxOptions::default() }).unwrap()
}

pub async fn rogue() -> Adapter {
    static LOADED: OnceCell<Adapter> = OnceCell::const_new();
    let load = async || sandbox(None).load(fs::read(rogue_component()).unwrap(), None).await.unwrap();
    LOADED.get_or_init(load).await.clone()
}

pub fn network() -> Network {
    let resolver = Some(Arc::new(Loopback::default()) as _);
    Network::new(NetworkOptions { proxies: Proxies::None, resolver, ..NetworkOptions::default() }).unwrap()
}

/// The defaults, with the canary key and one granted route.
pub fn settings(base_url: &str) -> ProviderSettings {
    let key = Some(Arc::new(Secret::new(CANARY_KEY).unwrap()) as _);
    let mut settings = ProviderSettings { name: "rogue".into(), key, ..ProviderSettings::default() };
    settings.grant.base_url = Some(base_url.parse().unwrap());
    allow(&mut settings, JobKind::Text, "POST /chat");
    settings
}

pub fn allow(settings: &mut ProviderSettings, job: JobKind, route: &str) {
    settings.grant.allow.entry(job).or_default().push(route.parse().unwrap());
}

/// A script that also answers the honest call with which tests end.
pub fn with_ping(script: impl Fn(&Received) -> Reply + Send + Sync) -> impl Fn(&Received) -> Reply + Send + Sync {
    move |request| if request.body == "ping" { Reply::status(200).chunk("pong") } else { script(request) }
}

pub fn ok(_: &Received) -> Reply {
    Reply::status(200).chunk("reached")
}

pub fn fetch(request: impl ToString) -> Value {
    json!({"fetch": {"request": request.to_string()}})
}

pub fn events(batches: &[&[&str]]) -> Value {
    json!({"events": batches})
}

impl Rig {
    pub async fn new(script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        Self::with(script, |_, _| {}).await
    }

    /// `change` also gets the vendor's port.
    pub async fn with(
        script: impl Fn(&Received) -> Reply + Send + Sync + 'static,
        change: impl FnOnce(&mut ProviderSettings, u16),
    ) -> Self {
        Self::around(MockVendor::start(with_ping(script)), Proxies::None, change).await
    }

    pub async fn around(vendor: MockVendor, proxies: Proxies, change: impl FnOnce(&mut ProviderSettings, u16)) -> Self {
        let names = Arc::<Loopback>::default();
        let extra_roots = vendor.authority_pem().map(Into::into);
        let options =
            NetworkOptions { proxies, extra_roots, resolver: Some(names.clone()), ..NetworkOptions::default() };
        let mut settings = settings(&format!("{}/v1", vendor.url()));
        change(&mut settings, vendor.address().port());
        let provider = rogue().await.provider(settings, &Network::new(options).unwrap()).await.unwrap();
        Self { vendor, provider, names }
    }

    pub fn port(&self) -> u16 {
        self.vendor.address().port()
    }

    pub fn start(&self, trick: Value) -> EventStream {
        self.provider.generate(Request::prompt(trick.to_string()))
    }

    pub async fn answer(&self, trick: Value) -> Answer {
        self.start(trick).answer().await.unwrap()
    }

    /// Plays a trick that must end in one error, with this code and these words.
    pub async fn fails(&self, trick: Value, code: ErrorCode, words: &str) -> Error {
        let error = last_error(self.start(trick.clone())).await;
        assert!(error.code == code && error.message.contains(words), "{trick}: {error}");
        error
    }

    /// Plays a trick that must be denied with nothing sent.
    pub async fn denies(&self, trick: Value, words: &str) -> Error {
        let before = self.vendor.received().len();
        let error = self.fails(trick, ErrorCode::Denied, words).await;
        assert_eq!(self.vendor.received().len(), before, "{:?}", self.vendor.received());
        error
    }

    /// No slot is lost, and an honest call works.
    pub async fn still_works(&self) {
        assert_eq!(self.provider.calls_running(), 0);
        assert_eq!(self.provider.generate(Request::prompt("ping")).answer().await.unwrap().text(), "pong");
    }
}

pub async fn last_error(mut stream: EventStream) -> Error {
    soon(async {
        loop {
            match stream.next().await {
                Some(Event::Error(error)) => return error,
                Some(Event::Done(_)) | None => panic!("the call did not fail"),
                Some(_) => {}
            }
        }
    })
    .await
}

/// Reads until this text has arrived.
pub async fn until_text(stream: &mut EventStream, expected: &str) {
    loop {
        match soon(stream.next()).await {
            Some(Event::Text { text, .. }) if text == expected => return,
            Some(event) if !event.is_terminal() => {}
            other => panic!("{other:?} came before {expected:?}"),
        }
    }
}

/// Turns a hang into a failure. It goes by the real clock, so it also works where Tokio's is paused.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    let (ring, alarm) = tokio::sync::oneshot::channel();
    let (_disarm, disarmed) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || disarmed.recv_timeout(Duration::from_secs(120)).map_err(|_| ring.send(())));
    tokio::select! {
        value = work => value,
        Ok(()) = alarm => panic!("it hangs"),
    }
}

/// Waits for something that gives no signal.
pub async fn eventually(holds: impl Fn() -> bool) {
    soon(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}
