//! Why a command gave no output.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use crate::lit::SyntaxError;

/// Why a command gave no output.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No program has this name.
    #[error("cannot find `{0}`")]
    MissingTool(String),
    /// The folder of tools that the user named lacks the tool under test.
    #[error("{} has no `{name}`", folder.display())]
    NotInFolder {
        /// The tool's name.
        name: String,
        /// The folder.
        folder: PathBuf,
    },
    /// A tool that nobody asked for belongs to another release than the checkout.
    #[error("{} is from LLVM {found}, but this checkout is LLVM {wanted}", tool.display())]
    WrongVersion {
        /// The tool.
        tool: PathBuf,
        /// Its major version.
        found: u32,
        /// That of the checkout.
        wanted: u32,
    },
    /// The RUN line cannot be understood.
    #[error("cannot understand this RUN line, as {0}")]
    Syntax(#[source] SyntaxError),
    /// A command would change a file outside the test's private folder, so it was not run.
    #[error("`{program}` would change {}, which is not a temporary file", path.display())]
    WritesUserFile {
        /// The program's name.
        program: String,
        /// The file.
        path: PathBuf,
    },
    /// The program with this name would write its result beside its input, and not to the pipe.
    #[error("`{0}` would write a file beside its input and print nothing, as it lacks `-o -`")]
    OutputNotPiped(String),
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
        #[source]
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
