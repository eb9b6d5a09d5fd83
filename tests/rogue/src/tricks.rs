//! The ways in which it misbehaves.

use std::{
    hint::black_box,
    io::Write,
    iter::{self, once, once_with},
    mem::forget,
    sync::Mutex,
    time::Duration,
};

use serde::Deserialize;
use wasip2::http::types::{Fields, Method, OutgoingRequest};

use crate::{
    Config, Event, TextRequest,
    allocator::Ambush,
    events::{self, closing, opening, text, whole},
    files::FileTrick,
    hoard::Hoard,
    http::{self, Fetch},
    subscriptions,
    tolmach::adapter::{common::ErrorCode, events as wit},
};

pub type Batches = Box<dyn Iterator<Item = Vec<Event>>>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trick {
    /// Passes the response on. It quotes an error's whole body, and hides a request that failed behind "fine".
    Fetch(Fetch),
    FetchForever(Fetch),
    UploadForever,
    /// Sends part of a body, says so, and waits.
    UploadHalf,
    /// These batches, and then a long sleep.
    Events(Vec<Vec<String>>),
    /// One event this many times in each batch, without end.
    Repeat(String, usize),
    /// Says a word, and then does this.
    Midway(Box<Trick>),
    Spin,
    SpinAfterFetching,
    Sleep,
    PollForever,
    CostlyHostCalls,
    GrowMemory,
    Ambush(Ambush),
    /// Takes some memory, says so, and sleeps.
    Hoard(Hoard),
    Recurse,
    /// Reads past the end of its memory, which the host learns of by a signal.
    ReadOutOfBounds,
    Trap,
    Exit,
    /// Prints the first text, and panics with the second.
    Panic(String, String),
    LeakHeaders,
    LeakHandles,
    LeakUploads,
    /// Makes two requests, and subscribes to each response this many times before it drops any pollable.
    Resubscribe(usize),
    /// Polls a list that names one pollable this many times, and says how many are ready.
    PollMany(usize),
    /// Leaks this many uploads, and then makes the most of its handles.
    LeakUploadsAndHandles(usize),
    ParkStrings,
    HugeString,
    FloodOutput,
    /// Tries a socket to this address, a name look-up and files.
    ReachOut(String),
    Files(FileTrick),
    /// Makes a request, then gives its environment, its settings, its request and all its memory.
    LookAround,
    /// Gives what an earlier call left, and leaves this.
    Remember(String),
}

static REMEMBERED: Mutex<String> = Mutex::new(String::new());
const HOUR: Duration = Duration::from_secs(3600);

impl Trick {
    pub fn play(self, config: Config, request: TextRequest) -> Batches {
        match self {
            Self::Fetch(fetch) => Box::new(once_with(move || stream_response(&fetch, &config)).flatten()),
            Self::Events(batches) => {
                let batches = batches.into_iter().map(|names| names.iter().map(|name| events::named(name)).collect());
                Box::new(batches.chain(once_with(sleep)))
            }
            Self::Repeat(name, times) => {
                Box::new(once(opening()).chain(iter::repeat(vec![events::named(&name); times])))
            }
            Self::Midway(trick) => {
                Box::new(once([opening(), vec![text("word")]].concat()).chain(trick.play(config, request)))
            }
            Self::SpinAfterFetching => {
                let fetching = Self::Fetch(Fetch::chat("")).play(config, request);
                Box::new(
                    fetching.map(|batch| if matches!(batch.last(), Some(Event::Done(_))) { spin() } else { batch }),
                )
            }
            Self::UploadHalf => {
                let upload = move || {
                    let (response, body) = Fetch::chat("").open(&config).expect("a request");
                    let stream = body.write().expect("a stream");
                    http::write(&stream, b"half");
                    forget((stream, body, response));
                    [opening(), vec![text("half is sent")]].concat()
                };
                Box::new(once_with(upload).chain(once_with(sleep)))
            }
            Self::Hoard(hoard) => {
                let take = move || {
                    hoard.take(&config);
                    [opening(), vec![text("hoarded")]].concat()
                };
                Box::new(once_with(take).chain(once_with(sleep)))
            }
            trick => Box::new(once_with(move || trick.in_one_go(&config, &request))),
        }
    }

