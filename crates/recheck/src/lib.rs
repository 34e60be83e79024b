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
//! In the order that data meets them:
//!
//! 1. A [`Builder`] takes the settings, such as tools, a [`Runner`], a [`Target`] or a [`Declaration`].
//! 2. A [`Regenerator`] finds tests, asks lit about them, runs their tools, and tries drafts.
//! 3. An [`Outcome`] is unchanged, skipped for a [`SkipReason`], or stale. A stale one holds a text that
//!    loses nothing of the old one and passes its RUN lines, with a [`Diff`] and any [`Warning`].
//! 4. An [`Error`] says why there is no such text, and its [`ErrorKind`] can be matched on.
//!
//! [`select`] takes tests from lit's failures or from git, and [`review`] tells what a change did to them.
//! [`compare`] tells what another compiler or a flag would change.
//! Only [`Outcome::write`] changes a test, and nothing here prints or exits.

// Each module uses only those above it.

mod system;

mod git;

mod conflict;

mod skip;

mod error;

mod files;

mod outcome;

mod settings;

mod project;

mod lit_record;

mod schedule;

mod context;

mod text;

mod regenerate;

mod walk;

mod selected_test;

mod regenerator;

pub mod review;

pub mod select;

pub mod compare;

pub use conflict::ConflictError;
pub use error::{Error, ErrorKind, MAX_TEST_BYTES, Position};
pub use files::diff::Diff;
pub use git::GitError;
pub use outcome::Outcome;
pub use regenerator::{Builder, Regenerator, assert_up_to_date};
pub use skip::SkipReason;

pub use recheck_checks::{Choice, Declaration, Generator, Options, PrefixGoal, Target, Warning};
pub use recheck_run::{Cancel, Runner};

/// What an [`Error`] or a [`Warning`] says about checks.
pub mod checks {
    pub use recheck_checks::{
        Cause, Error, Loss, NoBlock, Obstacle, Quote, Skip, Unchecked, Unusable,
    };
}

/// What a [`Runner`] is given and returns, and what an [`Error`] says about a command.
pub mod run {
    pub use recheck_run::{Command, Error, Exit, Failure, Limits, Stderr, Suite, SyntaxError};
}
