//! A last word when LLVM or Clang crashes.

pub(super) const CRASH_SIGNALS: [i32; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP];

/// Gives the pieces of a message to its argument.
type Describe = fn(&mut dyn FnMut(&str));

/// Makes a fault or an abort inside LLVM or Clang print what `describe` writes, and exit with status 1.
///
/// `describe` runs in a signal handler, so it must not allocate or lock.
pub(crate) fn report_crashes(describe: Describe) {
    static DESCRIBE: std::sync::OnceLock<Describe> = std::sync::OnceLock::new();
    extern "C" fn on_signal(_: i32) {
        // SAFETY: `write` and `_exit` may be called from a signal handler.
        unsafe {
            DESCRIBE.get().inspect(|describe| {
                describe(&mut |text| _ = libc::write(2, text.as_ptr().cast(), text.len()))
            });
            libc::_exit(1);
        }
    }
    DESCRIBE.get_or_init(|| describe);
    for signal in CRASH_SIGNALS {
        // SAFETY: zero is a valid `sigaction`, and the handler has the plain signature.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
