//! The files that git lists as changed.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git::{Git, GitError};

/// A set of files, as `git diff` lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Changes {
    /// The files that differ from a revision, or within a range such as `main...`.
    Since(OsString),
    /// The files with staged changes.
    Staged,
    /// The files that a merge or a rebase left with conflicts.
    Unmerged,
}

/// The work tree of a git repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkTree(PathBuf);

impl WorkTree {
    /// The one that holds `folder`.
    ///
    /// # Errors
    ///
    /// Fails outside a repository.
    pub fn holding(folder: &Path) -> Result<Self, GitError> {
        let output = Git::in_folder(folder).output(["rev-parse", "--show-toplevel"], [])?;
        let root = output.trim_suffix(b"\n");
        Ok(Self(OsStr::from_bytes(root).into()))
    }

    /// Its top folder, as a real path.
    pub fn root(&self) -> &Path {
        &self.0
    }

    /// The absolute paths of the files among `changes` that still exist.
    ///
    /// # Errors
    ///
    /// Fails on a bad revision.
    pub fn changed_files(&self, changes: &Changes) -> Result<Vec<PathBuf>, GitError> {
        let mut files = self.listed(changes)?;
        files.retain(|path| path.is_file());
        Ok(files)
    }

    /// The staged text of each file that has staged changes, and is otherwise in the work tree.
    pub(super) fn staged_texts(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, GitError> {
        let staged: HashSet<_> = self
            .diff(["--cached", "--diff-filter=AM"].map(OsString::from))?
            .into_iter()
            .collect();
        let edited = self
            .diff(["--diff-filter=DM".into()])?
            .into_iter()
            .filter(|path| staged.contains(path));
        let read = |path: PathBuf| {
            let mut object = OsString::from(":0:");
            object.push(path.strip_prefix(&self.0).unwrap_or(&path));
            let text = Git::in_folder(&self.0)
                .output(["cat-file".into(), "--filters".into(), object], [])?;
            Ok((path, text))
        };
        edited.map(read).collect()
    }

    fn listed(&self, changes: &Changes) -> Result<Vec<PathBuf>, GitError> {
        match changes {
            Changes::Since(revision) => self.diff(["--end-of-options".into(), revision.clone()]),
            Changes::Staged => self.diff(["--cached".into()]),
            Changes::Unmerged => self.diff(["--diff-filter=U".into()]),
        }
    }

    /// The absolute paths that `git diff` lists with these arguments.
    fn diff(&self, args: impl IntoIterator<Item = OsString>) -> Result<Vec<PathBuf>, GitError> {
        let diff = [
            "diff",
            "--name-only",
            "--no-renames",
            "--ignore-submodules",
            "-z",
        ]
        .map(OsString::from);
        let output = Git::in_folder(&self.0)
            .output(diff.into_iter().chain(args).chain(["--".into()]), [])?;
        let names = output.split_str("\0").filter(|name| !name.is_empty());
        Ok(names
            .map(|name| self.0.join(OsStr::from_bytes(name)))
            .collect())
    }
}
