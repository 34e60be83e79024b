//! A word of a command. Paths stay symbolic until it runs, so no file name is ever read as syntax.

use std::fmt;

use bstr::{BString, ByteSlice};
use recheck_base::tool;

use super::SyntaxError;

/// A piece of a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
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
    /// `%{s:stem}`, which is that name without its last extension.
    TestStem,
    /// `%t`
    Temp,
    /// The folder of Clang's own headers, within `%clang_cc1`.
    ClangHeaders,
    /// One of the paths, in another form.
    Reshaped(PathForm, Box<Segment>),
    /// `%{readfile:…}`, which is the text of a file when the command starts.
    FileText(Word),
}

/// A form that lit can give a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathForm {
    /// With links resolved, as in `%{t:real}`.
    Real,
    /// Without the first slash, as in `%:s`.
    Rootless,
    /// With `@` and `&` escaped for sed, as in `%{/s:regex_replacement}`.
    Replacement,
}

/// The spellings of each symbolic segment that has one form. The first is the one displayed.
const SPELLINGS: &[(Segment, &[&str])] = &[
    // Only the test's own path leads a tool to the text in memory, so its links stay unresolved.
    (Segment::Test, &["%s", "%/s", "%{s:real}", "%{/s:real}"]),
    (Segment::TestDir, &["%S", "%/S"]),
    (Segment::TestParent, &["%p", "%/p"]),
    (
        Segment::TestName,
        &["%basename_t", "%{s:basename}", "%{t:stem}"],
    ),
    (Segment::TestStem, &["%{s:stem}"]),
    (Segment::Temp, &["%t", "%/t", "%/et"]),
    (Segment::ClangHeaders, &["%{clang-headers}"]),
];

/// What stands before and after the letter of a path in each form.
const FORMS: &[(PathForm, &str, &str)] = &[
    (PathForm::Real, "%{", ":real}"),
    (PathForm::Real, "%{/", ":real}"),
    (PathForm::Rootless, "%:", ""),
    (PathForm::Replacement, "%{/", ":regex_replacement}"),
];

const READ_FILE: &str = "%{readfile:";

impl Segment {
    /// The symbolic segment that `text` starts with, and what follows it.
    fn split_off(text: &[u8]) -> Option<(Self, &[u8])> {
        for (segment, spellings) in SPELLINGS {
            if let Some(rest) = spellings
                .iter()
                .find_map(|spelling| text.strip_prefix(spelling.as_bytes()))
            {
                return Some((segment.clone(), rest));
            }
        }
        FORMS.iter().find_map(|(form, before, after)| {
            let (letter, rest) = text.strip_prefix(before.as_bytes())?.split_first()?;
            let (path, _) = SPELLINGS
                .iter()
                .find(|(_, spellings)| spellings[0].as_bytes() == [b'%', *letter])?;
            Some((
                Self::Reshaped(*form, Box::new(path.clone())),
                rest.strip_prefix(after.as_bytes())?,
            ))
        })
    }

    /// Whether `rest` shows that this was only the start of a longer name, as `%s` is of `%shlibext`.
    fn begins_other_name(&self, rest: &[u8]) -> bool {
        let letters = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        match self {
            Self::Test | Self::TestDir | Self::TestParent => letters > 0,
            // `%tout` is a common name for a file, and `%target_triple` is not.
            Self::Temp => rest.starts_with(b"arget") || rest.starts_with(b"est_"),
            _ => false,
        }
    }

    fn mentions_temp(&self) -> bool {
        match self {
            Self::Temp => true,
            Self::Reshaped(_, path) => path.mentions_temp(),
            Self::FileText(file) => file.mentions_temp(),
            _ => false,
        }
    }
}

/// One word of a command, after quotes are removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(Vec<Segment>);

