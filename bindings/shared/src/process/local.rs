//! Values that stay with the process that made them.
//!
//! A forked child has copies, but not the threads behind them, and it shares their sockets with its parent. So it
//! neither uses nor drops them.

use std::{iter, mem};

use once_cell::race::OnceBox;
use tolmach::ErrorCode;

use super::fork::generation;
use crate::{Failure, Result};

/// A value that only the process that made it can use.
pub struct Local<T> {
    owner: usize,
    /// Absent only while it is dropped.
    value: Option<T>,
}

impl<T> Local<T> {
    /// Ties a value to this process.
    pub fn new(value: T) -> Self {
        Self { owner: generation(), value: Some(value) }
    }

    /// The value, unless this is a forked child.
    pub fn get(&self) -> Result<&T> {
        self.value.as_ref().filter(|_| self.owner == generation()).ok_or_else(left_behind)
    }

    pub(crate) fn get_mut(&mut self) -> Result<&mut T> {
        self.value.as_mut().filter(|_| self.owner == generation()).ok_or_else(left_behind)
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if self.owner != generation() {
            mem::forget(self.value.take());
        }
    }
}

fn left_behind() -> Failure {
    let message = "this was made before the process forked, and stays with the parent; make it again in the child";
    Failure::new(ErrorCode::Unsupported, message)
}

/// A value of which each forked child makes its own. It has no lock that a fork could leave held.
pub struct PerProcess<T>(OnceBox<Entry<T>>);

struct Entry<T> {
    value: Local<T>,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        let mut link = self;
        loop {
            let entry = link.0.get_or_init(|| Box::new(Entry { value: Local::new(make()), child: Self::new() }));
            if let Ok(value) = entry.value.get() {
                return value;
            }
            link = &entry.child;
        }
    }

    /// The values of the processes that this one was forked from, as they were at the fork.
    pub fn of_ancestors(&self) -> impl Iterator<Item = &T> {
        let entries = iter::successors(self.0.get(), |entry| entry.child.0.get());
        entries.filter(|it| it.value.owner != generation()).filter_map(|it| it.value.value.as_ref())
    }
}
