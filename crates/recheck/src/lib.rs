//! Regenerates the FileCheck assertions in LLVM tests, as LLVM's `update_*_test_checks.py` would.
//!
//! ```no_run
//! let recheck = recheck::Regenerator::builder().llvm_bin("build/bin").build()?;
//! let outcome = recheck.regenerate("test/CodeGen/RISCV/add.ll")?;
//! if outcome.is_stale() {
//!     print!("{}", outcome.diff());
//!     outcome.write()?;
//! }
//! # Ok::<(), recheck::Error>(())
//! ```
//!
//! An [`Outcome`] that is stale holds a text that loses nothing of the old one, and that the real FileCheck
//! accepts. Only [`Outcome::write`] changes a test, and nothing here prints or exits.

// Each module uses only those above it.

mod git;

mod conflict;

mod error;

mod files;

mod skip;

mod outcome;

mod settings;

mod project;

mod workbench;

mod revision;

mod regenerate;

mod walk;

mod regenerator;

pub mod review;

pub mod select;

pub use conflict::ConflictError;
pub use error::{Error, ErrorKind, Position};
pub use files::diff::Diff;
pub use git::GitError;
pub use outcome::{Outcome, Warning};
pub use regenerator::{Builder, Regenerator, assert_up_to_date};
pub use skip::SkipReason;

#[doc(no_inline)]
pub use recheck_checks::{
    self as checks, Choice, Declaration, Generator, Options, PrefixGoal, Release, Target,
};
#[doc(no_inline)]
pub use recheck_run::{self as run, Cancel, Runner};

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