impl Word {
    /// The pieces, in order.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The word's bytes, if it is all literal.
    pub fn literal(&self) -> Option<&[u8]> {
        match self.segments() {
            [] => Some(b""),
            [Segment::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Whether the word is exactly this literal text.
    pub fn is(&self, text: &str) -> bool {
        self.literal() == Some(text.as_bytes())
    }

    /// Whether the word is exactly `%s`.
    pub fn is_test(&self) -> bool {
        self.0 == [Segment::Test]
    }

    pub(crate) fn mentions_temp(&self) -> bool {
        self.0.iter().any(Segment::mentions_temp)
    }

    /// What is known of the tool that has this word as its name.
    pub(super) fn tool(&self) -> &'static tool::Profile {
        tool::named(
            self.literal()
                .and_then(|name| name.to_str().ok())
                .unwrap_or_default(),
        )
    }

    /// The name of the tool that this word would start.
    pub(super) fn tool_name(&self) -> Self {
        match self.segments() {
            [before @ .., Segment::Text(end)] if before.is_empty() || end.contains(&b'/') => end
                .to_str()
                .map_or_else(|_| self.clone(), |end| tool::name(end).into()),
            _ => self.clone(),
        }
    }

    /// The substitution that was not made in this name of a program.
    pub(super) fn leftover_in_program(&self) -> Option<String> {
        // lit would read `%toy` as `%t` and `oy`, but no such program exists.
        let is_leftover = match self.segments() {
            [Segment::Text(name), ..] => name.starts_with(b"%"),
            [_, Segment::Text(rest), ..] => rest.first().is_some_and(u8::is_ascii_alphabetic),
            _ => false,
        };
        is_leftover.then(|| self.to_string())
    }

    /// The substitution that was not made in this argument. Here `%eax` may be meant as it stands, and `%{x}` or `%a_b` is not.
    pub(super) fn leftover_in_argument(&self) -> Option<String> {
        let Some(Segment::Text(text)) = self.0.first() else {
            return None;
        };
        let name = name_at(
            text.rsplit_str("=")
                .next()
                .filter(|value| value.starts_with(b"%"))?,
        );
        (name.contains('_') || name.ends_with('}')).then_some(name)
    }

    /// The rest of the word, if it starts with this literal text.
    pub(crate) fn strip_prefix(&self, prefix: &[u8]) -> Option<Self> {
        let [Segment::Text(first), others @ ..] = self.segments() else {
            return None;
        };
        let rest = Some(first.strip_prefix(prefix)?).filter(|rest| !rest.is_empty());
        let rest = rest.map(|rest| Segment::Text(rest.into()));
        Some(Self(
            rest.into_iter().chain(others.iter().cloned()).collect(),
        ))
    }

    /// This path as seen from the start, if it is seen from `folder`. An empty folder is the start.
    pub(super) fn below(&self, folder: &Self) -> Self {
        match self.segments() {
            [Segment::Text(first), others @ ..]
                if !first.starts_with(b"/") && !folder.0.is_empty() =>
            {
                let mut path = folder.clone();
                b"/".iter()
                    .chain(first.iter())
                    .for_each(|&byte| path.push_byte(byte));
                path.0.extend_from_slice(others);
                path
            }
            _ => self.clone(),
        }
    }

    pub(super) fn push(&mut self, segment: Segment) {
        self.0.push(segment);
    }

    fn push_byte(&mut self, byte: u8) {
        match self.0.last_mut() {
            Some(Segment::Text(text)) => text.push(byte),
            _ => self.0.push(Segment::Text([byte].into())),
        }
    }

    /// Appends the substitution or the byte that `text` starts with, and returns what follows it.
    pub(super) fn push_next<'t>(&mut self, text: &'t [u8]) -> Result<&'t [u8], SyntaxError> {
        let Some(inside) = text.strip_prefix(READ_FILE.as_bytes()) else {
            return self.push_path_or_byte(text);
        };
        let (mut file, mut rest) = (Self::default(), inside);
        loop {
            match rest {
                [] => return Err(SyntaxError::Unclosed("`%{readfile:`")),
                [b'}', after @ ..] => {
                    self.push(Segment::FileText(file));
                    return Ok(after);
                }
                _ => rest = file.push_path_or_byte(rest)?,
            }
        }
    }

    fn push_path_or_byte<'t>(&mut self, text: &'t [u8]) -> Result<&'t [u8], SyntaxError> {
        let Some((&byte, rest)) = text.split_first() else {
            return Ok(text);
        };
        if byte == b'%'
            && let Some((segment, rest)) = Segment::split_off(text)
        {
            if segment.begins_other_name(rest) {
                return Err(SyntaxError::UnknownSubstitution(name_at(text)));
            }
            self.push(segment);
            return Ok(rest);
        }
        self.push_byte(byte);
        Ok(text.strip_prefix(b"%%").unwrap_or(rest))
    }
}

/// The name of the substitution whose `%` starts `text`.
fn name_at(text: &[u8]) -> String {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-{}".contains(byte);
    let len = 1 + text[1..].iter().take_while(is_in_name).count();
    text[..len].to_str_lossy().into_owned()
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(vec![Segment::Text(text.into())])
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.as_bstr().fmt(f),
            Self::Wildcard(byte) => char::from(*byte).fmt(f),
            Self::FileText(file) => write!(f, "{READ_FILE}{file}}}"),
            Self::Reshaped(form, path) => match FORMS.iter().find(|(known, ..)| known == form) {
                Some((_, before, after)) => write!(
                    f,
                    "{before}{}{after}",
                    path.to_string().trim_start_matches('%')
                ),
                None => Ok(()),
            },
            _ => match SPELLINGS.iter().find(|(known, _)| known == self) {
                Some((_, spellings)) => spellings[0].fmt(f),
                None => Ok(()),
            },
        }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|segment| segment.fmt(f))
    }
}
