//! The pattern of a check, cut into text, regular expressions and variables.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_word};

/// A part of a pattern, with any brackets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part<'a> {
    Text(&'a [u8]),
    /// As in `{{.*}}`.
    Regex(&'a [u8]),
    /// As in `[[X]]`, `[[X:%.*]]` or `[[#N+1]]`.
    Variable(&'a [u8]),
}

impl<'a> Part<'a> {
    pub(crate) fn as_bytes(self) -> &'a [u8] {
        let (Self::Text(bytes) | Self::Regex(bytes) | Self::Variable(bytes)) = self;
        bytes
    }
}

pub(crate) fn parts(mut pattern: &[u8]) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let mut openings = memchr::memchr2_iter(b'{', b'[', pattern);
        let part = match openings.find_map(|at| Some((at, bracketed(&pattern[at..])?))) {
            Some((0, part)) => part,
            Some((at, _)) => Part::Text(&pattern[..at]),
            None if pattern.is_empty() => return None,
            None => Part::Text(pattern),
        };
        pattern = &pattern[part.as_bytes().len()..];
        Some(part)
    })
}

/// The regular expression or the variable that `text` starts with.
fn bracketed(text: &[u8]) -> Option<Part<'_>> {
    match text.after("{{") {
        Some(inner) => Some(Part::Regex(&text[..inner.find("}}")? + 4])),
        None => Some(Part::Variable(&text[..variable_len(text)?])),
    }
}

/// The length of the `[[NAME]]` or `[[NAME:pattern]]` that `text` starts with.
pub fn variable_len(text: &[u8]) -> Option<usize> {
    let inner = text.after("[[").filter(|inner| !inner.starts_with(b"["))?;
    let mut depth = 0;
    for (at, &byte) in inner.iter().enumerate() {
        match byte {
            b']' if depth == 0 => return inner[at..].starts_with(b"]]").then_some(at + 4),
            b']' => depth -= 1,
            b'[' if depth > 0 && inner[at - 1] == b'[' && inner.get(at + 1) != Some(&b':') => {
                return None;
            }
            b'[' => depth += 1,
            _ => {}
        }
    }
    None
}

/// The pieces of text that any match of the pattern contains, without blanks at their ends.
pub(crate) fn literals(pattern: &[u8]) -> impl Iterator<Item = &[u8]> {
    parts(pattern).filter_map(|part| match part {
        Part::Text(text) => Some(text.trim_ascii()).filter(|text| !text.is_empty()),
        Part::Regex(_) | Part::Variable(_) => None,
    })
}

/// What a pattern does with a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mention {
    Definition,
    Use,
}

/// The names of the variables that a pattern defines, or of those that it uses.
pub(crate) fn variables(pattern: &[u8], wanted: Mention) -> impl Iterator<Item = &[u8]> {
    parts(pattern).filter_map(move |part| {
        let Part::Variable(variable) = part else {
            return None;
        };
        let mut inner = variable.strip_circumfix(b"[[", b"]]")?.trim_prefix(b"#");
        // A numeric variable may follow a format, as in `[[#%x,ADDRESS:]]`.
        if inner.starts_with(b"%") {
            inner = inner.split_once_str(",")?.1;
        }
        let (name, rest) = inner
            .trim_ascii_start()
            .some_of(|byte| is_word(byte) || byte == b'$')?;
        let mention = match rest.trim_ascii_start() {
            [b':', ..] => Mention::Definition,
            _ => Mention::Use,
        };
        (mention == wanted).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn brackets_may_nest_and_touch() {
        let pattern = b"ld v[[[A:[0-9]+]]:[[$B]]] {{[[:space:]]}} [[#%x,C:]] [[#D+1]] [[@LINE]] [[";
        assert_eq!(bstr::join("|", literals(pattern)), b"ld v[|:|]|[[");
        let names = |wanted| variables(pattern, wanted).map(ByteSlice::as_bstr).join(" ");
        assert_eq!(names(Mention::Definition), "A C");
        assert_eq!(names(Mention::Use), "$B D");
    }
}
