//! What the user should know of a new text.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::loss::{NoBlock, Quote, Unchecked};

/// Something to know about a new text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Warning {
    /// A function has no checks for some RUN line.
    Unchecked(Unchecked),
    /// A hand-written check has gone, and no generated one stands in for it.
    Dropped(Quote),
    /// A hand-written check said where its line starts or ends, and the generated one in its place does not.
    Unanchored(Quote),
    /// A hand-written check fails, and stays as the test is allowed to fail.
    StillFails(Quote),
    /// A comment in a converted test looks like a check, but FileCheck never reads it.
    Unread(Quote),
    /// A RUN line has no check but the footer's, which any output passes.
    Idle {
        /// Its number.
        line: usize,
    },
    /// A RUN line fails with the old text and the new, for a reason that regenerating cannot mend.
    FailsAnyway {
        /// Its number.
        line: usize,
        /// The error output of the command that fails.
        message: String,
    },
    /// A RUN line fails, although the generated checks are up to date.
    NeedsPerson {
        /// Its number.
        line: usize,
        /// The error output of the command that fails.
        message: String,
    },
    /// An option was asked for, and the test's header gives it another value.
    Overridden {
        /// The number of the header's line.
        line: usize,
        /// The option as it was asked for, such as `--version 6`.
        asked: String,
    },
    /// llc is given no triple, so it compiles for the host.
    NoTriple {
        /// The number of the RUN line.
        line: usize,
    },
    /// The new text passes, which lit counts as a failure in a test that has an `XFAIL`.
    NowPasses,
    /// The test still fails, in functions that were not asked for.
    OthersStale {
        /// The number of the first RUN line that does.
        line: usize,
    },
    /// A RUN line without generated checks could not be tried on the new text.
    NotTried {
        /// Its number.
        line: usize,
        /// Why not.
        reason: String,
    },
    /// A tool succeeded, but complained.
    ToolSaid {
        /// The number of the RUN line.
        line: usize,
        /// The tool's error output.
        message: String,
    },
}

impl Warning {
    /// Whether it is true of a test even if regenerating leaves that as it is.
    pub fn is_standing(&self) -> bool {
        matches!(
            self,
            Self::Unchecked(_)
                | Self::Idle { .. }
                | Self::Overridden { .. }
                | Self::NoTriple { .. }
        )
    }

    /// The line of the old text that it concerns.
    pub fn line(&self) -> usize {
        self.clone().lines_mut().first().map_or(1, |line| **line)
    }

    /// Each line number in it, to be changed if it was found in another text of the test.
    pub fn lines_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Unchecked(Unchecked {
                line,
                reason: NoBlock::Disagreement(others),
                ..
            }) => [line].into_iter().chain(others).collect(),
            Self::Unchecked(Unchecked { line, .. })
            | Self::Dropped(Quote { line, .. })
            | Self::Unanchored(Quote { line, .. })
            | Self::StillFails(Quote { line, .. })
            | Self::Unread(Quote { line, .. })
            | Self::Idle { line }
            | Self::FailsAnyway { line, .. }
            | Self::NeedsPerson { line, .. }
            | Self::Overridden { line, .. }
            | Self::NoTriple { line }
            | Self::OthersStale { line }
            | Self::NotTried { line, .. }
            | Self::ToolSaid { line, .. } => vec![line],
            Self::NowPasses => Vec::new(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchecked(function) => function.fmt(f),
            Self::Unanchored(check) => write!(
                f,
                "`{}` was tied to an end of its line, and the generated check in its place is not",
                check.text
            ),
            Self::StillFails(check) => write!(f, "`{}` fails, and was kept", check.text),
            Self::Unread(line) => write!(f, "FileCheck never reads `{}`", line.text),
            Self::Idle { .. } => {
                f.write_str("this RUN line has no check but the footer's, which any output passes")
            }
            Self::Dropped(check) => write!(f, "no generated check stands in for `{}`", check.text),
            Self::FailsAnyway { .. } => {
                f.write_str("lit will fail this RUN line, as it did before")
            }
            Self::NeedsPerson { .. } => f.write_str("this RUN line still fails although the generated checks are up to date, so it needs a person"),
            Self::Overridden { asked, .. } => write!(f, "`{asked}` has no effect, as the header's own value wins"),
            Self::NoTriple { .. } => f.write_str("this RUN line names no triple, so its checks depend on the host"),
            Self::NowPasses => {
                f.write_str("the test now passes, so lit will fail it until its XFAIL is removed")
            }
            Self::OthersStale { .. } => f.write_str("the checks of other functions still fail"),
            Self::NotTried { reason, .. } => write!(f, "this RUN line was not tried: {reason}"),
            Self::ToolSaid { message, .. } => f.write_str(message.trim_end()),
        }
    }
}