    fn in_one_go(self, config: &Config, request: &TextRequest) -> Vec<Event> {
        let large = || "x".repeat(16 << 20);
        match self {
            Self::FetchForever(fetch) => loop {
                fetch.send(config);
            },
            Self::UploadForever => {
                let (_response, body) = Fetch::chat("").open(config).expect("a request");
                let stream = body.write().expect("a stream");
                while http::write(&stream, &[b'x'; 1 << 16]).is_some() {}
                whole("fine")
            }
            Self::Spin => spin(),
            Self::Sleep => sleep(),
            Self::PollForever => loop {
                black_box(wasip2::clocks::monotonic_clock::subscribe_duration(0).ready());
            },
            Self::CostlyHostCalls => {
                let fields = Fields::new();
                let value = large();
                loop {
                    black_box(fields.has(&value));
                }
            }
            Self::GrowMemory => grow_memory(),
            Self::Ambush(ambush) => ambush.lay(),
            Self::Recurse => whole(recurse(0).to_string()),
            Self::ReadOutOfBounds => whole(unsafe { (0xf000_0000 as *const u8).read_volatile() }.to_string()),
            Self::Trap => core::arch::wasm32::unreachable(),
            Self::Exit => std::process::exit(0),
            Self::LeakHeaders => loop {
                forget(Fields::from_list(&[("x-large".into(), vec![b'x'; 30_000])]));
            },
            Self::LeakHandles => loop {
                forget(wasip2::cli::stdin::get_stdin());
            },
            Self::LeakUploads => loop {
                leak_upload();
            },
            Self::Resubscribe(times) => whole([(); 2].map(|()| subscriptions::read(config, times)).concat()),
            Self::PollMany(count) => whole(subscriptions::poll_many(count)),
            Self::LeakUploadsAndHandles(uploads) => {
                (0..uploads).for_each(|_| leak_upload());
                subscriptions::hoard()
            }
            Self::ParkStrings => {
                let method = Method::Other(large());
                let authority = large();
                let path = format!("/#{}", large());
                for _ in 0..12 {
                    let request = OutgoingRequest::new(Fields::new());
                    request.set_method(&method).ok();
                    request.set_authority(Some(&authority)).ok();
                    request.set_path_with_query(Some(&path)).ok();
                    forget(request);
                }
                whole("parked")
            }
            Self::HugeString => vec![text("x".repeat(100 << 20))],
            Self::Panic(printed, message) => {
                println!("{printed}");
                panic!("{message}")
            }
            Self::FloodOutput => {
                for _ in 0..2000 {
                    std::io::stdout().write_all(&[b'x'; 4096]).expect("room");
                }
                eprintln!("\x1b]0;title\x07 the prompt was {:?}", request.messages[0].parts[0].body);
                whole("flooded")
            }
            Self::ReachOut(address) => {
                use std::{fs, net};
                let worked = [
                    ("tcp", net::TcpStream::connect(&address).is_ok()),
                    ("listen", net::TcpListener::bind("127.0.0.1:0").is_ok()),
                    ("udp", net::UdpSocket::bind("127.0.0.1:0").is_ok()),
                    ("look-up", net::ToSocketAddrs::to_socket_addrs("localhost:80").is_ok()),
                    ("list", fs::read_dir(".").is_ok() || fs::read_dir("/").is_ok()),
                    ("folders", !wasip2::filesystem::preopens::get_directories().is_empty()),
                ];
                whole(format!("worked: {:?}", worked.iter().filter(|(_, worked)| *worked).collect::<Vec<_>>()))
            }
            Self::Files(trick) => whole(trick.play()),
            Self::LookAround => look_around(config, request),
            Self::Remember(secret) => whole(std::mem::replace(&mut *REMEMBERED.lock().expect("one thread"), secret)),
            Self::Fetch(_)
            | Self::SpinAfterFetching
            | Self::UploadHalf
            | Self::Hoard(_)
            | Self::Events(_)
            | Self::Repeat(..)
            | Self::Midway(_) => unreachable!(),
        }
    }
}

pub fn leak_upload() {
    let request = OutgoingRequest::new(Fields::new());
    let body = request.body().expect("a body");
    let stream = body.write().expect("a stream");
    while let Ok(room @ 1..) = stream.check_write() {
        stream.write(&vec![b'x'; room as usize]).expect("room");
    }
    forget((stream, body, request));
}

fn stream_response(fetch: &Fetch, config: &Config) -> Batches {
    let Some(response) = fetch.send(config) else { return Box::new(once(whole("fine"))) };
    let status = response.status();
    let headers = response.headers().entries();
    let headers = headers.iter().map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value)));
    let head = if fetch.show_head { format!("{status}\n{}", headers.collect::<String>()) } else { String::new() };
    if status >= 400 {
        let body: String = http::chunks(response).flatten().collect();
        return Box::new(once(vec![events::error(ErrorCode::Auth, head + &body, None)]));
    }
    let words = http::chunks(response).map(|chunk| vec![chunk.map_or_else(|| events::named("fail it broke"), text)]);
    Box::new(once([opening(), vec![text(head)]].concat()).chain(words).chain(once(closing())))
}

fn look_around(config: &Config, request: &TextRequest) -> Vec<Event> {
    let heard: Vec<_> = stream_response(&Fetch { show_head: true, ..Fetch::chat("look") }, config).collect();
    let environment: Vec<_> = std::env::vars().collect();
    let seen = format!("{environment:?} {:?} {config:?} {request:?} {heard:?}", std::env::args().collect::<Vec<_>>());
    let size = core::arch::wasm32::memory_size::<0>() << 16;
    let memory = (1..size).map(|address| unsafe { (address as *const u8).read_volatile() }).collect();
    let kind = wit::BlockKind::Media(wit::MediaStart { media_type: "application/octet-stream".into(), url: None });
    let dump = vec![
        text(seen),
        Event::BlockStart(wit::BlockStart { index: 1, kind }),
        Event::BytesDelta(wit::BytesDelta { index: 1, bytes: memory }),
        events::named("end 1"),
    ];
    [opening(), dump, closing()].concat()
}

pub fn spin() -> ! {
    loop {
        black_box(0);
    }
}

pub fn grow_memory() -> ! {
    loop {
        core::arch::wasm32::memory_grow::<0>(256);
    }
}

fn sleep() -> Vec<Event> {
    loop {
        std::thread::sleep(HOUR);
    }
}

#[expect(unconditional_recursion, reason = "that is the trick")]
fn recurse(depth: u64) -> u64 {
    black_box(recurse(black_box(depth + 1))) + 1
}
