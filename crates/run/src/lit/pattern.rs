//! The pattern of a substitution. A suite has about a hundred, and a command matches two or three.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use bstr::{BString, ByteSlice};
use fancy_regex::Regex;

use super::SyntaxError;

#[derive(Debug, Hash)]
pub(super) enum Pattern {
    Text(BString),
    Regex(LazyRegex),
}

/// A regular expression that is compiled only for a command that may match it.
#[derive(Debug)]
pub(super) struct LazyRegex {
    source: String,
    /// Text that every match holds.
    needle: String,
    compiled: OnceLock<Option<Regex>>,
}

impl Hash for LazyRegex {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

/// A unit of a Python pattern.
#[derive(Clone, Copy)]
enum Token<'a> {
    Literal(char),
    Quantifier(&'a str),
    /// Anything else, which Rust reads as Python does.
    Syntax(&'a str),
}

impl Pattern {
    pub(super) fn of_python(source: &str) -> Self {
        let literal = |token| match token {
            Token::Literal(char) => Some(char),
            _ => None,
        };
        match tokens(source).map(literal).collect::<Option<String>>() {
            Some(text) => Self::Text(text.into()),
            None => Self::Regex(LazyRegex {
                source: source.into(),
                needle: needle(source),
                compiled: OnceLock::new(),
            }),
        }
    }

    pub(super) fn is(&self, name: &[u8]) -> bool {
        matches!(self, Self::Text(text) if text == name)
    }

    pub(super) fn find_all(&self, command: &[u8]) -> Result<Vec<Range<usize>>, SyntaxError> {
        match self {
            Self::Text(text) => Ok(command
                .find_iter(text)
                .map(|start| start..start + text.len())
                .collect()),
            Self::Regex(regex) if command.contains_str(&regex.needle) => regex
                .find_all(command)
                .ok_or_else(|| SyntaxError::Pattern(regex.source.clone())),
            Self::Regex(_) => Ok(Vec::new()),
        }
    }
}

impl LazyRegex {
    fn find_all(&self, command: &[u8]) -> Option<Vec<Range<usize>>> {
        let regex = self
            .compiled
            .get_or_init(|| Regex::new(&translate(&self.source)).ok())
            .as_ref()?;
        let (mut matches, mut offset) = (Vec::new(), 0);
        for chunk in <[u8]>::utf8_chunks(command) {
            for found in regex.find_iter(chunk.valid()) {
                let found = found.ok()?;
                matches.push(offset + found.start()..offset + found.end());
            }
            offset += chunk.valid().len() + chunk.invalid().len();
        }
        Some(matches)
    }
}

fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let mut chars = rest.chars();
        let syntax = |len: usize| (Token::Syntax(&rest[..len]), len);
        let (token, len) = match (chars.next()?, chars.next()) {
            ('\\', Some(escaped)) if escaped.is_ascii_alphanumeric() => syntax(2),
            ('\\', Some(escaped)) => (Token::Literal(escaped), 1 + escaped.len_utf8()),
            ('[', _) => syntax(class_len(rest)),
            ('(', Some('?')) => syntax(2),
            ('(' | ')' | '|' | '.' | '^' | '$', _) => syntax(1),
            ('*' | '+' | '?', _) => (Token::Quantifier(&rest[..1]), 1),
            ('{', _) if let Some(len) = count_len(rest) => (Token::Quantifier(&rest[..len]), len),
            (char, _) => (Token::Literal(char), char.len_utf8()),
        };
        rest = &rest[len..];
        Some(token)
    })
}

/// The length of the class that `text` starts with. A `]` that comes first is a member.
fn class_len(text: &str) -> usize {
    let first = if text.starts_with("[^") { 2 } else { 1 };
    let mut bytes = text.bytes().enumerate().skip(first);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b']' if at > first => return at + 1,
            _ => {}
        }
    }
    text.len()
}

/// The length of a count such as `{2,3}`. To Python any other brace is text.
fn count_len(text: &str) -> Option<usize> {
    let (count, _) = text[1..].split_once('}')?;
    let is_count = !count.is_empty() && count.chars().all(|it| it.is_ascii_digit() || it == ',');
    is_count.then_some(count.len() + 2)
}

/// The longest run of text outside any group, or nothing if the pattern is too involved to tell.
fn needle(source: &str) -> String {
    let (mut runs, mut run, mut depth) = (Vec::new(), String::new(), 0_usize);
    let (mut tokens, sets_flags) = (tokens(source), |char: char| char.is_ascii_lowercase());
    while let Some(token) = tokens.next() {
        match token {
            Token::Literal(char) if depth == 0 => {
                run.push(char);
                continue;
            }
            Token::Quantifier(_) => drop(run.pop()),
            Token::Syntax("|") if depth == 0 => return String::new(),
            Token::Syntax("(?") => match tokens.next() {
                Some(Token::Literal(char)) if !sets_flags(char) => depth += 1,
                _ => return String::new(),
            },
            Token::Syntax("(") => depth += 1,
            Token::Syntax(")") => depth = depth.saturating_sub(1),
            // What follows these is the code of a character, not text.
            Token::Syntax(r"\x" | r"\u" | r"\U" | r"\N" | r"\0" | r"\1") => return String::new(),
            _ => {}
        }
        runs.push(std::mem::take(&mut run));
    }
    runs.into_iter()
        .chain([run])
        .max_by_key(String::len)
        .unwrap_or_default()
}

fn translate(source: &str) -> String {
    let mut translated = String::new();
    for token in tokens(source) {
        match token {
            Token::Literal(char) if r"\.+*?()|[]{}^$".contains(char) => {
                translated.extend(['\\', char])
            }
            Token::Literal(char) => translated.push(char),
            Token::Syntax(r"\Z") => translated.push_str(r"\z"),
            Token::Syntax(text) | Token::Quantifier(text) => translated.push_str(text),
        }
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    fn starts(pattern: &str, command: &[u8]) -> Vec<usize> {
        let matches = Pattern::of_python(pattern).find_all(command).unwrap();
        matches.into_iter().map(|found| found.start).collect()
    }

    #[test]
    fn patterns_match_as_in_python() {
        assert_eq!(
            starts(r"(?<![/-])\bcc\b", b"cc /cc \xff cc -cc ccc"),
            [0, 9]
        );
        assert_eq!(starts(r"%{a}\b", b"%{a}x %a"), [0]);
        assert_eq!(starts(r"\<a\b", b"a <a"), [2]);
        assert_eq!(starts("abcd?", b"abc"), [0]);
        assert_eq!(starts("ab{0,1}c", b"ac"), [0]);
        assert_eq!(starts("one|two", b"two"), [0]);
        assert_eq!(starts("(?i)one", b"ONE"), [0]);
        assert_eq!(starts("[(]a(bcd)*", b"(a"), [0]);
        assert_eq!(starts(r"\x41", b"A"), [0]);
    }
}
