//! Users' regular expressions, and the filters made of them.

use fancy_regex::{BytesMode, Regex, RegexBuilder};
use recheck_base::python;

use super::options::{Opt, Options};
use crate::Error;
use crate::syntax::text::escape;

/// A regular expression in Python's dialect, matched against bytes.
pub(crate) struct UserPattern {
    regex: Regex,
    source: String,
}

impl UserPattern {
    pub(crate) fn new(source: &str) -> Result<Self, Error> {
        let regex = RegexBuilder::new(&python::translate(source))
            .bytes_mode(BytesMode::Ascii)
            .build();
        Ok(Self {
            regex: regex.map_err(|error| problem(source, &error))?,
            source: source.into(),
        })
    }

    /// A pattern for each of `sources`, put in the place of `{}` in `template`.
    pub(crate) fn each(sources: &[String], template: &str) -> Result<Vec<Self>, Error> {
        sources
            .iter()
            .map(|source| Self::new(&template.replace("{}", source)))
            .collect()
    }

    pub(crate) fn any_matches(patterns: &[Self], text: &[u8]) -> Result<bool, Error> {
        patterns
            .iter()
            .try_fold(false, |found, pattern| Ok(found || pattern.is_match(text)?))
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn is_match(&self, text: &[u8]) -> Result<bool, Error> {
        self.regex
            .is_match(text)
            .map_err(|error| problem(&self.source, &error))
    }

    /// The range of each group, for each match. Group 0 is the whole match.
    pub(crate) fn matches(&self, text: &[u8]) -> Result<Vec<Vec<std::ops::Range<usize>>>, Error> {
        let groups = |found: fancy_regex::Captures<'_, [u8]>| {
            (0..found.len())
                .map(|group| {
                    found
                        .get(group)
                        .map_or_default(|group| group.start()..group.end())
                })
                .collect()
        };
        let matches = self
            .regex
            .captures_iter(text)
            .map(|found| found.map(groups));
        matches
            .collect::<Result<_, _>>()
            .map_err(|error| problem(&self.source, &error))
    }
}

fn problem(pattern: &str, error: &fancy_regex::Error) -> Error {
    Error::Pattern {
        pattern: pattern.into(),
        message: error.to_string(),
    }
}

/// The `--filter`, `--filter-out` and `--filter-out-after` of a test.
pub(crate) struct Filters {
    /// Each pattern, and whether a match keeps the line.
    selectors: Vec<(UserPattern, bool)>,
    stops: Vec<UserPattern>,
    /// Whether the patterns see a line as it will be checked, with `{{` and `[[` escaped.
    see_escapes: bool,
}

impl Filters {
    pub(crate) fn new(options: &Options, see_escapes: bool) -> Result<Self, Error> {
        let mut filters = Self {
            selectors: Vec::new(),
            stops: Vec::new(),
            see_escapes,
        };
        for (opt, source) in options.filters() {
            match (opt, UserPattern::new(source)?) {
                (Opt::FilterOutAfter, pattern) => filters.stops.push(pattern),
                (_, pattern) => filters.selectors.push((pattern, opt == Opt::Filter)),
            }
        }
        Ok(filters)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.selectors.is_empty() && self.stops.is_empty()
    }

    /// Whether the lines that are left may have gaps between them.
    pub(crate) fn leave_gaps(&self) -> bool {
        !self.selectors.is_empty()
    }

    pub(crate) fn apply<'l>(&self, mut lines: Vec<&'l [u8]>) -> Result<Vec<&'l [u8]>, Error> {
        if self.is_empty() {
            return Ok(lines);
        }
        let verdicts = self.judge(&lines)?;
        let mut verdicts = verdicts.into_iter();
        lines.retain(|_| verdicts.next() == Some(true));
        // Parity: if the last line that passes the filters is empty, it is not checked.
        lines.pop_if(|line| line.is_empty());
        Ok(lines)
    }

    /// Whether each line passes, up to the one after which all are cut off.
    pub(crate) fn judge(&self, lines: &[&[u8]]) -> Result<Vec<bool>, Error> {
        let mut verdicts = Vec::new();
        for &line in lines {
            let line = if self.see_escapes {
                escape(line)
            } else {
                line.into()
            };
            verdicts.push(self.passes(&line)?);
            if UserPattern::any_matches(&self.stops, &line)? {
                break;
            }
        }
        Ok(verdicts)
    }

    fn passes(&self, line: &[u8]) -> Result<bool, Error> {
        for (pattern, keeps) in &self.selectors {
            if pattern.is_match(line)? {
                return Ok(*keeps);
            }
        }
        Ok(!self.selectors.iter().any(|&(_, keeps)| keeps))
    }
}
