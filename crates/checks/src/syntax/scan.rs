//! Small tools for reading bytes.

use bstr::ByteSlice;

/// A regular expression over bytes, compiled on first use.
macro_rules! pattern {
    ($pattern:expr) => {{
        lazy_static::lazy_static! {
            static ref REGEX: ::regex::bytes::Regex =
                ::regex::bytes::RegexBuilder::new($pattern).unicode(false).build().expect("the pattern is valid");
        }
        &*REGEX
    }};
}
pub(crate) use pattern;

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A byte of an unquoted name in IR.
pub(crate) fn is_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'$' | b'.' | b'-')
}

pub(crate) fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

/// Ways to take a line apart from the left.
pub(crate) trait Scan {
    /// What follows `prefix`.
    fn after(&self, prefix: impl AsRef<[u8]>) -> Option<&[u8]>;

    /// The leading run of bytes in `class`, and the rest.
    fn run_of(&self, class: impl Fn(u8) -> bool) -> (&[u8], &[u8]);

    /// The same, if the run is not empty.
    fn some_of(&self, class: impl Fn(u8) -> bool) -> Option<(&[u8], &[u8])> {
        Some(self.run_of(class)).filter(|(run, _)| !run.is_empty())
    }

    fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.after(prefix).is_some())
    }

    /// The number that the leading digits spell.
    fn leading_number(&self) -> Option<usize> {
        self.run_of(is_digit).0.to_str().ok()?.parse().ok()
    }

    fn is_indented(&self) -> bool {
        self.some_of(is_blank).is_some()
    }

    /// Whether it is not empty, and all in `class`.
    fn is_all(&self, class: impl Fn(u8) -> bool) -> bool {
        self.some_of(class).is_some_and(|(_, rest)| rest.is_empty())
    }
}

impl Scan for [u8] {
    fn after(&self, prefix: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.strip_prefix(prefix.as_ref())
    }

    fn run_of(&self, class: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
        self.split_at(
            self.iter()
                .position(|&byte| !class(byte))
                .unwrap_or(self.len()),
        )
    }
}

/// The range that `first` through `last` take up in `whole`, of which both are slices.
pub(crate) fn extent(whole: &[u8], first: &[u8], last: &[u8]) -> std::ops::Range<usize> {
    let range = |part| whole.subslice_range(part).unwrap_or_default();
    range(first).start..range(last).end
}

/// Appends `text` with each run of blanks as one space.
pub(crate) fn push_squeezed(out: &mut Vec<u8>, text: &[u8]) {
    let start = out.len();
    out.resize(start + text.len(), 0);
    let (mut len, mut was_blank) = (start, false);
    // Written without branches, as every byte of every tool's output passes through here.
    for &byte in text {
        let blank = is_blank(byte);
        out[len] = if blank { b' ' } else { byte };
        len += usize::from(!(blank && was_blank));
        was_blank = blank;
    }
    out.truncate(len);
}

pub(crate) fn squeezed(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    push_squeezed(&mut out, text);
    out
}

/// The line without its `;` comment and the whitespace before that. Quotes are not respected.
pub(crate) fn without_comment(line: &[u8]) -> &[u8] {
    line.find_byte(b';')
        .map_or(line, |at| line[..at].trim_ascii_end())
}

pub(crate) fn to_string(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}
