//! A test as lit names it.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use recheck_run::Suite;

/// A name such as `LLVM :: CodeGen/X86/add.ll`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestName {
    /// The suite's name, perhaps after a log's time stamp, as both may hold spaces.
    suite: String,
    path: PathBuf,
}

impl TestName {
    /// Reads a name, which may stand after a log's time stamp, and before a count such as `(3 of 8)`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (suite, path) = text.trim_ascii().split_once_str(" :: ")?;
        let suite = suite.rsplit_str("  ").next()?.rsplit_str("\t").next()?;
        let is_count = |tail: &[u8]| tail.contains_str(" of ") && tail.ends_with(b")");
        let path = path
            .rsplit_once_str(" (")
            .filter(|parts| is_count(parts.1))
            .map_or(path, |parts| parts.0);
        Some(Self {
            suite: suite.trim_ascii().to_str_lossy().into(),
            path: OsStr::from_bytes(path.trim_ascii()).into(),
        })
    }

    /// Its file, if that is in one of `suites`.
    pub fn file_in(&self, suites: &[Suite]) -> Option<PathBuf> {
        suites
            .iter()
            .find_map(|suite| self.file_below(&suite.source_root, &suite.name))
    }

    fn file_below(&self, root: &Path, suite: &str) -> Option<PathBuf> {
        let before = self.suite.strip_suffix(suite)?;
        let is_whole_name = before.is_empty() || before.ends_with(' ');
        // A log is no reason to touch a file outside the suite.
        let stays_inside = self
            .path
            .components()
            .all(|component| matches!(component, Component::Normal(_)));
        Some(root.join(&self.path)).filter(|file| is_whole_name && stays_inside && file.is_file())
    }

    /// Its file in a checkout that holds the absolute `folder`, if that has the tests of `Clang` in
    /// `clang/test`, and so on. This needs no build, and does not start lit.
    pub fn file_by_custom(&self, folder: &Path) -> Option<PathBuf> {
        let suite = self.suite.rsplit(' ').next()?;
        if !suite
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return None;
        }
        let root = Path::new(&suite.to_lowercase()).join("test");
        folder
            .ancestors()
            .find_map(|top| self.file_below(&top.join(&root), suite))
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} :: {}", self.suite, self.path.display())
    }
}
