//! Threads with stacks deep enough for any source, on which a panic becomes an error that names the work.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::thread::{self, Scope, ScopedJoinHandle};

use rustix::process::{Resource, getrlimit};

use crate::diagnostics::{Diagnostic, Error, Result};
use crate::frontend::STACK_SIZE;
use crate::llvm;

thread_local! {
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
    /// Never freed by a signal handler that takes it.
    static ACTIVITY: Cell<ManuallyDrop<String>> = const { Cell::new(ManuallyDrop::new(String::new())) };
}

const PLEASE_REPORT: &str = "this is a bug in ompcc; please report it with the source and flags";

/// Changes the whole process, for a program that is only a compiler: a panic becomes an error that says what
/// was being compiled, and a crash inside LLVM says the same and exits with status 1.
///
/// With `RUST_BACKTRACE` set, panics are also printed as usual.
pub fn report_internal_errors() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANIC_PLACE.set(panic.location().map(ToString::to_string));
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
            usual(panic);
        }
    }));
    llvm::report_crashes(|write| {
        write("ompcc: error: internal error while ");
        write(&ACTIVITY.try_with(Cell::take).unwrap_or_default());
        write(": the compiler crashed or ran out of memory\nompcc: note: ");
        write(PLEASE_REPORT);
        write("\n");
    });
}

/// Runs `work` here. `activity` completes "internal error while ...".
pub(super) fn catching<T>(activity: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = ACTIVITY.replace(ManuallyDrop::new(activity.to_owned()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    drop(ManuallyDrop::into_inner(ACTIVITY.replace(outer)));
    outcome.unwrap_or_else(|payload| {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let reason = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        let place = PANIC_PLACE.take().map(|place| format!(" (at {place})")).unwrap_or_default();
        Err(Diagnostic::error(None, format!("internal error while {activity}: {reason}{place}"))
            .with_note(None, PLEASE_REPORT)
            .into())
    })
}

/// A stack takes no memory until it is used, but it does count against a limit on address space.
fn deep_thread() -> thread::Builder {
    let spare = getrlimit(Resource::As).current.and_then(|limit| {
        let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').next()?.parse().ok()?;
        Some(limit.saturating_sub(pages * 4096) as usize)
    });
    thread::Builder::new()
        .stack_size(spare.map_or(STACK_SIZE, |spare| (spare / 8).clamp(1 << 20, STACK_SIZE)))
}

/// Work on another thread.
pub(super) struct Task<'scope, T>(std::io::Result<ScopedJoinHandle<'scope, Result<T>>>);

impl<'scope, T: Send + 'scope> Task<'scope, T> {
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        activity: String,
        work: impl FnOnce() -> Result<T> + Send + 'scope,
    ) -> Self {
        Self(deep_thread().spawn_scoped(scope, move || catching(&activity, work)))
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
        let start = |_| deep_thread().spawn_scoped(scope, drain).ok();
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

#[test]
fn a_panic_is_an_error_that_names_the_work() {
    let error = catching::<()>("compiling a.c", || panic!("index {}", 3)).unwrap_err();
    assert!(error.to_string().starts_with("ompcc: error: internal error while compiling a.c: index 3"));
}
