//! Keeps the sandbox's traps its own, whatever handlers the program installs.
//!
//! An adapter's trap arrives as a signal. wasmtime installs its handlers once, so one that comes later, as Python's
//! `faulthandler` may, would take a trap for a crash. Removing an earlier one removes wasmtime's too. So whenever work
//! starts or one of the host's threads wakes, [`dispatch`] is put in front of whatever is found.

#![expect(unsafe_code, reason = "signal handlers have no safe interface")]

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    mem, ptr,
    sync::{
        OnceLock,
        atomic::{AtomicPtr, Ordering},
    },
};

use libc::{SA_NODEFER, SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, sigaction, siginfo_t};
use tolmach::sandbox::{Sandbox, SandboxOptions};

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The signals that wasmtime has taken on this system.
static TRAPS: OnceLock<Vec<Trap>> = OnceLock::new();

struct Trap {
    signal: c_int,
    sandbox: sigaction,
    /// What the program installed last. It is leaked, since a handler may be reading it.
    displaced: AtomicPtr<sigaction>,
}

thread_local! {
    static RUNS_ADAPTERS: Cell<bool> = const { Cell::new(false) };
    static IS_FORWARDING: Cell<bool> = const { Cell::new(false) };
}

/// Has wasmtime install its handlers now, to see which they are.
pub fn note_sandbox_handlers() {
    TRAPS.get_or_init(|| {
        let before = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE].map(|signal| (signal, current(signal)));
        // A sandbox that can't start fails again for the host, which tells why.
        drop(Sandbox::new(SandboxOptions::default()));
        let taken = before.into_iter().filter(|(signal, old)| current(*signal).sa_sigaction != old.sa_sigaction);
        taken.map(|(signal, _)| Trap { signal, sandbox: current(signal), displaced: AtomicPtr::default() }).collect()
    });
}

/// Sees to it that a trap on this thread reaches the sandbox.
pub fn claim_thread() {
    RUNS_ADAPTERS.set(true);
    reclaim();
}

/// Takes back each signal for which the program has installed a handler since.
pub fn reclaim() {
    let ours = dispatch as Handler as usize;
    for trap in TRAPS.get().into_iter().flatten() {
        let found = current(trap.signal);
        if found.sa_sigaction != trap.sandbox.sa_sigaction && found.sa_sigaction != ours {
            trap.displaced.store(Box::into_raw(Box::new(found)), Ordering::Release);
            let sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
            install(trap.signal, &sigaction { sa_sigaction: ours, sa_flags, ..trap.sandbox });
        }
    }
}

/// The host's threads are the sandbox's business, and all others the program's.
extern "C" fn dispatch(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(trap) = TRAPS.get().into_iter().flatten().find(|trap| trap.signal == signal) else { return };
    // The program's handler may pass the signal on to the one that it found, which can be this one.
    if RUNS_ADAPTERS.get() || IS_FORWARDING.get() {
        return deliver(&trap.sandbox, signal, info, context);
    }
    // SAFETY: it is null, or else points to a value that is never changed or freed.
    let displaced = unsafe { trap.displaced.load(Ordering::Acquire).as_ref() }.unwrap_or(&trap.sandbox);
    IS_FORWARDING.set(true);
    deliver(displaced, signal, info, context);
    IS_FORWARDING.set(false);
}

/// Does what the system would have done with this action.
fn deliver(action: &sigaction, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    match action.sa_sigaction {
        SIG_DFL | SIG_IGN => {
            install(signal, action);
            // SAFETY: a handler may call `raise`.
            unsafe { libc::raise(signal) };
        }
        handler if action.sa_flags & SA_SIGINFO != 0 => {
            // SAFETY: the system reported this address as a handler, and the flag gives its type.
            let handler = unsafe { mem::transmute::<usize, Handler>(handler) };
            handler(signal, info, context);
        }
        handler => {
            // SAFETY: as above.
            let handler = unsafe { mem::transmute::<usize, extern "C" fn(c_int)>(handler) };
            handler(signal);
        }
    }
}

fn current(signal: c_int) -> sigaction {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only writes the old one.
    unsafe {
        let mut action = mem::zeroed();
        sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn install(signal: c_int, action: &sigaction) {
    // SAFETY: the action is `dispatch`, the default, or ignoring the signal.
    unsafe { sigaction(signal, action, ptr::null_mut()) };
}
