//! A command with every substitution made.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use recheck_base::Bytes;

use super::test_file::TestFile;
use crate::lit::{Expect, Restriction};
use crate::runner::Stderr;
use crate::tools::Tool;

/// Its arguments name the test by its real path.
pub(super) struct Call<'a> {
    pub(super) test: &'a TestFile,
    pub(super) tool: &'a Tool,
    pub(super) args: Vec<OsString>,
    pub(super) clears_env: bool,
    pub(super) env: Vec<(String, Option<OsString>)>,
    pub(super) restrictions: &'a [Restriction],
    pub(super) stdin: Bytes,
    pub(super) stderr: Stderr,
    pub(super) expect: Expect,
    /// The working directory, if the command may find files in it.
    pub(super) used_dir: Option<&'a Path>,
    /// The folder in which lit would run it.
    pub(super) lit_folder: &'a Path,
}

impl<'a> Call<'a> {
    pub(super) fn plain(test: &'a TestFile, tool: &'a Tool, args: &[&str]) -> Self {
        Self {
            test,
            tool,
            args: args.iter().map(OsString::from).collect(),
            clears_env: false,
            env: Vec::new(),
            restrictions: &[],
            stdin: Bytes::default(),
            stderr: Stderr::Separate,
            expect: Expect::Success,
            used_dir: None,
            lit_folder: test.dir(),
        }
    }

    /// Every argument, also those that the user gave with the tool, with the one before it.
    pub(super) fn arguments(&self) -> impl Iterator<Item = Argument<'_>> + Clone {
        let all = self
            .tool
            .leading_args
            .iter()
            .chain(&self.args)
            .map(|arg| arg.as_bytes());
        let previous = std::iter::once(&b""[..]).chain(all.clone());
        previous
            .zip(all)
            .map(|(previous, text)| Argument { previous, text })
    }

    pub(super) fn has_argument(&self, text: &str) -> bool {
        self.arguments().any(|arg| arg.text == text.as_bytes())
    }

    /// Whether the test is an operand, or the value of an option.
    pub(super) fn names_test(&self) -> bool {
        self.arguments().any(|arg| arg.is_path(self.test.path()))
    }

    /// Whether it may read or write the test's private folder.
    pub(super) fn uses_scratch(&self) -> bool {
        self.used_dir.is_some()
            || self
                .arguments()
                .any(|arg| self.test.is_in_scratch(arg.path()))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub(super) previous: &'a [u8],
    pub(super) text: &'a [u8],
}

impl<'a> Argument<'a> {
    pub(super) fn is_option(self) -> bool {
        self.text.starts_with(b"-")
    }

    /// The name of the option that this is, or that it may be the value of, without dashes.
    pub(super) fn option(self) -> &'a [u8] {
        let option = match self.joined() {
            Some((option, _)) => option,
            None if self.previous.starts_with(b"-") && !self.previous.contains(&b'=') => {
                self.previous
            }
            None => b"",
        };
        option.trim_start_with(|char| char == '-')
    }

    /// What follows the `=` of an option, or else the whole argument.
    pub(super) fn value(self) -> &'a [u8] {
        self.joined().map_or(self.text, |(_, value)| value)
    }

    pub(super) fn path(self) -> &'a Path {
        Path::new(std::ffi::OsStr::from_bytes(self.value()))
    }

    /// The path at its end, also in `--dump-section=.text=/path`.
    pub(super) fn file(self) -> &'a Path {
        let (value, slash) = (self.value(), self.value().find("=/"));
        let start = slash
            .filter(|&at| !value[..at].contains(&b'/'))
            .map_or(0, |at| at + 1);
        Path::new(std::ffi::OsStr::from_bytes(&value[start..]))
    }

    /// Whether it is this path, byte for byte.
    pub(super) fn is_path(self, path: &Path) -> bool {
        self.value() == path.as_os_str().as_bytes()
    }

    /// The two sides of `-name=value`, or of `-o/path`.
    pub(super) fn joined(self) -> Option<(&'a [u8], &'a [u8])> {
        if self.text.starts_with(b"-o/") {
            return Some(self.text.split_at(2));
        }
        self.text.split_once_str("=").filter(|_| self.is_option())
    }
}
