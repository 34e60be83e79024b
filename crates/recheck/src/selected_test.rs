//! A test that was chosen for regenerating.

use std::path::{Path, PathBuf};

/// A test, and why it was chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SelectedTest {
    /// Its path.
    pub path: PathBuf,
    /// How it was asked for. If that was in several ways, this is the most specific.
    pub origin: Origin,
    /// The text to regenerate, if that is not the one in the file.
    pub text: Option<Vec<u8>>,
}

impl SelectedTest {
    /// The test in the file at `path`.
    pub fn new(path: PathBuf, origin: Origin) -> Self {
        Self {
            path,
            origin,
            text: None,
        }
    }
}

impl AsRef<Path> for SelectedTest {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// How a test was asked for, from the least specific way to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Origin {
    /// It is in a folder or a list.
    Found,
    /// lit says that it failed.
    Failed,
    /// By its own path or name.
    Named,
}
