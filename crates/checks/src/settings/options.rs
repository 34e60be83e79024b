//! The options that shape a test's checks, and that its header records.

mod table;
mod words;

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use itertools::Itertools;
use rustc_hash::FxHashSet;

pub(crate) use table::Opt;
use table::Takes;

use crate::Error;
use crate::syntax::layout::Globals;
use crate::syntax::source::Line;

/// The format version of a test that gets its first header.
pub(crate) const NEW_FILE_VERSION: i64 = 6;

/// Options as they would stand after `UTC_ARGS:`, such as `--filter`.
///
/// ```
/// let options = recheck_checks::Options::parse(["--filter", "mov", "--version=5"])?;
/// assert_eq!(options.format_version(), 5);
/// # Ok::<(), recheck_checks::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(Vec<(Opt, Arc<[String]>)>);

impl Options {
    /// Reads the options of any generator.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::Options`] on an unknown option or a bad value.
    pub fn parse<W: Into<String>>(words: impl IntoIterator<Item = W>) -> Result<Self, Error> {
        let words = words.into_iter().map(Into::into).collect();
        Self::parse_for(Opt::ALL, words).map_err(|message| Error::Options {
            line: None,
            message,
        })
    }

    /// The options among `matches`, whose command has the arguments of [`Opt::arg`].
    pub(crate) fn from_matches(matches: &ArgMatches) -> Self {
        let mut given = Vec::new();
        for &opt in Opt::ALL {
            let name = opt.spec().name;
            let Ok(Some(values)) = matches.try_get_many::<String>(name) else {
                continue;
            };
            let mut values = matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(values.cloned())
                .peekable();
            if let Takes::Each(_) = opt.spec().takes {
                given.extend(
                    values.map(|(index, value)| {
                        (index, (opt, [value.trim_matches('"').into()].into()))
                    }),
                );
            } else if let Some(&(index, _)) = values.peek() {
                given.push((index, (opt, values.map(|(_, value)| value).collect())));
            }
        }
        given.sort_by_key(|(index, _)| *index);
        Self(given.into_iter().map(|(_, setting)| setting).collect())
    }

    /// Reads what follows the last `UTC_ARGS:` in `line`, if it has one. Each of the `ignored` options
    /// is passed over with its values, and these words are returned too.
    pub(crate) fn in_line(
        accepted: &[Opt],
        ignored: &[String],
        line: Line<'_>,
    ) -> Result<(Self, Vec<String>), Error> {
        let problem = |message: String| Error::Options {
            line: Some(line.number),
            message: format!("bad UTC_ARGS: {message}"),
        };
        let text = String::from_utf8_lossy(line.text);
        let Some((_, text)) = text.rsplit_once("UTC_ARGS:") else {
            return Ok(Default::default());
        };
        let (mut known, mut passed_over) = (Vec::new(), Vec::new());
        let mut is_ignored = false;
        for word in words::split(text).ok_or_else(|| problem("a quote is never closed".into()))? {
            if word.starts_with('-') && word.parse::<f64>().is_err() {
                is_ignored = ignored
                    .iter()
                    .any(|known| known == word.split('=').next().unwrap_or_default());
            }
            if is_ignored {
                passed_over.push(words::bare(&word));
            } else {
                known.push(word);
            }
        }
        Ok((
            Self::parse_for(accepted, known).map_err(problem)?,
            passed_over,
        ))
    }

    fn parse_for(accepted: &[Opt], words: Vec<String>) -> Result<Self, String> {
        // Old headers hold some options that only mean something on a command line.
        let switches = [
            ("verbose", Some('v')),
            ("update-only", Some('u')),
            ("force-update", None),
        ];
        let switches = switches.map(|(name, short)| {
            Arg::new(name)
                .long(name)
                .short(short)
                .action(ArgAction::Count)
        });
        let binaries = [
            "llc-binary",
            "opt-binary",
            "tool-binary",
            "llvm-mc-binary",
            "llubi-binary",
        ]
        .map(|name| Arg::new(name).long(name));
        let command = Command::new("UTC_ARGS")
            .no_binary_name(true)
            .disable_help_flag(true)
            .infer_long_args(true);
        let matches = command
            .args(accepted.iter().map(|opt| opt.arg()))
            .args(switches)
            .args(binaries)
            .try_get_matches_from(words);
        let first_line = |error: clap::Error| {
            error
                .to_string()
                .lines()
                .next()
                .unwrap_or("")
                .replace("error: ", "")
        };
        matches
            .map(|matches| Self::from_matches(&matches))
            .map_err(first_line)
    }

    /// These options and then `later`, which win.
    #[must_use]
    pub(crate) fn then(&self, later: &Self) -> Self {
        let given = self.0.iter().chain(&later.0).rev();
        // Only filters add up. Keeping what is overridden would make a chain of options grow.
        let mut seen = FxHashSet::default();
        let mut kept = Vec::new();
        for setting in given {
            if seen.insert(setting.0) || Opt::FILTERS.contains(&setting.0) {
                kept.push(setting.clone());
            }
        }
        kept.reverse();
        Self(kept)
    }

    /// One option. The value of a switch is empty.
    pub(crate) fn with(opt: Opt, value: impl ToString) -> Self {
        Self(vec![(opt, [value.to_string()].into())])
    }

