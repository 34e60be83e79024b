//! Why a command gave no output.

use std::fmt;
use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

/// Why a command gave no output.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No program has this name.
    #[error("cannot find `{0}`")]
    MissingTool(String),
    /// A command did not end as its RUN line expects.
    #[error("{0}")]
    Failed(Arc<Failure>),
    /// A command ran past [`Limits::time`](crate::Limits::time).
    #[error("`{program}` was stopped at the time limit of {limit:?}")]
    TimedOut {
        /// The program's name.
        program: String,
        /// The limit.
        limit: Duration,
    },
    /// A command printed more than [`Limits::output`](crate::Limits::output).
    #[error("`{program}` was stopped at the output limit of {limit} bytes")]
    TooMuchOutput {
        /// The program's name.
        program: String,
        /// The limit.
        limit: usize,
    },
    /// The work was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// The system refused something.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried, such as "start llc".
        action: String,
        /// The system's answer.
        cause: Arc<io::Error>,
    },
}

impl Error {
    /// An adapter for `map_err`, for an `action` such as "start llc".
    pub fn io(action: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action: action.to_string(),
            cause: Arc::new(cause),
        }
    }
}

/// A command that did not end as its RUN line expects.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The program's name.
    pub program: String,
    /// The command, quoted for a shell.
    pub command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// Its error output.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.status.success() {
            write!(
                f,
                "`{}` succeeded, but the RUN line expects it to fail",
                self.program
            )
        } else {
            write!(f, "`{}` failed with {}", self.program, self.status)
        }
    }
}
