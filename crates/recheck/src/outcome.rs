//! What regenerating a test came to.

use std::path::{Path, PathBuf};

use recheck_base::Bytes;

use crate::files::replace::replace;
use crate::{Diff, Error, SkipReason, Warning};

/// A new text.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub(crate) text: Bytes,
    /// Whether another round is sure to leave it as it is.
    pub(crate) is_final: bool,

    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub(crate) enum Conclusion {
    /// With warnings of what goes unchecked all the same.
    Unchanged(Vec<Warning>),
    Skipped(SkipReason),
    Stale(Update),
}

/// What was learnt on the way to a conclusion.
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
    pub(crate) fn new(path: &Path, old: Bytes, conclusion: Conclusion, findings: Findings) -> Self {
        let (new, skipped, warnings) = match conclusion {
            Conclusion::Unchanged(warnings) => (None, None, warnings),
            Conclusion::Skipped(reason) => (None, Some(reason), Vec::new()),
            Conclusion::Stale(update) => (Some(update.text), None, update.warnings),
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
