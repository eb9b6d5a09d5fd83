//! A real Valkey on loopback, for one test. `VALKEY` names the program, and `make test-replicas` installs it.

mod link;

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    os::unix::net::UnixStream,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

pub use link::{Fault, Link};
use tempfile::TempDir;

use crate::tls;

/// What every [`Valkey`] asks for. In a URL it is percent-encoded.
pub const PASSWORD: &str = "canary/9fK2@xQ";

/// It saves nothing unless it is told to. Dropping it kills it.
pub struct Valkey {
    folder: TempDir,
    has_tls: bool,
    process: Option<Child>,
    /// It has another port after each start, and none in between. Links follow it.
    port: Arc<Mutex<Option<u16>>>,
}

impl Valkey {
    /// Serves plain TCP.
    pub fn start() -> Self {
        Self::new(false)
    }

    /// Serves TLS, with a certificate from [`authority_file`](Self::authority_file).
    pub fn start_tls() -> Self {
        Self::new(true)
    }

    fn new(has_tls: bool) -> Self {
        let folder = TempDir::new().expect("a folder");
        let mut valkey = Self { folder, has_tls, process: None, port: Arc::default() };
        let (certificate, key, authority) = tls::issue(&["127.0.0.1"]).expect("a certificate");
        for (name, pem) in [("cert.pem", certificate.pem()), ("key.pem", key.serialize_pem()), ("ca.pem", authority)] {
            fs::write(valkey.folder.path().join(name), pem).expect("a file");
        }
        valkey.restart();
        valkey
    }

    /// The certificate to trust, as PEM.
    pub fn authority_file(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    /// A way to it that keeps its address through restarts, and that can fail alone.
    pub fn link(&self) -> Link {
        Link::start(if self.has_tls { "rediss" } else { "redis" }, self.port.clone())
    }

    /// Runs a command, and gives the first line of its reply.
    pub fn command(&self, line: &str) -> String {
        self.try_command(line).expect("Valkey is running")
    }

    /// Ends it as `kill -9` does.
    pub fn kill(&mut self) {
        *self.port.lock().expect("no panic") = None;
        if let Some(mut process) = self.process.take() {
            process.kill().ok();
            process.wait().ok();
        }
    }

    /// Kills it, and starts it from its last `SAVE`, or empty if there was none.
    pub fn restart(&mut self) {
        // Another process may take the port before Valkey does.
        for _ in 0..10 {
            self.kill();
            let port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port").port();
            self.process = Some(self.spawn(port));
            while self.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
                if self.try_command("PING").as_deref() == Some("+PONG") {
                    *self.port.lock().expect("no panic") = Some(port);
                    return;
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        panic!("Valkey won't start: {:?}", fs::read_to_string(self.folder.path().join("log")));
    }

    fn spawn(&self, port: u16) -> Child {
        let mut command = Command::new(env::var_os("VALKEY").expect("VALKEY names the program"));
        command.current_dir(self.folder.path()).stdout(Stdio::null());
        command.args(["--bind", "127.0.0.1", "--unixsocket", "socket", "--logfile", "log", "--save", ""]);
        command.args(["--requirepass", PASSWORD]);
        if self.has_tls {
            command.args(["--port", "0", "--tls-port", &port.to_string(), "--tls-auth-clients", "no"]);
            command.args(["--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem"]);
        } else {
            command.args(["--port", &port.to_string()]);
        }
        command.spawn().expect("Valkey's program")
    }

    fn try_command(&self, line: &str) -> Option<String> {
        let mut socket = UnixStream::connect(self.folder.path().join("socket")).ok()?;
        write!(socket, "AUTH {PASSWORD}\r\n{line}\r\n").ok()?;
        BufReader::new(socket).lines().nth(1)?.ok()
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.kill();
    }
}
