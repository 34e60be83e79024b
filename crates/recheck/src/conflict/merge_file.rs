//! Has git merge three texts.

use std::fs;

use bstr::ByteSlice;
use recheck_checks::conflict::{Marked, Versions};

use super::ConflictError;
use crate::git::{Git, GitError};

pub(super) enum MergeResult {
    Clean(Vec<u8>),
    /// With what is left to resolve, where that can be told.
    Conflicted(Option<Marked>),
}

pub(super) fn merge(versions: &Versions) -> Result<MergeResult, ConflictError> {
    let Versions { base, ours, theirs } = versions;
    if ours == theirs {
        return Ok(MergeResult::Clean(ours.clone()));
    }
    // Without a base, a line that one side added looks just like one that the other removed.
    let Some(base) = base else {
        return Ok(MergeResult::Conflicted(None));
    };

    let folder = tempfile::tempdir()?;
    for (name, text) in [("ours", ours), ("base", base), ("theirs", theirs)] {
        fs::write(folder.path().join(name), text)?;
    }
    let command = Git::in_folder(folder.path()).command([
        "merge-file",
        "--stdout",
        "--diff3",
        "ours",
        "base",
        "theirs",
    ]);
    let output = command.run().map_err(GitError::Start)?;
    // The status counts the conflicts.
    match output.status.code() {
        Some(0) => Ok(MergeResult::Clean(output.stdout)),
        Some(1..=127) => Ok(MergeResult::Conflicted(
            Marked::parse(&output.stdout).ok().flatten(),
        )),
        _ => Err(GitError::Refused(output.stderr.trim().to_str_lossy().into()).into()),
    }
}
