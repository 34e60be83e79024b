//! Recognises check lines.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_digit, is_word};
use rustc_hash::FxHashSet;

use super::pattern::{self, Part};

/// What a check line asks of FileCheck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Plain,
    Next,
    Same,
    Empty,
    Label,
    Not,
    Dag,
    Count,
}

impl Directive {
    const SUFFIXES: [(&str, Self); 6] = [
        ("-NEXT", Self::Next),
        ("-LABEL", Self::Label),
        ("-SAME", Self::Same),
        ("-EMPTY", Self::Empty),
        ("-NOT", Self::Not),
        ("-DAG", Self::Dag),
    ];

    fn split(name: &[u8]) -> (&[u8], Self) {
        let strip = |&(suffix, directive): &(&str, Self)| {
            Some((name.strip_suffix(suffix.as_bytes())?, directive))
        };
        Self::SUFFIXES
            .iter()
            .find_map(strip)
            .unwrap_or((name, Self::Plain))
    }

    /// Whether it means nothing without the check before it.
    pub fn follows_on(self) -> bool {
        matches!(self, Self::Next | Self::Same | Self::Empty)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CheckLine<'a> {
    pub prefix: &'a [u8],
    pub directive: Directive,
    /// All that follows the colon.
    pub padded_pattern: &'a [u8],
}

impl<'a> CheckLine<'a> {
    /// Reads a comment of the shape that LLVM's scripts take for a check line, whatever its prefix.
    pub(crate) fn parse(line: &'a [u8]) -> Option<Self> {
        let (name, padded_pattern) = comment_text(line)?.trim_start().split_once_str(":")?;
        let (prefix, directive) = Directive::split(name);
        (!name.is_empty()).then_some(Self {
            prefix,
            directive,
            padded_pattern,
        })
    }

    pub fn pattern(&self) -> &'a [u8] {
        self.padded_pattern.trim_ascii()
    }

    /// Whether it is there only so that its prefix counts as used.
    pub(crate) fn is_stub(&self) -> bool {
        self.directive == Directive::Plain && self.pattern() == b"{{.*}}"
    }

    /// Whether its pattern is set off as those in a generated listing are.
    pub(crate) fn is_padded(&self) -> bool {
        self.padded_pattern.starts_with(b"  ")
    }

    /// Whether it is on the `Function Attrs:` comment that IR has above a function.
    pub fn is_on_attributes(&self) -> bool {
        self.directive == Directive::Plain && self.pattern().starts_with(b"Function Attrs:")
    }

    /// Whether it is of a kind that stands above the body of a function.
    pub fn is_heading(&self) -> bool {
        matches!(self.directive, Directive::Label | Directive::Same) || self.is_on_attributes()
    }

    /// Whether it says where its line starts or ends, as `{{$}}` does.
    pub(crate) fn is_anchored(&self) -> bool {
        pattern::parts(self.pattern()).any(|part| {
            matches!(part, Part::Regex(regex)
                if regex.ends_with(b"$}}") && !regex.ends_with(br"\$}}")
                    || regex.starts_with(b"{{^") && self.directive != Directive::Label)
        })
    }

    /// Whether a RUN line with these prefixes reads it.
    pub(crate) fn is_for(&self, prefixes: &[String]) -> bool {
        prefixes
            .iter()
            .any(|prefix| prefix.as_bytes() == self.prefix)
    }
}

/// What follows the marker of a line that is a comment.
pub fn comment_text(line: &[u8]) -> Option<&[u8]> {
    match line.trim_ascii_start() {
        [b';' | b'#', text @ ..] | [b'/', b'/', text @ ..] => Some(text),
        _ => None,
    }
}

/// Whether the line holds only `marker`, or `marker` and a dot, as between blocks of checks.
pub(crate) fn is_separator(line: &[u8], marker: &str) -> bool {
    matches!(line.trim_ascii().after(marker), Some(b"" | b"."))
}

/// Whether the line holds only a comment marker, or a marker and a dot.
pub(crate) fn is_any_separator(line: &[u8]) -> bool {
    matches!(comment_text(line.trim_ascii_end()), Some(b"" | b"."))
}

/// A set of check prefixes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prefixes<'p>(pub(crate) FxHashSet<&'p [u8]>);

impl<'p> FromIterator<&'p String> for Prefixes<'p> {
    fn from_iter<I: IntoIterator<Item = &'p String>>(prefixes: I) -> Self {
        Self(prefixes.into_iter().map(String::as_bytes).collect())
    }
}

impl Prefixes<'_> {
    pub(crate) fn contains(&self, prefix: impl AsRef<[u8]>) -> bool {
        self.0.contains(prefix.as_ref())
    }

    /// The line as a check with one of these prefixes, if regenerating would replace it.
    pub(crate) fn check<'a>(&self, line: &'a [u8]) -> Option<CheckLine<'a>> {
        let check = CheckLine::parse(line)?;
        if self.contains(check.prefix) {
            return Some(check);
        }
        // A prefix may itself end like a directive, as `SEL-DAG` does.
        let name = comment_text(line)?.trim_start().split_str(":").next()?;
        self.contains(name).then_some(CheckLine {
            prefix: name,
            directive: Directive::Plain,
            ..check
        })
    }

    pub(crate) fn owns(&self, line: &[u8]) -> bool {
        self.check(line).is_some()
    }

    /// The check that FileCheck would find in the line, even behind code, and the text before it.
    pub(crate) fn find<'a>(&self, line: &'a [u8]) -> Option<(&'a [u8], CheckLine<'a>)> {
        if let Some(check) = self.check(line) {
            return Some((b"", check));
        }
        let mut searched = 0;
        let (start, check) = memchr::memchr_iter(b':', line).find_map(|colon| {
            let head = &line[std::mem::replace(&mut searched, colon)..colon];
            let word = head.trim_suffix(b"{LITERAL}");
            let name = &word[word
                .iter()
                .rposition(|&byte| !is_word(byte) && byte != b'-')
                .map_or_default(|at| at + 1)..];
            let (prefix, directive) = match name.rsplit_once_str("-COUNT-") {
                Some((prefix, count)) if count.is_all(is_digit) => (prefix, Directive::Count),
                _ => Directive::split(name),
            };
            let start = colon - (head.len() - word.len()) - name.len();
            self.contains(prefix).then_some((
                start,
                CheckLine {
                    prefix,
                    directive,
                    padded_pattern: &line[colon + 1..],
                },
            ))
        })?;
        let before =
            line[..start].trim_end_with(|c| c.is_whitespace() || matches!(c, ';' | '#' | '/'));
        // Any language's comment marker may lead a check. A bracket is code, and `/*` must be closed.
        let is_marker = before.trim().is_all(|byte| b"-%!@*'\"/;#".contains(&byte))
            && !before.contains_str("/*");
        let before = if is_marker { b"" } else { before };
        (!before.contains_str("RUN:") && !before.contains_str("COM:")).then_some((before, check))
    }
}
