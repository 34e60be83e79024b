//! One version of a test, on disk or only in memory, and the private folder that its commands run in.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::TempDir;

use crate::cache::Digests;
use crate::{Bytes, Error};

/// What the file system changes whenever a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    file: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The present stamp of the file that `path` leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|metadata| Self::from(&metadata))
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            file: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// One version of a test. Commands see this text at `%s`, whatever the file holds.
#[derive(Debug)]
pub struct TestFile {
    path: PathBuf,
    text: Bytes,
    stamp: Option<Stamp>,
    scratch: OnceLock<Result<TempDir, Error>>,
    copy: OnceLock<Result<(TempDir, PathBuf), Error>>,
    pub(crate) digests: Digests,
}

impl TestFile {
    /// A test at the absolute `path`. If `text` was read from there, `stamp` is the file's from before.
    pub fn new(path: PathBuf, text: Bytes, stamp: Option<Stamp>) -> Self {
        Self {
            path,
            text,
            stamp,
            scratch: OnceLock::new(),
            copy: OnceLock::new(),
            digests: Digests::default(),
        }
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text.
    pub fn text(&self) -> &Bytes {
        &self.text
    }

    pub(crate) fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    /// Whether the file at the path holds this text.
    pub(crate) fn is_saved(&self) -> bool {
        self.stamp.is_some() && Stamp::of(&self.path).ok() == self.stamp
    }

    /// The working directory of commands, and the home of `%t`.
    pub(crate) fn scratch(&self) -> Result<&Path, Error> {
        self.scratch
            .get_or_init(private_folder)
            .as_ref()
            .map(TempDir::path)
            .map_err(Error::clone)
    }

    /// That folder, without what earlier commands left in it.
    pub(crate) fn empty_scratch(&self) -> Result<&Path, Error> {
        let scratch = self.scratch()?;
        let remove = |entry: io::Result<fs::DirEntry>| {
            let path = entry?.path();
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))
        };
        let emptied = fs::read_dir(scratch).and_then(|mut entries| entries.try_for_each(remove));
        emptied
            .map(|()| scratch)
            .map_err(Error::io("empty a temporary folder"))
    }

    /// Whether `path` lies in that folder, where all files come from the test's own commands.
    pub(crate) fn is_in_scratch(&self, path: &Path) -> bool {
        matches!(self.scratch.get(), Some(Ok(scratch)) if path.starts_with(scratch) && !path.iter().any(|it| it == ".."))
    }

    /// A private file with the same name and text.
    pub(crate) fn copy(&self) -> Result<&Path, Error> {
        let copy = self.copy.get_or_init(|| {
            let folder = private_folder()?;
            let path = folder.path().join(self.name());
            fs::write(&path, &*self.text)
                .map_err(Error::io("write a temporary copy of the test"))?;
            Ok((folder, path))
        });
        copy.as_ref()
            .map(|(_, path)| path.as_path())
            .map_err(Error::clone)
    }
}

fn private_folder() -> Result<TempDir, Error> {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::Builder::new()
        .prefix("recheck-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir();
    folder.map_err(Error::io("create a temporary folder"))
}
