//! The pattern of a substitution. A suite has about a hundred, and a command matches two or three.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use bstr::{BString, ByteSlice};
use fancy_regex::{Expander, Regex};
use recheck_base::python;

use super::SyntaxError;

#[derive(Debug, Hash)]
pub(super) enum Matcher {
    Text(BString),
    Regex(LazyRegex),
}

/// What a pattern is replaced by.
#[derive(Debug, Hash)]
pub(super) struct Value {
    pub(super) text: BString,
    /// Whether `\1` stands for a group of the pattern, as under lit's `SubstituteCaptures`.
    pub(super) has_groups: bool,
}

/// Where a pattern matches, and what takes its place there.
pub(super) type Use<'v> = (Range<usize>, Cow<'v, [u8]>);

impl Value {
    pub(super) fn plain(text: impl Into<BString>) -> Self {
        Self {
            text: text.into(),
            has_groups: false,
        }
    }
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

impl Matcher {
    pub(super) fn of_python(source: &str) -> Self {
        match python::as_text(source) {
            Some(text) => Self::Text(text.into()),
            None => Self::Regex(LazyRegex {
                source: source.into(),
                needle: python::required_text(source),
                compiled: OnceLock::new(),
            }),
        }
    }

    pub(super) fn is(&self, name: &[u8]) -> bool {
        matches!(self, Self::Text(text) if text == name)
    }

    /// Each match in `command`, with what takes its place.
    pub(super) fn find_all<'v>(
        &self,
        command: &[u8],
        value: &'v Value,
    ) -> Result<Vec<Use<'v>>, SyntaxError> {
        match self {
            Self::Text(text) => {
                let found = command.find_iter(text);
                Ok(found
                    .map(|start| (start..start + text.len(), value.text.as_bytes().into()))
                    .collect())
            }
            Self::Regex(regex) if command.contains_str(&regex.needle) => regex
                .find_all(command, value)
                .ok_or_else(|| SyntaxError::Pattern(regex.source.clone())),
            Self::Regex(_) => Ok(Vec::new()),
        }
    }
}

impl LazyRegex {
    fn find_all<'v>(&self, command: &[u8], value: &'v Value) -> Option<Vec<Use<'v>>> {
        let compile = || Regex::new(&python::translate(&self.source)).ok();
        let regex = self.compiled.get_or_init(compile).as_ref()?;
        let (mut matches, mut offset) = (Vec::new(), 0);
        for chunk in <[u8]>::utf8_chunks(command) {
            for groups in regex.captures_iter(chunk.valid()) {
                let groups = groups.ok()?;
                let (found, text) = (groups.get(0)?, &value.text);
                let text = if value.has_groups {
                    Expander::python()
                        .expansion(text.to_str().ok()?, &groups)
                        .into_bytes()
                        .into()
                } else {
                    text.as_bytes().into()
                };
                matches.push((offset + found.start()..offset + found.end(), text));
            }
            offset += chunk.valid().len() + chunk.invalid().len();
        }
        Some(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::{Matcher, Value};

    fn starts(pattern: &str, command: &[u8]) -> Vec<usize> {
        let value = Value::plain("");
        let matches = Matcher::of_python(pattern)
            .find_all(command, &value)
            .unwrap();
        matches.into_iter().map(|(range, _)| range.start).collect()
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
