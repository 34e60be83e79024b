//! What git remembers of a conflicted file.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;
use recheck_checks::conflict::{Marked, Versions};

use super::merge_file::{self, MergeResult};
use crate::git::Git;

/// A file that the index lists as unmerged.
pub(crate) struct Unmerged {
    git: Git,
    name: OsString,
    pub(super) versions: Versions,
}

impl Unmerged {
    /// Gives `None` unless the index has both sides of the file.
    pub(crate) fn find(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        let (git, name) = (Git::in_folder(path.parent()?), path.file_name()?);
        let versions = Versions {
            ours: blob(&git, ":2", name)?,
            theirs: blob(&git, ":3", name)?,
            base: blob(&git, ":1", name),
        };
        Some(Self {
            git,
            name: name.into(),
            versions,
        })
    }

    /// Whether git left the file at `path` as our side has it, because its attributes rule out a text merge.
    pub(crate) fn is_one_sided(&self, path: &Path) -> bool {
        let args = ["check-attr", "-z", "merge", "--"].map(OsStr::new);
        let attribute = self
            .git
            .output([&args[..], &[&self.name]].concat(), [])
            .unwrap_or_default();
        let driver = attribute.split_str("\0").nth(2).unwrap_or_default();
        !matches!(driver, b"unspecified" | b"set" | b"text")
            && std::fs::read(path).is_ok_and(|text| text.lines().eq(self.versions.ours.lines()))
    }

    /// Whether `file` is as the merge of these versions left it.
    pub(super) fn led_to(&self, file: &Marked) -> bool {
        // A merge or a rebase records what it wrote. `git apply` and `git checkout -m` do not, but they
        // write what `git merge-file` does.
        let recorded = blob(&self.git, "AUTO_MERGE", &self.name);
        let recorded = recorded.and_then(|text| Marked::parse(&text).ok()?);
        recorded.is_some_and(|marked| marked.has_sides_of(file))
            || matches!(
                merge_file::merge(&self.versions),
                Ok(MergeResult::Conflicted(Some(it))) if it.has_sides_of(file)
            )
    }
}

fn blob(git: &Git, revision: &str, name: &OsStr) -> Option<Vec<u8>> {
    let mut object = OsString::from(format!("{revision}:./"));
    object.push(name);
    git.output([OsStr::new("cat-file"), OsStr::new("blob"), &object], [])
        .ok()
}
