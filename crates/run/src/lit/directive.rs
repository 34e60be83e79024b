//! Finds lit's directives in a test, and joins each with its continuations.

use std::borrow::Cow;
use std::ops::Range;

use bstr::{BString, ByteSlice};
use recheck_base::pattern;
use regex::bytes::Captures;

use super::SyntaxError;

/// A RUN line, joined with its continuations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunLine {
    /// The number of its first line, from 1.
    pub number: usize,
    /// Where its text is in the test: one range of bytes for each line.
    pub spans: Vec<Range<usize>>,
    /// The command before any substitution.
    pub text: BString,
    /// Why it has no steps, if it cannot be understood.
    pub problem: Option<SyntaxError>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keyword {
    Run,
    Define,
    Requires,
    Unsupported,
    ExpectFailure,
}

pub(super) struct Directive {
    pub(super) keyword: Keyword,
    pub(super) line: RunLine,
    /// Its text, with the numbers that `%(line)` stands for.
    pub(super) value: Vec<u8>,
}

/// lit finds a keyword anywhere in a line. Other directives may stand between the lines of one.
pub(super) fn read_all(test: &[u8]) -> Vec<Directive> {
    let mut directives: Vec<Directive> = Vec::new();
    // For each keyword, the directive that waits for a continuation.
    let mut unfinished = [None; Keyword::ExpectFailure as usize + 1];
    let (mut number, mut position) = (1, 0);
    let keywords = pattern!(r"RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.");
    while let Some(found) = keywords.find_at(test, position) {
        number += memchr::memchr_iter(b'\n', &test[position..found.start()]).count();
        position = test[found.end()..]
            .find_byte(b'\n')
            .map_or(test.len(), |len| found.end() + len);
        let text = test[found.end()..position].trim_ascii_end();
        let keyword = match found.as_bytes() {
            b"RUN:" => Keyword::Run,
            b"DEFINE:" | b"REDEFINE:" => Keyword::Define,
            b"REQUIRES:" => Keyword::Requires,
            b"UNSUPPORTED:" => Keyword::Unsupported,
            b"XFAIL:" => Keyword::ExpectFailure,
            _ if text.is_empty() => break,
            _ => continue,
        };
        let index = unfinished[keyword as usize].unwrap_or(directives.len());
        if index == directives.len() {
            directives.push(Directive::new(keyword, number));
        }
        directives[index].extend(text, found.end(), number);
        unfinished[keyword as usize] = text.ends_with(b"\\").then_some(index);
    }
    directives
}

impl Directive {
    fn new(keyword: Keyword, number: usize) -> Self {
        let line = RunLine {
            number,
            spans: Vec::new(),
            text: BString::default(),
            problem: None,
        };
        Self {
            keyword,
            line,
            value: Vec::new(),
        }
    }

    /// Adds the `text` at offset `start` and line `number`, in place of any final backslash.
    fn extend(&mut self, mut text: &[u8], start: usize, number: usize) {
        self.line.spans.push(start..start + text.len());
        self.line.text.pop();
        self.line.text.extend(text);

        self.value.pop();
        if self.keyword == Keyword::Define {
            self.value.truncate(self.value.trim_ascii_end().len());
            self.value.push(b' ');
            text = text.trim_ascii_start();
        }
        self.value.extend(&*with_line_numbers(text, number));
    }
}

fn with_line_numbers(text: &[u8], number: usize) -> Cow<'_, [u8]> {
    if !text.contains_str("%(line") {
        return text.into();
    }
    pattern!(r"%\(line(?: *([+-]) *([0-9]{1,9}))?\)").replace_all(text, |found: &Captures<'_>| {
        let offset = found
            .iter()
            .skip(1)
            .flatten()
            .map(|part| part.as_bytes().to_str_lossy());
        let offset: i64 = offset.collect::<String>().parse().unwrap_or(0);
        (number as i64 + offset).to_string()
    })
}
