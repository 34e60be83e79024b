//! The new text as it is written, and the syntax of a check line.

use std::borrow::Cow;

use bstr::ByteSlice;
use recheck_base::pattern;

/// Lines, each ended by LF.
#[derive(Default)]
pub(crate) struct Text(Vec<u8>);

impl<L: AsRef<[u8]>> FromIterator<L> for Text {
    fn from_iter<I: IntoIterator<Item = L>>(lines: I) -> Self {
        let mut text = Self::default();
        lines.into_iter().for_each(|line| text.line(line));
        text
    }
}

impl Text {
    pub(crate) fn line(&mut self, line: impl AsRef<[u8]>) {
        self.join(&[line.as_ref()]);
    }

    /// One line made of `parts`.
    pub(crate) fn join(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
        self.0.push(b'\n');
    }

    pub(crate) fn last_line(&self) -> Option<&[u8]> {
        self.0.strip_suffix(b"\n")?.rsplit_str("\n").next()
    }

    /// Removes lines from the end for as long as they match.
    pub(crate) fn pop_while(&mut self, matches: impl Fn(&[u8]) -> bool) {
        while let Some(line) = self.last_line().filter(|line| matches(line)) {
            self.0.truncate(self.0.len() - line.len() - 1);
        }
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

/// Writes the checks of one prefix.
pub(crate) struct BlockWriter<'a> {
    pub(crate) out: &'a mut Text,
    /// The comment marker, with any indentation.
    pub(crate) leader: &'a str,
    pub(crate) prefix: &'a str,
}

impl BlockWriter<'_> {
    pub(crate) const LABEL: &'static str = "-LABEL: ";
    pub(crate) const SAME: &'static str = "-SAME: ";
    pub(crate) const EMPTY: &'static str = "-EMPTY:";
    pub(crate) const NEXT: &'static str = "-NEXT:  ";
    /// A plain check that lines up with [`Self::NEXT`].
    pub(crate) const FIRST: &'static str = ":       ";
    /// A plain check on a line that a filter picked.
    pub(crate) const PICKED: &'static str = ":  ";

    /// `directive` is all that stands between the prefix and the pattern.
    pub(crate) fn check(&mut self, directive: &str, pattern: &[u8]) {
        self.out.join(&[
            self.leader.as_bytes(),
            b" ",
            self.prefix.as_bytes(),
            directive.as_bytes(),
            pattern,
        ]);
    }

    /// The line that parts two blocks.
    pub(crate) fn separator(&mut self) {
        self.out.line(self.leader);
    }
}

/// `text` as a pattern that matches itself, although FileCheck gives `{{` and `[[` a meaning.
pub(crate) fn escape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2_iter(b'{', b'[', text).any(|at| text.get(at + 1) == Some(&text[at])) {
        pattern!(r"\{\{+|\[\[+")
            .replace_all(text, |run: &regex::bytes::Captures<'_>| escape_run(&run[0]))
    } else {
        text.into()
    }
}

/// A regular expression for a run of brackets.
pub(crate) fn escape_run(run: &[u8]) -> Vec<u8> {
    let escaped: Vec<u8> = run.iter().flat_map(|&byte| [b'\\', byte]).collect();
    [b"{{", &escaped[..], b"}}"].concat()
}
