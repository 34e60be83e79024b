//! The flags that say which tests to take.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueHint;
use recheck::select::Changes;

const HEADING: &str = "Choosing tests";

#[derive(clap::Args)]
pub(crate) struct SelectionArgs {
    /// Tests, folders of generated tests, lit's names for tests, @FILE with one on each line, or - to read
    /// names or a log
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub(crate) paths: Vec<PathBuf>,

    /// Take the tests that failed in lit's last run
    #[arg(long)]
    pub(crate) failed: bool,
    /// Take the tests that `git diff REV` lists
    #[arg(long, value_name = "REV", help_heading = HEADING)]
    since: Option<OsString>,
    /// Take the tests that have staged changes
    #[arg(long, help_heading = HEADING)]
    staged: bool,
    /// Take the tests that have merge conflicts
    #[arg(long, help_heading = HEADING)]
    unmerged: bool,
    /// Skip even named tests if they are in Inputs/ or excluded by recheck.toml
    #[arg(long, help_heading = HEADING)]
    pub(crate) force_exclude: bool,
}

impl SelectionArgs {
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.failed && self.changes().is_empty()
    }

    /// What git is to be asked for.
    pub(crate) fn changes(&self) -> Vec<Changes> {
        let since = self.since.clone().map(Changes::Since);
        let staged = self.staged.then_some(Changes::Staged);
        let unmerged = self.unmerged.then_some(Changes::Unmerged);
        [since, staged, unmerged].into_iter().flatten().collect()
    }
}
