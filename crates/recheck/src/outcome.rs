//! What regenerating a test came to.

use std::fmt;
use std::path::{Path, PathBuf};

use recheck_checks::{DroppedCheck, Gap};
use recheck_run::Bytes;

use crate::files::replace::replace;
use crate::{Diff, Error, SkipReason};

/// Something to know about a new text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// A function has no checks for some RUN line.
    Unchecked(Gap),
    /// A hand-written check has gone, and no generated one stands in for it.
    Dropped(DroppedCheck),
    /// A RUN line fails with the old text and the new, for a reason that regenerating cannot mend.
    FailsAnyway {
        /// Its number.
        line: usize,
        /// The error output of the command that fails.
        message: String,
    },
    /// The new text passes, which lit counts as a failure in a test that has an `XFAIL`.
    NowPasses,
    /// A RUN line still fails, in functions that were not asked for.
    OthersStale {
        /// Its number.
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
    /// The line of the old text that it concerns.
    pub fn line(&self) -> usize {
        match self {
            Self::Unchecked(Gap { line, .. })
            | Self::Dropped(DroppedCheck { line, .. })
            | Self::FailsAnyway { line, .. }
            | Self::OthersStale { line }
            | Self::NotTried { line, .. }
            | Self::ToolSaid { line, .. } => *line,
            Self::NowPasses => 1,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchecked(gap) => gap.fmt(f),
            Self::Dropped(check) => write!(f, "no generated check stands in for `{}`", check.text),
            Self::FailsAnyway { .. } => {
                f.write_str("lit will fail this RUN line, as it did before")
            }
            Self::NowPasses => {
                f.write_str("the test now passes, so lit will fail it until its XFAIL is removed")
            }
            Self::OthersStale { .. } => f.write_str("the checks of other functions still fail"),
            Self::NotTried { reason, .. } => write!(f, "this RUN line was not tried: {reason}"),
            Self::ToolSaid { message, .. } => f.write_str(message.trim_end()),
        }
    }
}

/// A new text.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub(crate) text: Bytes,
    /// Whether another round is sure to leave it as it is.
    pub(crate) is_final: bool,

    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    /// With the functions that lack checks all the same.
    Unchanged(Vec<Gap>),
    Skipped(SkipReason),
    Stale(Update),
}

/// What was learnt on the way to a verdict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub(crate) tool: Option<PathBuf>,
    pub(crate) commands: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) old_text_passes: Option<bool>,
}

/// What regenerating a test came to. Nothing has been written.
#[derive(Clone, Debug)]
#[must_use = "the test is not changed until `write` is called"]
pub struct Outcome {
    path: PathBuf,
    old: Bytes,
    new: Option<Bytes>,
    skipped: Option<SkipReason>,
    warnings: Vec<Warning>,
    findings: Findings,
}

impl Outcome {
    pub(crate) fn new(path: &Path, old: Bytes, verdict: Verdict, findings: Findings) -> Self {
        let (new, skipped, warnings) = match verdict {
            Verdict::Unchanged(gaps) => (
                None,
                None,
                gaps.into_iter().map(Warning::Unchecked).collect(),
            ),
            Verdict::Skipped(reason) => (None, Some(reason), Vec::new()),
            Verdict::Stale(update) => (Some(update.text), None, update.warnings),
        };
        Self {
            path: path.into(),
            old,
            new,
            skipped,
            warnings,
            findings,
        }
    }

    /// Whether lit passes a stale test as it is, if [`Builder::keep_commands`] asked.
    ///
    /// [`Builder::keep_commands`]: crate::Builder::keep_commands
    pub fn old_text_passes(&self) -> Option<bool> {
        self.findings.old_text_passes
    }

    /// The text that was read. It is empty if the test was skipped for its header.
    pub fn old_text(&self) -> &[u8] {
        &self.old
    }

    /// How the test's suite, tools and release were found, if [`Builder::keep_commands`] asked.
    ///
    /// [`Builder::keep_commands`]: crate::Builder::keep_commands
    pub fn notes(&self) -> &[String] {
        &self.findings.notes
    }
    /// The test, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is a new text.
    pub fn is_stale(&self) -> bool {
        self.new.is_some()
    }

    /// Why the test was left alone, if it was.
    pub fn skipped(&self) -> Option<&SkipReason> {
        self.skipped.as_ref()
    }

    /// The new text, if the test is stale.
    pub fn new_text(&self) -> Option<&[u8]> {
        self.new.as_ref().map(|text| text.as_slice())
    }

    /// The patch from the old text to the new. It is empty unless the test is stale.
    pub fn diff(&self) -> Diff {
        self.new_text()
            .map(|new| Diff::new(&self.path, &self.old, new))
            .unwrap_or_default()
    }

    /// What the user should know of the test's checks.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The program whose output is checked.
    pub fn tool(&self) -> Option<&Path> {
        self.findings.tool.as_deref()
    }

    /// The pipelines behind this outcome, quoted for a shell, if [`Builder::keep_commands`] asked for them.
    ///
    /// [`Builder::keep_commands`]: crate::Builder::keep_commands
    pub fn commands(&self) -> &[String] {
        &self.findings.commands
    }

    /// Replaces a stale test by its new text, all at once. Its mode, its extended attributes and any symbolic link to it stay.
    ///
    /// # Errors
    ///
    /// Fails, and leaves the file as it is, if it no longer holds the old text or cannot be written.
    pub fn write(&self) -> Result<(), Error> {
        let written = self
            .new_text()
            .map_or(Ok(()), |new| replace(&self.path, &self.old, new));
        written.map_err(|kind| Error::new(&self.path, None, kind))
    }
}
