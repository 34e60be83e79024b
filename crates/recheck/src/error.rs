//! Why a test could not be regenerated.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::tool;
use recheck_checks::Loss;
use recheck_run::Failure;

use crate::conflict::ConflictError;
use crate::skip::SkipReason;

/// The limit on the size of a test. LLVM's largest have about a fifth of this.
pub const MAX_TEST_BYTES: u64 = 64 << 20;

/// A line of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// Its number, from 1.
    pub line: usize,
    /// Its text.
    pub text: String,
}

impl Position {
    pub(crate) fn new(test: &[u8], line: usize) -> Self {
        let text = test.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        Self {
            line,
            text: text.to_str_lossy().into_owned(),
        }
    }
}

/// Why a test could not be regenerated, and where. The test is as it was.
#[derive(Debug)]
pub struct Error(Box<(PathBuf, Option<Position>, ErrorKind)>);

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system refused something.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried, such as "read the test".
        action: &'static str,
        /// The system's answer.
        #[source]
        cause: io::Error,
    },
    /// A tool other than Clang fails on a test that starts with a byte order mark.
    #[error("the test starts with a byte order mark, which `{0}` does not accept")]
    ByteOrderMark(String),
    /// The test is past the limit on its size.
    #[error("the test is larger than the limit of {} MiB", MAX_TEST_BYTES >> 20)]
    TooLarge,
    /// A `recheck.toml` is not valid.
    #[error("{}: {message}", file.display())]
    Config {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        message: String,
    },
    /// The checkout has more than one build, and nothing says which to use.
    #[error("this checkout has several builds: {}", .0.iter().map(|root| root.display()).join(", "))]
    SeveralBuilds(Vec<PathBuf>),
    /// The test has merge conflicts that cannot be resolved.
    #[error(transparent)]
    Conflict(ConflictError),
    /// A tool is missing, or failed.
    #[error(transparent)]
    Run(recheck_run::Error),
    /// No checks could be generated.
    #[error(transparent)]
    Checks(recheck_checks::Error),
    /// The new text would lose something.
    #[error(transparent)]
    Loss(Loss),
    /// FileCheck rejects the new text.
    #[error("FileCheck rejects the new checks")]
    Rejected(Arc<Failure>),
    /// A RUN line that gets no generated checks passes the old text, and fails the new.
    #[error("this RUN line passes now, and would fail with the new checks in the test")]
    Broken(Arc<Failure>),
    /// Choosing prefixes would leave a RUN line with only the footer's check, which cannot fail.
    #[error("this RUN line would have no checks under any prefix, as its output has no function")]
    IdleRun,
    /// A RUN line names no input for its tool.
    #[error("this RUN line gives `{0}` no input")]
    NoInput(String),
    /// The test has merge conflicts in its checks, and is not regenerated here.
    #[error("the test keeps its merge conflicts, as {0}")]
    ConflictSkipped(SkipReason),
    /// The test fails although its generated checks are up to date.
    #[error("this RUN line fails, and regenerating does not fix it")]
    Unmendable(Arc<Failure>),
    /// A new check line holds one of lit's keywords, as any with the prefix `CHECK-UNSUPPORTED` does.
    #[error(
        "lit would take a new check line for a directive, such as `RUN:`, where it ends in `{0}`"
    )]
    NewDirective(String),
    /// The tool under test does not take a flag that was to be compared.
    #[error("`{}` does not take this flag: {}", .0.program, .0.message.lines().next().unwrap_or_default())]
    RefusedFlag(Arc<Failure>),
    /// The file may not be written.
    #[error("the test is stale, but read-only")]
    ReadOnly,
    /// The file is no longer what was read.
    #[error("the test was changed while its tools ran")]
    Edited,
    /// A fault in recheck itself.
    #[error("internal error: {0}")]
    Internal(String),
}

