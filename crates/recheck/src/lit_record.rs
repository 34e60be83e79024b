//! lit's record of how long each test took, and which of them failed.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use recheck_run::Suite;

/// A line of it has the seconds, which are negative for a failure, and a path within the suite.
const FILE: &str = ".lit_test_times.txt";

/// How each test of a suite fared when lit last ran it.
#[derive(Debug)]
pub struct Record<'a> {
    suite: &'a Suite,
    text: Vec<u8>,
}

impl<'a> Record<'a> {
    /// Gives `None` if lit has not run the suite.
    ///
    /// # Errors
    ///
    /// Fails if the record cannot be read, or is not in the format of lit 22 to 24.
    pub fn read(suite: &'a Suite) -> io::Result<Option<Self>> {
        match std::fs::read(suite.exec_root.join(FILE)) {
            Ok(text) => match text.lines().position(|line| entry(line).is_none()) {
                Some(index) => Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("line {} of {FILE} is not a time and a path", index + 1),
                )),
                None => Ok(Some(Self { suite, text })),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The tests that failed and still exist, in the order of their paths.
    pub fn failures(&self) -> Vec<PathBuf> {
        let entries = self.text.lines().filter_map(entry);
        let mut files: Vec<_> = entries
            .filter(|(seconds, _)| seconds.is_sign_negative())
            .filter_map(|(_, path)| self.file(path))
            .collect();
        files.sort();
        files
    }

    /// The seconds that each test took, by its path among the sources.
    pub(crate) fn times(&self) -> impl Iterator<Item = (PathBuf, f32)> {
        let entries = self.text.lines().filter_map(entry);
        entries.map(|(seconds, path)| (self.suite.source_root.join(path), seconds.abs() as f32))
    }

    fn file(&self, path: &Path) -> Option<PathBuf> {
        let source = self.suite.source_root.join(path);
        if source.is_file() {
            return Some(source);
        }
        // A unit test is named as if it were below the program that it is part of.
        let program = self
            .suite
            .exec_root
            .join(path)
            .ancestors()
            .find(|ancestor| ancestor.is_file())?
            .into();
        Some(program)
    }
}

fn entry(line: &[u8]) -> Option<(f64, &Path)> {
    let (seconds, path) = line.split_once_str(" ")?;
    Some((
        seconds.to_str().ok()?.parse().ok()?,
        Path::new(OsStr::from_bytes(path)),
    ))
}
