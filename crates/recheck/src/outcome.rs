//! What regenerating a test came to.

use std::fmt;
use std::path::{Path, PathBuf};

use recheck_checks::{Change, DroppedCheck, Gap, Run};
use recheck_run::Bytes;

use crate::files::replace::replace;
use crate::{Diff, Error, SkipReason};

/// Something to know about a new text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// A function has no checks for some RUN line, and had none before.
    Unchecked(Gap),
    /// A hand-written check has gone, and no generated one stands in for it.
    Dropped(DroppedCheck),
    /// A conversion added only the header, as LLVM's script would, because the hand-written checks pass
    /// and stand where it does not replace them.
    NothingGenerated,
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
            | Self::ToolSaid { line, .. } => *line,
            Self::NothingGenerated => 1,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchecked(gap) => gap.fmt(f),
            Self::Dropped(check) => write!(f, "no generated check stands in for `{}`", check.text),
            Self::NothingGenerated => {
                f.write_str("the hand-written checks stay, and none were generated")
            }
            Self::ToolSaid { message, .. } => f.write_str(message.trim_end()),
        }
    }
}

/// A new text, and the runs of both versions.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub(crate) text: Bytes,
    pub(crate) runs: [Vec<Run>; 2],
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Unchanged,
    Skipped(SkipReason),
    Stale(Update),
}

/// What regenerating a test came to. Nothing has been written.
#[derive(Clone, Debug)]
#[must_use = "the test is not changed until `write` is called"]
pub struct Outcome {
    pub(crate) path: PathBuf,
    pub(crate) old: Bytes,
    pub(crate) verdict: Verdict,
    pub(crate) tool: Option<PathBuf>,
    pub(crate) commands: Vec<String>,
    pub(crate) notes: Vec<String>,
}

impl Outcome {
    pub(crate) fn new(path: &Path, old: Bytes, verdict: Verdict) -> Self {
        Self {
            path: path.into(),
            old,
            verdict,
            tool: None,
            commands: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The text that was read. It is empty if the test was skipped for its header.
    pub fn old_text(&self) -> &[u8] {
        &self.old
    }

    /// How the test's suite, tools and release were found, if [`Builder::keep_commands`] asked.
    ///
    /// [`Builder::keep_commands`]: crate::Builder::keep_commands
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
    /// The test, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is a new text.
    pub fn is_stale(&self) -> bool {
        self.update().is_some()
    }

    /// Why the test was left alone, if it was.
    pub fn skipped(&self) -> Option<&SkipReason> {
        if let Verdict::Skipped(reason) = &self.verdict {
            Some(reason)
        } else {
            None
        }
    }

    /// The new text, if the test is stale.
    pub fn new_text(&self) -> Option<&[u8]> {
        self.update().map(|update| update.text.as_slice())
    }

    /// The patch from the old text to the new. It is empty unless the test is stale.
    pub fn diff(&self) -> Diff {
        self.new_text()
            .map(|new| Diff::new(&self.path, &self.old, new))
            .unwrap_or_default()
    }

    /// The blocks of checks that differ, with their numbers of instructions.
    pub fn changes(&self) -> Vec<Change> {
        let compare = |update: &Update| {
            recheck_checks::changes(
                (&self.old, &update.runs[0]),
                (&update.text, &update.runs[1]),
            )
        };
        self.update().map(compare).unwrap_or_default()
    }

    /// What a reviewer of the new text should know.
    pub fn warnings(&self) -> &[Warning] {
        self.update().map_or(&[], |update| &update.warnings)
    }

    /// The program whose output is checked.
    pub fn tool(&self) -> Option<&Path> {
        self.tool.as_deref()
    }

    /// The pipelines behind this outcome, quoted for a shell, if [`Builder::keep_commands`] asked for them.
    ///
    /// [`Builder::keep_commands`]: crate::Builder::keep_commands
    pub fn commands(&self) -> &[String] {
        &self.commands
    }

    /// Replaces a stale test by its new text, all at once. Its mode and any link to it stay.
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

    fn update(&self) -> Option<&Update> {
        if let Verdict::Stale(update) = &self.verdict {
            Some(update)
        } else {
            None
        }
    }
}
