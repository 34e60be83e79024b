//! The files that git lists as changed.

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
        let mut args = Vec::from(["diff", "--name-only", "--no-renames", "-z"].map(OsString::from));
        match changes {
            Changes::Since(revision) => args.extend(["--end-of-options".into(), revision.clone()]),
            Changes::Staged => args.push("--cached".into()),
            Changes::Unmerged => args.push("--diff-filter=U".into()),
        }
        args.push("--".into());
        let output = Git::in_folder(&self.0).output(args, [])?;
        let paths = output
            .split_str("\0")
            .map(|name| self.0.join(OsStr::from_bytes(name)));
        Ok(paths.filter(|path| path.is_file()).collect())
    }
}