impl ErrorKind {
    pub(crate) fn io(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, cause }
    }

    /// Whether another text might not have this fault. A tool can fail on a draft that breaks its input.
    pub(crate) fn may_depend_on_text(&self) -> bool {
        matches!(
            self,
            Self::Rejected(_)
                | Self::Broken(_)
                | Self::NewDirective(_)
                | Self::Run(recheck_run::Error::Failed(_))
        )
    }

    pub(crate) fn is_lack_of_checker(&self) -> bool {
        use recheck_run::Error::MissingTool;
        matches!(self, Self::Run(MissingTool(name)) if tool::name(name) == "FileCheck")
    }

    /// What the tool or FileCheck said, if one of them failed.
    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Rejected(failure)
            | Self::Broken(failure)
            | Self::Unmendable(failure)
            | Self::Run(recheck_run::Error::Failed(failure)) => Some(failure),
            _ => None,
        }
    }

    /// Whether the work was cancelled.
    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Run(recheck_run::Error::Cancelled))
    }

    /// This failure, as it is told of a test whose checks are up to date.
    pub(crate) fn into_unmendable(self) -> Self {
        match self {
            Self::Rejected(failure) => Self::Unmendable(failure),
            other => other,
        }
    }
}

impl Error {
    pub(crate) fn new(path: &Path, position: Option<Position>, kind: ErrorKind) -> Self {
        Self(Box::new((path.into(), position, kind)))
    }

    /// The test or folder, as it was given.
    pub fn path(&self) -> &Path {
        &self.0.0
    }

    /// The line of the test that it concerns.
    pub fn position(&self) -> Option<&Position> {
        self.0.1.as_ref()
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.2
    }

    /// What the tool or FileCheck said, if one of them failed.
    pub fn failure(&self) -> Option<&Failure> {
        self.kind().failure()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self
            .position()
            .map_or_default(|position| format!(":{}", position.line));
        write!(f, "{}{line}: {}", self.path().display(), self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind().source()
    }
}

/// Does `work` on the test at `path`, which holds `text`. A panic becomes an error, so that other tests go on.
pub(crate) fn located<T>(
    path: &Path,
    text: &[u8],
    work: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Error> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Err(ErrorKind::Internal(message.unwrap_or_default().into()).into())
    });
    result.map_err(|Fault { line, kind }| {
        Error::new(path, line.map(|line| Position::new(text, line)), kind)
    })
}

/// An error that does not yet know its test.
#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub(crate) struct Fault {
    pub(crate) line: Option<usize>,
    pub(crate) kind: ErrorKind,
}

impl Fault {
    /// This fault in the text `from`, with the number that its line has in `to`.
    pub(crate) fn moved(self, from: &[u8], to: &[u8]) -> Self {
        let line = self.line.and_then(|line| moved_line(line, from, to));
        Self { line, ..self }
    }

    pub(crate) fn at(line: usize, kind: ErrorKind) -> Self {
        Self {
            line: Some(line),
            kind,
        }
    }
}

/// The number that a line of the text `from` has in `to`.
pub(crate) fn moved_line(line: usize, from: &[u8], to: &[u8]) -> Option<usize> {
    let text = from.lines().nth(line.checked_sub(1)?)?;
    let above = from.lines().take(line - 1);
    let repeats = above.filter(|&other| other == text).count();
    let equal = to.lines().positions(|other| other == text);
    Some(equal.take(repeats + 1).last()? + 1)
}

impl From<ErrorKind> for Fault {
    fn from(kind: ErrorKind) -> Self {
        Self { line: None, kind }
    }
}

impl From<Loss> for Fault {
    fn from(loss: Loss) -> Self {
        Self {
            line: loss.line(),
            kind: ErrorKind::Loss(loss),
        }
    }
}

impl From<recheck_checks::Error> for Fault {
    fn from(error: recheck_checks::Error) -> Self {
        use recheck_checks::Error::{Loss, Tool};
        let line = match error {
            Tool(error) => {
                return error
                    .downcast()
                    .map_or_else(|other| ErrorKind::Checks(Tool(other)).into(), |ours| *ours);
            }
            Loss(loss) => return loss.into(),
            ref other => other.line(),
        };
        Self {
            line,
            kind: ErrorKind::Checks(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_line_moves_to_its_own_copy() {
        let fault = Fault::at(3, ErrorKind::Run(recheck_run::Error::Cancelled));
        let moved = fault.moved(b"ret\nadd\nret\n", b"nop\nret\nadd\nret\n");
        assert_eq!(moved.line, Some(4));
    }
}
