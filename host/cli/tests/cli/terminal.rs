use std::{
    fs::File,
    io::{Read, Write},
    process::{Child, Command},
    thread,
    time::Duration,
};

use rustix::{
    fs::{Mode, OFlags},
    pty::{self, OpenptFlags},
    termios::{self, LocalModes},
};
use serde_json::json;
use tolmach_mock::{Reply, openai};

use crate::{Desk, interrupt};

/// The program on a terminal of its own.
pub struct Terminal {
    screen: File,
    pub child: Child,
}

impl Terminal {
    pub fn open(mut command: Command) -> Self {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let end = || rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
        let child = command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        Self { screen: screen.into(), child }
    }

    /// What is shown, up to and including this text.
    pub fn until(&mut self, text: &str) -> String {
        let mut shown = Vec::new();
        let mut byte = [0];
        while !shown.ends_with(text.as_bytes()) {
            let read = self.screen.read_exact(&mut byte);
            assert!(read.is_ok(), "no {text:?} in {:?}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        String::from_utf8_lossy(&shown).into()
    }

    pub fn answer_prompt(&mut self, keys: &str) {
        self.until("> ");
        self.press(keys);
    }

    /// Waits until the echo is off, since the program discards what is typed before that.
    pub fn type_password(&mut self, password: &str) {
        while termios::tcgetattr(&self.screen).unwrap().local_modes.contains(LocalModes::ECHO) {
            assert_eq!(self.child.try_wait().unwrap(), None, "it ended without reading a password");
            thread::sleep(Duration::from_millis(10));
        }
        self.press(&format!("{password}\n"));
    }

    pub fn press(&mut self, keys: &str) {
        self.screen.write_all(keys.as_bytes()).unwrap();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

#[test]
fn neither_an_answer_nor_an_error_can_drive_the_terminal() {
    let desk = Desk::new(|_| {
        let reply = Reply::sse().data(openai::delta(json!({"reasoning_content": "\x1b]0;title\x07"})));
        reply
            .data(openai::text("\x1b]52;c;x\x07\u{9b}2J"))
            .data(json!({"error": {"message": "\x1b]0;title\x07 the end"}}))
    });
    let shown = Terminal::open(desk.command(&["chat", "?"])).until("the end");
    assert!(shown.contains("\\u001b]52;c;x\\u0007\\u009b2J"), "{shown:?}");
    assert!(!shown.contains("\x1b]") && !shown.contains(['\x07', '\u{9b}']), "{shown:?}");
}

#[test]
fn binary_output_never_goes_to_a_terminal() {
    let desk = Desk::offline();
    for arguments in [&["speak", "Hello"][..], &["image", "A cat", "-o", "/dev/stdout"]] {
        Terminal::open(desk.command(arguments)).until("not for a terminal");
    }
    assert!(desk.vendor.received().is_empty());
}

#[test]
fn long_work_shows_progress_and_ctrl_c_leaves_no_file() {
    let desk = Desk::new(|_| Reply::status(200).header("content-type", "audio/wav").chunk(vec![0; 2048]).stall());
    let mut terminal = Terminal::open(desk.command(&["speak", "Hello", "-o", "out.wav"]));
    terminal.until("2.00 KiB");
    interrupt(&terminal.child);
    assert_eq!(terminal.child.wait().unwrap().code(), Some(130));
    assert!(desk.files().is_empty());
}
