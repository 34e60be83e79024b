//! lit's record of the tests that failed, which it keeps with their times.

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
    /// Fails if the record cannot be read.
    pub fn read(suite: &'a Suite) -> io::Result<Option<Self>> {
        match std::fs::read(suite.exec_root.join(FILE)) {
            Ok(text) => Ok(Some(Self { suite, text })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The tests that failed and still exist, in the order of their paths.
    pub fn failures(&self) -> Vec<PathBuf> {
        let lines = self.text.lines().filter(|line| line.starts_with(b"-"));
        let mut files: Vec<_> = lines
            .filter_map(path_in)
            .filter_map(|path| self.file(path))
            .collect();
        files.sort();
        files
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
            .find(|it| it.is_file())?
            .into();
        Some(program)
    }
}

fn path_in(line: &[u8]) -> Option<&Path> {
    let (_seconds, path) = line.split_once_str(" ")?;
    Some(Path::new(OsStr::from_bytes(path)))
}
