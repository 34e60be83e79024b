//! Where the functions of a test are.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_blank, is_name, without_comment};

use super::check_line::comment_text;
use super::source::Line;

/// How many lines may lie between `define` and the function's name.
const MAX_HEAD_LINES: usize = 20;

/// A function of the test.
pub struct Span<'a> {
    pub name: Cow<'a, [u8]>,
    /// Indices into the lines.
    pub lines: Range<usize>,
}

impl Span<'_> {
    /// Whether checks below the line with this index are the function's. Those of a function that
    /// takes one line stand below it.
    pub(crate) fn holds_checks_below(&self, index: usize) -> bool {
        index == self.lines.start || self.lines.start < index && index + 1 < self.lines.end
    }
}

/// The start of an IR function.
pub(crate) struct Define<'a> {
    /// The name as written, with any quotes.
    pub(crate) spelling: &'a [u8],
    /// How many lines after `define` the name is.
    pub(crate) name_offset: usize,
    /// Whether the function ends on the line of its name.
    is_one_line: bool,
}

impl<'a> Define<'a> {
    /// Reads the function that starts at the first of `lines`.
    pub(crate) fn at(lines: &[Line<'a>]) -> Option<Self> {
        let rest = lines.first()?.text.trim_ascii_start().after("define")?;
        if rest.first().is_some_and(|&byte| !is_blank(byte)) {
            return None;
        }
        let code = lines
            .iter()
            .take(MAX_HEAD_LINES)
            .enumerate()
            .filter(|(_, line)| comment_text(line.text).is_none());
        let (name_offset, rest) = code
            .into_iter()
            .find_map(|(offset, line)| Some((offset, line.text.split_once_str("@")?.1)))?;
        let (spelling, rest) = split_ir_name(rest)?;
        let rest = without_comment(rest).trim_ascii();
        let is_one_line =
            rest.ends_with(b"}") && rest.rsplit_str(")").any(|part| part.contains(&b'{'));
        (rest.is_empty() || rest.starts_with(b"(")).then_some(Self {
            spelling,
            name_offset,
            is_one_line,
        })
    }

    pub(crate) fn name(&self) -> Cow<'a, [u8]> {
        unquote(self.spelling)
    }
}

/// Splits the name that follows an `@` from the rest.
pub(crate) fn split_ir_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    match text.after("\"") {
        Some(quoted) => text.split_at_checked(quoted.find_byte(b'"')? + 2),
        None => text.some_of(|byte| is_name(byte) || !byte.is_ascii()),
    }
}

/// A name of IR or YAML without its quotes and escapes.
pub(crate) fn unquote(spelling: &[u8]) -> Cow<'_, [u8]> {
    match spelling {
        [b'\'', name @ .., b'\''] => name.replace("''", "'").into(),
        [b'"', name @ .., b'"'] if !name.contains(&b'\\') => name.into(),
        [b'"', name @ .., b'"'] => pattern!(r#"\\(?:x?([[:xdigit:]]{2})|(["\\]))"#).replace_all(
            name,
            |escape: &regex::bytes::Captures<'_>| {
                let hex = escape
                    .get(1)
                    .and_then(|hex| u8::from_str_radix(hex.as_bytes().to_str().ok()?, 16).ok());
                [hex.unwrap_or(escape[0][1])]
            },
        ),
        _ => spelling.into(),
    }
}

/// The name as written, if the line is the `name:` key of a machine function.
pub(crate) fn machine_function_name(line: &[u8]) -> Option<&[u8]> {
    let value = line.after("name:")?.trim_ascii();
    let is_quoted = value.starts_with_any(&["'", "\""]);
    Some(if is_quoted {
        value
    } else {
        value.run_of(|byte| !is_blank(byte)).0
    })
    .filter(|name| !name.is_empty())
}

/// The IR functions, and then the machine functions.
pub(crate) fn functions<'a>(lines: &[Line<'a>]) -> Vec<Span<'a>> {
    let mut spans: Vec<Span<'a>> = Vec::new();
    let mut is_open = false;
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim_ascii_start();
        let start = match text.first() {
            Some(b'd') => {
                Define::at(&lines[index..]).map(|define| (define.name(), !define.is_one_line))
            }
            Some(b'n') => machine_function_name(line.text).map(|name| (unquote(name), true)),
            _ => None,
        };
        if let Some((name, goes_on)) = start {
            spans.push(Span {
                name,
                lines: index..index + 1,
            });
            is_open = goes_on;
        } else if let Some(span) = spans.last_mut().filter(|_| is_open) {
            let is_machine = lines[span.lines.start].text.starts_with(b"name:");
            span.lines.end = index + 1;
            is_open = !if is_machine {
                line.text.starts_with_any(&["...", "---"])
            } else {
                text.starts_with(b"}")
            };
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::source;

    #[test]
    fn functions_are_found_however_they_are_laid_out() {
        let text = b"define void @one() { ret void }\ndefine void\n@\"t\\77o\"() {\n}\nname: 'it''s'\n...\n";
        let found: Vec<_> = functions(&source::lines(text))
            .into_iter()
            .map(|span| (span.name.into_owned(), span.lines))
            .collect();
        assert_eq!(
            found,
            [
                (b"one".into(), 0..1),
                (b"two".into(), 1..4),
                (b"it's".into(), 4..6)
            ]
        );
    }
}
