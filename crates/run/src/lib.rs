//! Reads the RUN lines of a lit test and runs them. It knows nothing of check lines.
//!
//! [`Script::parse`] turns a test's text into [`Step`]s, as lit's internal shell would. A [`Session`]
//! runs them one process at a time, each through its [`Tool`]'s [`Runner`], and skips any process whose
//! result it already has, in memory or in the [`Cache`].

mod cache;
mod error;
mod executable;
mod features;
mod lit;
mod pipeline;
mod runner;
mod session;
mod test_file;
mod tools;

pub use cache::{Cache, Key};
pub use error::{Error, Failure};
pub use features::Features;
pub use lit::{
    Expect, Feature, Part, RunLine, Script, Sink, Stage, Step, Substitutions, SyntaxError, Word,
};
pub use runner::{Cancel, Command, Exit, Limits, Runner, Stderr};
pub use session::{Bytes, Context, Output, Session};
pub use test_file::{Stamp, TestFile};
pub use tools::{Starts, Tool, ToolOverride, Toolbox};

/// A regular expression over bytes, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        lazy_static::lazy_static! {
            static ref REGEX: ::regex::bytes::Regex =
                ::regex::bytes::RegexBuilder::new($pattern).unicode(false).build().expect("the pattern is valid");
        }
        &*REGEX
    }};
}
pub(crate) use pattern;

/// Locks a mutex whose data stays valid even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
