//! Turns a signal into a cancellation, so that tools are killed and temporary files removed, and then dies of it.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// How long the work may take to stop, if there is nobody to press Ctrl-C again.
const GRACE: Duration = Duration::from_millis(800);

pub(crate) fn until_signalled<T>(
    is_cancelled: Arc<AtomicBool>,
    work: impl FnOnce() -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let received = Arc::new(AtomicUsize::new(0));
    let mut fatal = vec![SIGINT, SIGTERM, SIGHUP];
    fatal.retain(|&signal| !is_ignored(signal));
    for &signal in &fatal {
        // Handlers run in this order, so only a second signal ends the program at once.
        flag::register_conditional_default(signal, Arc::clone(&is_cancelled))?;
        flag::register_usize(signal, Arc::clone(&received), signal.try_into()?)?;
        flag::register(signal, Arc::clone(&is_cancelled))?;
    }
    let mut unattended = Signals::new(fatal.iter().filter(|&&signal| signal != SIGINT))?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = unattended.forever().next() {
            std::thread::sleep(GRACE);
            let _ = emulate_default_handler(signal);
        }
    })?;
    // A write past the limit on file size then fails as one to a full disk does.
    flag::register(SIGXFSZ, Arc::default())?;

    let result = work();
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        emulate_default_handler(signal.try_into()?)?;
    }
    result
}

/// While SIGCHLD is ignored, the system discards the status of each program that is run.
pub(crate) fn keep_exit_statuses() -> std::io::Result<()> {
    if is_ignored(SIGCHLD) {
        flag::register(SIGCHLD, Arc::default())?;
    }
    Ok(())
}

/// Whether the parent asked for `signal` to be ignored, as `nohup` does.
#[expect(
    unsafe_code,
    reason = "there is no safe way to read a signal's disposition"
)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: `sigaction` is plain data, for which zeros are valid, and a null new action changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
