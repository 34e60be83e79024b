//! A word of a command. Paths stay symbolic until it runs, so no file name is ever read as syntax.

use std::fmt;

use bstr::{BString, ByteSlice};

/// A piece of a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Literal bytes.
    Text(BString),
    /// An unquoted `*` or `?`.
    Wildcard(u8),
    /// `%s`
    Test,
    /// `%S`
    TestDir,
    /// `%p`, which is the same.
    TestParent,
    /// `%basename_t` or `%{s:basename}`
    TestName,
    /// `%t`
    Temp,
    /// `%T`
    TempDir,
    /// The folder of Clang's own headers, within `%clang_cc1`.
    ClangHeaders,
}

/// The spellings of each symbolic part. The first is the one displayed.
const SPELLINGS: &[(Part, &[&str])] = &[
    (Part::Test, &["%s", "%/s", "%{s:real}", "%{/s:real}"]),
    (Part::TestDir, &["%S", "%/S", "%{S:real}", "%{/S:real}"]),
    (Part::TestParent, &["%p", "%/p", "%{p:real}", "%{/p:real}"]),
    (
        Part::TestName,
        &["%basename_t", "%{s:basename}", "%{t:stem}"],
    ),
    (Part::Temp, &["%t", "%/t", "%{t:real}", "%{/t:real}"]),
    (Part::TempDir, &["%T", "%/T"]),
    (Part::ClangHeaders, &["%{clang-headers}"]),
];

/// One word of a command, after quotes are removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(Vec<Part>);

impl Word {
    /// The pieces, in order.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The word's bytes, if it is all literal.
    pub fn literal(&self) -> Option<&[u8]> {
        match self.parts() {
            [] => Some(b""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether the word is exactly this literal text.
    pub fn is(&self, text: &str) -> bool {
        self.literal() == Some(text.as_bytes())
    }

    /// Whether the word is exactly `%s`.
    pub fn is_test(&self) -> bool {
        self.0 == [Part::Test]
    }

    pub(crate) fn mentions_temp(&self) -> bool {
        self.0
            .iter()
            .any(|part| matches!(part, Part::Temp | Part::TempDir))
    }

    /// The rest of the word, if it starts with this literal text.
    pub(crate) fn strip_prefix(&self, prefix: &[u8]) -> Option<Self> {
        let [Part::Text(first), others @ ..] = self.parts() else {
            return None;
        };
        let rest = Some(first.strip_prefix(prefix)?).filter(|rest| !rest.is_empty());
        Some(Self(
            rest.map(|rest| Part::Text(rest.into()))
                .into_iter()
                .chain(others.iter().cloned())
                .collect(),
        ))
    }

    pub(super) fn push(&mut self, part: Part) {
        self.0.push(part);
    }

    pub(super) fn push_byte(&mut self, byte: u8) {
        match self.0.last_mut() {
            Some(Part::Text(text)) => text.push(byte),
            _ => self.0.push(Part::Text([byte].into())),
        }
    }

    /// Appends the substitution or the byte that `text` starts with, and returns what follows it.
    pub(super) fn push_next<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let Some((&byte, rest)) = text.split_first() else {
            return text;
        };
        if byte == b'%' {
            for (part, spellings) in SPELLINGS {
                if let Some(rest) = spellings
                    .iter()
                    .find_map(|spelling| text.strip_prefix(spelling.as_bytes()))
                {
                    self.push(part.clone());
                    return rest;
                }
            }
        }
        self.push_byte(byte);
        text.strip_prefix(b"%%").unwrap_or(rest)
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(vec![Part::Text(text.into())])
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => text.as_bstr().fmt(f),
            Part::Wildcard(byte) => char::from(*byte).fmt(f),
            _ => SPELLINGS
                .iter()
                .filter(|(known, _)| known == part)
                .try_for_each(|(_, names)| names[0].fmt(f)),
        })
    }
}
