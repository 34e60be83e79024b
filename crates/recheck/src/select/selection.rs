//! What a caller asks for, and what is chosen.

use std::io;
use std::path::PathBuf;

use super::{Changes, Listing, TestName};
use crate::selected_test::SelectedTest;
use crate::walk::Sought;
use crate::{Error, GitError};

/// The tests that a caller asks for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Tests and folders. Beside a list from lit or git, they only narrow that list.
    pub paths: Vec<PathBuf>,
    /// Tests as lit names them.
    pub names: Vec<TestName>,
    /// Lists of tests, or logs of lit.
    pub listings: Vec<Listing>,
    /// Whether to take the tests that failed in lit's last run.
    pub failed: bool,
    /// The files that git lists.
    pub changes: Vec<Changes>,
    /// Whether a test with staged changes is taken as it would be committed, and not as its file is.
    pub takes_staged_text: bool,
    /// Whether a test in `paths` is left out if it would be when found in a folder.
    pub force_exclude: bool,
    /// Which tests of a folder or a list are taken.
    pub sought: Sought,
}

impl Selection {
    /// Whether lit, git or a list gives the tests, so that [`Self::paths`] only narrow the choice.
    pub fn has_list(&self) -> bool {
        self.failed || !self.changes.is_empty() || !self.listings.is_empty()
    }
}

/// The tests that a [`Selection`] comes to.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Selected {
    /// Each test once, by a path from the current folder.
    pub tests: Vec<SelectedTest>,
    /// What the user should know of the choice.
    pub notices: Vec<Notice>,
}

/// Something that the user should know of a choice of tests.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// The file with this path or name was asked for, and is not taken.
    LeftOut(String, LeftOut),
    /// This source gave no generated test, or none among the paths.
    Empty(Source),
    /// The staged text of this test is taken, and its file holds another.
    Staged(PathBuf),
    /// No suite has this test.
    UnknownName(TestName),
    /// A folder could not be read.
    Unreadable(Error),
}

/// Why a file is not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LeftOut {
    /// It failed, and is hand-written.
    #[error("it failed, but is not a generated test, so it needs a person")]
    FailedHandWritten,
    /// It failed on another machine, or in another checkout.
    #[error("it failed, but no such file is here, so it needs a person")]
    FailedElsewhere,
    /// It has conflicts, and is hand-written.
    #[error("it has conflicts, but is not a generated test, so it needs a person")]
    UnmergedHandWritten,
    /// One side of a merge deleted it.
    #[error("one side of the merge deleted it, so it needs a person")]
    DeletedByOneSide,
    /// git did not merge its text, as for the attribute `-merge`.
    #[error("git left only one side of it, without markers, so it needs a person")]
    OneSided,
    /// It is in a list, and is hand-written.
    #[error("it is not a generated test; give its path to convert it")]
    HandWritten,
    /// It lies where no tests are sought.
    #[error("it is in Inputs/, or lit or recheck.toml excludes it")]
    Excluded,
    /// It does not exist.
    #[error("there is no such test")]
    Missing,
}

/// Where tests were sought.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// In this folder.
    Folder(PathBuf),
    /// In lit's record of its last run.
    LastRun,
    /// In a build in which lit has not run.
    NoRun,
    /// In a log of lit.
    Log,
    /// In a list.
    List,
    /// Among the files that git lists.
    Git(Changes),
}

/// Why no tests could be chosen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// This path, or the current folder, does not exist.
    #[error("cannot find {}", .0.display())]
    Missing(PathBuf, #[source] io::Error),
    /// lit's record in this folder cannot be read.
    #[error("cannot read lit's record in {}", .0.display())]
    Record(PathBuf, #[source] io::Error),
    /// lit's failures were asked for outside any suite.
    #[error("no lit suite was found from here")]
    NoSuite,
    /// A list names no test. This is its first line.
    #[error("the input holds neither lit's output nor the name of a test; it starts with `{0}`")]
    NoListing(String),
    /// git gave no answer.
    #[error(transparent)]
    Git(#[from] GitError),
    /// A suite or a folder cannot be read.
    #[error(transparent)]
    Suite(#[from] Error),
}
