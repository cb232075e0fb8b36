//! Threads with stacks deep enough for any source, on which a panic becomes an error that names the work.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::thread::{self, Scope, ScopedJoinHandle};

use crate::diagnostics::{Diagnostic, Error, Result};
use crate::frontend::STACK_SIZE;

thread_local! {
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Replaces the process's panic hook with one that prints nothing, and lets the driver's error say where
/// the panic was. With `RUST_BACKTRACE` set, the usual text is printed too.
pub fn record_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANIC_PLACE.set(panic.location().map(ToString::to_string));
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            usual(panic);
        }
    }));
}

/// Runs `work` here. `activity` completes "internal error while ...".
pub(super) fn catching<T>(activity: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let reason = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        let place = PANIC_PLACE.take().map(|place| format!(" (at {place})")).unwrap_or_default();
        Err(Diagnostic::error(None, format!("internal error while {activity}: {reason}"))
            .with_note(
                None,
                format!("this is a bug in ompcc{place}; please report it with the source and flags"),
            )
            .into())
    })
}

/// Work on another thread.
pub(super) struct Task<'scope, T>(std::io::Result<ScopedJoinHandle<'scope, Result<T>>>);

impl<'scope, T: Send + 'scope> Task<'scope, T> {
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        activity: String,
        work: impl FnOnce() -> Result<T> + Send + 'scope,
    ) -> Self {
        Self(
            thread::Builder::new()
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, move || catching(&activity, work)),
        )
    }

    pub fn has_started(&self) -> bool {
        self.0.is_ok()
    }

    pub fn finish(self) -> Result<T> {
        let thread = self.0.map_err(|error| Error::message(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}

/// Maps `items` on all cores, and keeps their order.
pub(super) fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let helpers = match items.len() {
        0 | 1 => 0,
        count => count.min(thread::available_parallelism().map_or(1, usize::from)) - 1,
    };
    let queue = Mutex::new(items.into_iter().enumerate());
    let drain = || -> Vec<_> {
        std::iter::from_fn(|| queue.lock().ok()?.next()).map(|(index, item)| (index, work(item))).collect()
    };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (0..helpers).filter_map(start).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
