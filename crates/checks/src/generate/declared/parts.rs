//! The values of a declaration. Each is checked as it is read, so that a mistake has a place in the file.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_word};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::posix;
use crate::{Error, Generator};

/// Where functions are, in the output and in the test.
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Functions {
    pub(crate) start: Naming,
    pub(crate) end: Pattern,
    pub(crate) in_test: Naming,
}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replacement {
    pub(crate) pattern: Pattern,
    pub(crate) with: String,
}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Variable {
    pub(crate) name: VariableName,
    pub(crate) pattern: Portable,
}

impl Replacement {
    /// A group that the replacement names and the pattern lacks.
    pub(crate) fn unknown_group(&self) -> Option<usize> {
        let groups = pattern!(r"\$\{(\d+)\}").captures_iter(self.with.as_bytes());
        let mut numbers = groups.filter_map(|found| str::from_utf8(&found[1]).ok()?.parse().ok());
        numbers.find(|&number| number >= self.pattern.0.captures_len())
    }
}

/// Declares a type for the strings that pass a test.
macro_rules! checked_string {
    ($name:ident, $is_valid:expr, $expected:literal) => {
        #[derive(Clone, Debug, Hash, Deserialize)]
        #[serde(try_from = "String")]
        pub(crate) struct $name(pub(crate) String);

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                let is_valid: fn(&[u8]) -> bool = $is_valid;
                if is_valid(text.as_bytes()) {
                    Ok(Self(text))
                } else {
                    Err(Error::Declaration(format!("`{text}` is not {}", $expected)))
                }
            }
        }
    };
}

checked_string!(
    Program,
    |text| text.is_all(|byte| !byte.is_ascii_whitespace()),
    "the name of a program"
);
checked_string!(
    Marker,
    |text| text.is_all(|byte| byte.is_ascii_punctuation()),
    "a comment marker, such as `//`"
);
checked_string!(
    OptionName,
    |text| text.starts_with(b"-") && text.is_all(|byte| is_word(byte) || byte == b'-'),
    "the name of an option, such as `--dialect`"
);
checked_string!(
    VariableName,
    |text| text.is_all(|byte| byte.is_ascii_alphabetic() || byte == b'_'),
    "a name of letters and `_`, such as `REG`"
);

/// A built-in generator, by its name or its script's.
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Like(pub(crate) Generator);

impl TryFrom<String> for Like {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        let named = Generator::ALL
            .iter()
            .find(|generator| generator.name() == name)
            .copied();
        named
            .or(Generator::for_script(&name))
            .map(Self)
            .ok_or_else(|| {
                let names = Generator::ALL
                    .iter()
                    .map(|generator| generator.name())
                    .join(", ");
                Error::Declaration(format!("`{name}` is not a built-in generator: {names}"))
            })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub(crate) Regex);

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        let regex = RegexBuilder::new(&pattern).unicode(false).build();
        regex.map(Self).map_err(|error| {
            // The lines before the last only repeat the pattern.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default();
            let message = cause.trim_start_matches("error: ").into();
            Error::Pattern { pattern, message }
        })
    }
}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}

/// A pattern whose first group is the name of a function.
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Naming(Pattern);

impl Naming {
    /// Where the match starts in `line`, and where the name is.
    pub(crate) fn find(&self, line: &[u8]) -> Option<(usize, Range<usize>)> {
        let found = self.0.0.captures(line)?;
        let name = found.iter().skip(1).flatten().next()?;
        (!name.is_empty()).then(|| (found.get_match().start(), name.range()))
    }
}

impl TryFrom<String> for Naming {
    type Error = Error;

    fn try_from(source: String) -> Result<Self, Error> {
        let pattern = Pattern::try_from(source.clone())?;
        if pattern.0.captures_len() > 1 {
            return Ok(Self(pattern));
        }
        Err(Error::Pattern {
            pattern: source,
            message: r"it needs a group around the function's name, such as `(\w+)`".into(),
        })
    }
}

/// A pattern that FileCheck is given too.
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Portable {
    pub(crate) ours: Pattern,
    /// It matches all that ours does.
    pub(crate) for_file_check: String,
}

impl TryFrom<String> for Portable {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        let ours = Pattern::try_from(pattern.clone())?;
        match posix::translate(&pattern) {
            Some(for_file_check) => Ok(Self {
                ours,
                for_file_check,
            }),
            None => Err(Error::Pattern {
                pattern,
                message: "a variable must match at least one character".into(),
            }),
        }
    }
}
