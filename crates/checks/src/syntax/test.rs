//! A test, taken apart as far as it can be without running anything.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::check_line::Prefixes;
use super::command::Run;
use super::header::{self, Header};
use super::outline::{self, Span};
use super::scan::Scan;
use super::source::{self, Line};

pub(crate) struct Test<'a> {
    /// That of its file name, such as `ll`.
    pub(crate) extension: &'a str,
    pub(crate) text: &'a [u8],
    pub(crate) lines: Vec<Line<'a>>,
    pub(crate) headers: Vec<Header<'a>>,
    pub(crate) runs: &'a [Run],
    /// The prefixes of each run.
    pub(crate) prefixes: Vec<Vec<String>>,
    /// The functions that it defines in IR or MIR.
    pub(crate) functions: Vec<Span<'a>>,
    /// The value of its first `target triple` line.
    pub(crate) triple: Option<&'a str>,
}

impl<'a> Test<'a> {
    pub(crate) fn new(extension: &'a str, text: &'a [u8], runs: &'a [Run]) -> Self {
        let lines = source::lines(text);
        Self {
            extension,
            text,
            headers: header::all(&lines),
            functions: outline::functions(&lines),
            triple: lines.iter().find_map(|line| target_triple(line.text)),
            lines,
            runs,
            prefixes: runs.iter().map(Run::prefixes).collect(),
        }
    }

    /// Whether it is getting generated checks for the first time.
    pub(crate) fn is_conversion(&self) -> bool {
        self.headers.is_empty()
    }

    /// How many lines, such as a licence, stand above its headers.
    pub(crate) fn above_headers(&self) -> usize {
        self.headers
            .first()
            .map_or_default(|header| header.line.number - 1)
    }

    pub(crate) fn below_headers(&self) -> &[Line<'a>] {
        &self.lines[self.above_headers() + self.headers.len()..]
    }

    pub(crate) fn is_mir_file(&self) -> bool {
        self.extension.eq_ignore_ascii_case("mir")
    }

    pub(crate) fn prefixes_of(&self, runs: &[usize]) -> Prefixes<'_> {
        runs.iter().flat_map(|&run| &self.prefixes[run]).collect()
    }

    pub(crate) fn all_prefixes(&self) -> Prefixes<'_> {
        self.prefixes.iter().flatten().collect()
    }

    /// The prefixes that it has no check for.
    pub(crate) fn unused_prefixes(&self) -> Vec<&str> {
        let prefixes = self.all_prefixes();
        let checks = self
            .lines
            .iter()
            .filter_map(|line| prefixes.find(line.text));
        let used: FxHashSet<&[u8]> = checks.map(|(_, check)| check.prefix).collect();
        let listed = self.prefixes.iter().flatten().map(String::as_str);
        listed
            .filter(|prefix| !used.contains(prefix.as_bytes()))
            .collect()
    }
}

fn target_triple(line: &[u8]) -> Option<&str> {
    let mut rest = line;
    for word in ["target", "triple", "=", "\""] {
        rest = rest.trim_ascii_start().after(word)?;
    }
    let triple = rest.strip_suffix(b"\"")?.to_str().ok()?;
    (!triple.is_empty()).then_some(triple)
}