    /// Only the options for which `keeps` holds.
    #[must_use]
    pub(crate) fn only(&self, keeps: impl Fn(Opt) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(opt, _)| keeps(*opt))
                .cloned()
                .collect(),
        )
    }

    /// Whether a switch is on.
    pub(crate) fn has(&self, opt: Opt) -> bool {
        let opposite = Opt::PAIRS
            .iter()
            .find(|(on, _)| *on == opt)
            .map(|&(_, off)| off);
        self.0
            .iter()
            .rfind(|(given, _)| *given == opt || Some(*given) == opposite)
            .is_some_and(|(last, _)| *last == opt)
    }

    pub(crate) fn list(&self, opt: Opt) -> &[String] {
        self.0
            .iter()
            .rfind(|(given, _)| *given == opt)
            .map_or(&[], |(_, values)| values)
    }

    pub(crate) fn value(&self, opt: Opt) -> Option<&str> {
        self.list(opt)
            .first()
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// The value of each time that the option is given.
    pub(crate) fn each(&self, opt: Opt) -> impl Iterator<Item = &String> {
        self.0
            .iter()
            .filter(move |(given, _)| *given == opt)
            .flat_map(|(_, values)| values.iter())
    }

    /// Each distinct filter, in the order given.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (Opt, &str)> {
        let filters = self.0.iter().filter(|(opt, _)| Opt::FILTERS.contains(opt));
        filters
            .flat_map(|(opt, values)| values.iter().map(|value| (*opt, value.as_str())))
            .unique()
    }

    /// Each of these options that `in_force` gives another value, as a header would show it.
    pub(crate) fn overridden_in(&self, in_force: &Self) -> impl Iterator<Item = String> {
        let given = self
            .0
            .iter()
            .map(|(opt, _)| *opt)
            .unique()
            .filter(|opt| !Opt::FILTERS.contains(opt));
        let is_lost = move |&opt: &Opt| {
            let is_turned_off = Opt::PAIRS
                .iter()
                .any(|&(on, off)| (opt == on || opt == off) && self.has(on) != in_force.has(on));
            is_turned_off || self.list(opt) != in_force.list(opt)
        };
        let spell = |opt: Opt| {
            let values = self
                .list(opt)
                .iter()
                .filter(|_| !matches!(opt.spec().takes, Takes::Nothing));
            [&format!("--{}", opt.spec().name)]
                .into_iter()
                .chain(values)
                .join(" ")
        };
        given.filter(is_lost).map(spell)
    }

    /// The version of the format, which is 1 unless one is given.
    pub fn format_version(&self) -> i64 {
        self.value(Opt::Version)
            .and_then(|version| version.parse().ok())
            .unwrap_or(1)
    }

    /// The words of `--clang-args`, which the caller adds to each Clang command.
    pub fn clang_args(&self) -> Vec<String> {
        self.value(Opt::ClangArgs)
            .and_then(words::split)
            .unwrap_or_default()
    }

    pub(crate) fn checks_signature(&self) -> bool {
        self.format_version() >= 2 || self.has(Opt::FunctionSignature)
    }

    pub(crate) fn globals(&self) -> Globals {
        match self.value(Opt::CheckGlobals) {
            Some("all") => Globals::All,
            Some("smart") => Globals::Smart,
            Some(_) => Globals::None,
            None => self.default_globals(),
        }
    }

    fn default_globals(&self) -> Globals {
        if self.format_version() >= 4 {
            Globals::Smart
        } else {
            Globals::None
        }
    }

    /// The given options, as a header shows them after `UTC_ARGS: `.
    pub(crate) fn recorded(&self, shown: impl Iterator<Item = Opt>) -> String {
        shown.filter_map(|opt| self.record(opt)).join(" ")
    }

    fn record(&self, opt: Opt) -> Option<String> {
        let with = |opt: Opt, value: String| {
            // A value that looks like an option must be joined to its name.
            let joint = if value.trim_start_matches('"').starts_with('-') && !value.contains(' ') {
                '='
            } else {
                ' '
            };
            format!("--{}{joint}{value}", opt.spec().name)
        };
        let switch = || format!("--{}", opt.spec().name);
        match (opt, opt.spec().takes) {
            (Opt::Filter, _) => Some(
                self.filters()
                    .map(|(opt, value)| with(opt, words::quoted(value)))
                    .join(" "),
            ),
            (Opt::FilterOut | Opt::FilterOutAfter | Opt::ResetVariableNames, _) => None,
            _ if Opt::PAIRS.iter().any(|&(_, default)| default == opt) => None,
            (Opt::PreserveNames, _) => self.has(opt).then(|| "-p".into()),
            (Opt::FunctionSignature, _) if self.format_version() >= 2 => None,

            (Opt::CheckGlobals, _) if self.globals() == self.default_globals() => None,
            (Opt::CheckGlobals, _)
                if self.globals() == Globals::All && self.format_version() < 4 =>
            {
                Some(switch())
            }
            (Opt::Version, _) => {
                (self.format_version() != 1).then(|| format!("--version {}", self.format_version()))
            }
            (_, Takes::Nothing) => self.has(opt).then(switch),
            (_, Takes::List(_)) => self.has(opt).then(|| {
                let values = self
                    .list(opt)
                    .iter()
                    .map(|value| words::quoted(value.trim_matches('"')))
                    .join(" ");
                format!("{} {values}", switch())
            }),
            _ => self.value(opt).map(|value| with(opt, words::bare(value))),
        }
        .filter(|written| !written.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_options_keeps_only_what_still_counts() {
        let [off, on] = ["--disable", "--enable"].map(|word| Options::parse([word]).unwrap());
        let mut options = Options::with(Opt::Version, 5);
        for _ in 0..100 {
            options = options.then(&off).then(&on);
        }
        assert_eq!(options.0.len(), 3);
        assert!(!options.has(Opt::Disable) && options.then(&off).has(Opt::Disable));
        assert_eq!(options.format_version(), 5);
    }
}
