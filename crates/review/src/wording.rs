//! The titles of changes, and their grammar.

use std::ops::Range;

use itertools::Itertools;

/// How many opcodes, words or clauses a title lists.
pub(crate) const LISTED: usize = 3;

/// Words, some of which are code. Phrases are ordered by their text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Phrase {
    /// With backticks around the code.
    text: String,
    /// Where the code is in the text, with its backticks.
    code: Vec<Range<usize>>,
}

/// One phrase made of several, or of strings.
macro_rules! phrase {
    ($($part:expr),*) => {
        $crate::wording::Phrase::join([$($crate::wording::Phrase::from($part)),*], "")
    };
}
pub(crate) use phrase;

impl From<&str> for Phrase {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            code: Vec::new(),
        }
    }
}

impl Phrase {
    pub(crate) fn code(code: impl AsRef<[u8]>) -> Self {
        let text = format!(
            "`{}`",
            String::from_utf8_lossy(code.as_ref()).replace('`', "'")
        );
        Self {
            code: Vec::from_iter(std::iter::once(0..text.len())),
            text,
        }
    }

    pub(crate) fn join(phrases: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut all = Self::default();
        for phrase in Itertools::intersperse(phrases.into_iter(), separator.into()) {
            let shift = all.text.len();
            all.code.extend(
                phrase
                    .code
                    .iter()
                    .map(|code| code.start + shift..code.end + shift),
            );
            all.text += &phrase.text;
        }
        all
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// Its stretches without their backticks, and whether each is code.
    pub(crate) fn parts(&self) -> Vec<(&str, bool)> {
        let (mut parts, mut start) = (Vec::new(), 0);
        for code in &self.code {
            parts.push((&self.text[start..code.start], false));
            parts.push((&self.text[code.start + 1..code.end - 1], true));
            start = code.end;
        }
        parts.push((&self.text[start..], false));
        parts
    }
}

impl Ord for Phrase {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.text.cmp(&other.text)
    }
}

impl PartialOrd for Phrase {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// Says that some things go and others come.
pub(crate) fn exchange([gone, come]: [Vec<Phrase>; 2]) -> Phrase {
    let verb = |things: &[Phrase], one, many| if things.len() == 1 { one } else { many };
    match (&gone[..], &come[..]) {
        (_, []) => phrase![list(&gone), verb(&gone, " goes", " go")],
        ([], _) => phrase![list(&come), verb(&come, " is added", " are added")],
        _ => phrase![
            list(&gone),
            verb(&gone, " becomes ", " become "),
            list(&come)
        ],
    }
}

/// As in "a, b and c", or "a, b and 3 more".
pub(crate) fn list(things: &[Phrase]) -> Phrase {
    let with_commas = |things: &[Phrase]| Phrase::join(things.to_vec(), ", ");
    match things {
        [] | [_] => with_commas(things),
        [others @ .., last] if things.len() <= LISTED => {
            phrase![with_commas(others), " and ", last.clone()]
        }
        _ => phrase![
            with_commas(&things[..LISTED - 1]),
            &*format!(" and {} more", things.len() - (LISTED - 1))
        ],
    }
}

pub(crate) fn repeated(opcode: &str, times: i64) -> Phrase {
    match times {
        1 => Phrase::code(opcode),
        2 => phrase![Phrase::code(opcode), " twice"],
        _ => phrase![Phrase::code(opcode), &*format!(" {times} times")],
    }
}

/// The first few `clauses`, and how many more there are.
pub(crate) fn first_of(clauses: &[Phrase]) -> Phrase {
    let (first, rest) = clauses.split_at(clauses.len().min(LISTED));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()).as_str().into());
    Phrase::join(first.iter().cloned().chain(more), "; ")
}
