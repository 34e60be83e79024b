//! What the other crates of recheck share. It is no API for other programs, and changes freely.
//!
//! [`scan`] reads bytes, [`shell`] cuts a RUN line into words, and [`python`] reads Python's regular
//! expressions. [`tool`] has one row for each program that a RUN line is likely to call.

pub mod python;
pub mod scan;
pub mod shell;
pub mod tool;
pub mod wording;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[doc(hidden)]
pub use {lazy_static, regex};

/// Bytes that are cheap to share.
pub type Bytes = Arc<Vec<u8>>;

/// A regular expression over bytes, compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($pattern:expr) => {{
        use $crate::regex::bytes::{Regex, RegexBuilder};
        $crate::lazy_static::lazy_static! {
            static ref REGEX: Regex =
                RegexBuilder::new($pattern).unicode(false).build().expect("the pattern is valid");
        }
        &*REGEX
    }};
}

/// Locks a mutex whose data stays valid even if a holder panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
