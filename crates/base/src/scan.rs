//! Small tools for reading bytes.

use std::ops::Range;

use bstr::ByteSlice;

/// Whether the byte is a space or a tab.
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether the byte is a letter, a digit or `_`.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A byte of an unquoted name in IR.
pub fn is_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'$' | b'.' | b'-')
}

/// Whether the byte is a decimal digit.
pub fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

/// Ways to take a line apart from the left.
pub trait Scan {
    /// What follows `prefix`.
    fn after(&self, prefix: impl AsRef<[u8]>) -> Option<&[u8]>;

    /// The leading run of bytes in `class`, and the rest.
    fn run_of(&self, class: impl Fn(u8) -> bool) -> (&[u8], &[u8]);

    /// The leading run of bytes in `class` and the rest, unless that run is empty.
    fn some_of(&self, class: impl Fn(u8) -> bool) -> Option<(&[u8], &[u8])> {
        Some(self.run_of(class)).filter(|(run, _)| !run.is_empty())
    }

    /// Whether it starts with one of `prefixes`.
    fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.after(prefix).is_some())
    }

    /// The number that the leading digits spell.
    fn leading_number(&self) -> Option<usize> {
        self.run_of(is_digit).0.to_str().ok()?.parse().ok()
    }

    /// Whether it starts with a blank.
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
pub fn extent(whole: &[u8], first: &[u8], last: &[u8]) -> Range<usize> {
    let range = |part| whole.subslice_range(part).unwrap_or_default();
    range(first).start..range(last).end
}

/// The pieces of `text` before, between and after the `ranges`, which are in order.
pub fn outside(
    text: &[u8],
    ranges: impl Iterator<Item = Range<usize>>,
) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    ranges
        .chain(std::iter::once(text.len()..text.len()))
        .map(move |range| {
            let piece = text.get(start..range.start).unwrap_or_default();
            start = start.max(range.end);
            piece
        })
}

/// `text` with each range replaced. The ranges must be in order, and must not overlap.
pub fn splice(
    text: &[u8],
    edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<[u8]>)>,
) -> Vec<u8> {
    let (mut new, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        new.extend_from_slice(&text[copied..range.start]);
        new.extend_from_slice(replacement.as_ref());
        copied = range.end;
    }
    new.extend_from_slice(&text[copied..]);
    new
}

/// Appends `text` with each run of blanks as one space.
pub fn push_squeezed(out: &mut Vec<u8>, text: &[u8]) {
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

/// `text` with each run of blanks as one space.
pub fn squeezed(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    push_squeezed(&mut out, text);
    out
}

/// The line without its `;` comment and the whitespace before that. Quotes are not respected.
pub fn without_comment(line: &[u8]) -> &[u8] {
    line.find_byte(b';')
        .map_or(line, |at| line[..at].trim_ascii_end())
}

/// The bytes as a string for a message, with U+FFFD for what is not UTF-8.
pub fn to_string(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}
