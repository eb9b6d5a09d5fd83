//! Timers that the embedder's executor keeps.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

thread_local! {
    static ENTERED: RefCell<Option<Timers>> = const { RefCell::new(None) };
}

/// The timers of one task. Each has its own, since on some runtimes a timer ends with the request that set it.
#[derive(Clone, Debug, Default)]
pub struct Timers(Arc<Mutex<Table>>);

#[derive(Debug, Default)]
struct Table {
    waiting: BTreeMap<Key, Waker>,
    added: u64,
}

/// A deadline, and a number to tell equal ones apart.
type Key = (Instant, u64);

impl Timers {
    /// Polls a task. What it waits for in here is added to these timers.
    pub fn enter<R>(&self, poll: impl FnOnce() -> R) -> R {
        let outer = ENTERED.replace(Some(self.clone()));
        let result = poll();
        ENTERED.set(outer);
        result
    }

    /// Wakes those that are due, and says when the next one is.
    pub fn fire(&self) -> Option<Instant> {
        let now = Instant::now();
        loop {
            let mut table = self.lock();
            let first = table.waiting.first_entry()?;
            let (deadline, _) = *first.key();
            if deadline > now {
                return Some(deadline);
            }
            let waker = first.remove();
            // A waker may poll its task at once.
            drop(table);
            waker.wake();
        }
    }

    fn add(&self, deadline: Instant, waker: &Waker) -> Key {
        let mut table = self.lock();
        table.added += 1;
        let key = (deadline, table.added);
        table.waiting.insert(key, waker.clone());
        key
    }

    fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends at its deadline. Until then it panics if it is polled outside [`Timers::enter`], where nothing would wake it.
#[derive(Debug)]
#[must_use = "it does nothing unless it is awaited"]
pub struct Sleep {
    deadline: Instant,
    added: Option<(Timers, Key)>,
}

/// Waits for so long.
pub fn sleep(duration: Duration) -> Sleep {
    sleep_until(Instant::now() + duration)
}

/// Waits until then.
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep { deadline, added: None }
}

impl Sleep {
    /// Gives it another deadline. It must then be polled again.
    pub fn reset(mut self: Pin<&mut Self>, deadline: Instant) {
        self.set(sleep_until(deadline));
    }

    fn cancel(&mut self) {
        if let Some((timers, key)) = self.added.take() {
            timers.lock().waiting.remove(&key);
        }
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        self.cancel();
        if Instant::now() >= self.deadline {
            return Poll::Ready(());
        }
        let timers = ENTERED.with_borrow(Clone::clone).expect("tasks are polled inside `Timers::enter`");
        let key = timers.add(self.deadline, context.waker());
        self.added = Some((timers, key));
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        self.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::{
        sync::atomic::{AtomicU32, Ordering::SeqCst},
        task::Wake,
    };

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[derive(Default)]
    struct Wakes(AtomicU32);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    fn has_ended(timers: &Timers, sleep: &mut Sleep) -> bool {
        timers.enter(|| Pin::new(sleep).poll(&mut Context::from_waker(Waker::noop())).is_ready())
    }

    #[test]
    fn a_task_is_told_of_the_first_of_its_own_timers_that_is_still_awaited() {
        let [own, other] = [Timers::default(), Timers::default()];
        let mut late = sleep(2 * HOUR);
        let mut early = sleep(HOUR);
        assert!(!has_ended(&own, &mut late) && !has_ended(&own, &mut early));
        assert_eq!((own.fire(), other.fire()), (Some(early.deadline), None));
        drop(early);
        assert_eq!(own.fire(), Some(late.deadline));
        Pin::new(&mut late).reset(Instant::now());
        assert!(has_ended(&own, &mut late));
        assert_eq!(own.fire(), None);
    }

    #[test]
    fn only_timers_that_are_due_wake_their_task() {
        let wakes = Arc::new(Wakes::default());
        let waker = Waker::from(wakes.clone());
        let timers = Timers::default();
        let later = Instant::now() + HOUR;
        timers.add(later, &waker);
        timers.add(Instant::now(), &waker);
        assert_eq!(timers.fire(), Some(later));
        assert_eq!(wakes.0.load(SeqCst), 1);
    }
}
