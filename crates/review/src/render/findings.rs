//! What a report says about whole tests: lost coverage, and what starts to fail.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::mem::discriminant;

use itertools::Itertools;
use recheck_base::wording::{noun, number};

use crate::{Change, Comparison, Entry, Failure, Report};

/// One way in which a test catches less.
pub(super) struct LostCoverage<'a> {
    pub(super) test: &'a Comparison,
    pub(super) cause: String,
    /// The functions that have no checks left, if that is the cause.
    pub(super) functions: Vec<&'a str>,
    /// Whether the test or the functions have gone too, which is seldom by mistake.
    is_deliberate: bool,
}

pub(super) struct FailingCheck<'a> {
    pub(super) test: &'a Comparison,
    pub(super) line: usize,
    pub(super) text: &'a str,
    /// The change of the function that it is about.
    pub(super) entry: Option<Entry<'a>>,
}

impl FailingCheck<'_> {
    /// The first word of its pattern, by which to find the line that it matched.
    pub(super) fn opcode(&self) -> &str {
        let pattern = self
            .text
            .split_once(':')
            .map_or(self.text, |(_, pattern)| pattern);
        pattern
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .find(|word| word.len() > 1)
            .unwrap_or(pattern)
    }
}

pub(super) struct FailingCommand<'a> {
    pub(super) test: &'a Comparison,
    pub(super) line: usize,
    pub(super) command: &'a str,
    pub(super) message: &'a str,
}

/// Those that are least likely to be meant come first.
pub(super) fn losses<'a>(report: &Report<'a>) -> Vec<LostCoverage<'a>> {
    let mut losses = Vec::new();
    for &test in &report.tests {
        losses.extend(removed_checks(test));
        for alike in test
            .weakenings
            .chunk_by(|one, other| discriminant(one) == discriminant(other))
        {
            let more = (alike.len() > 1)
                .then(|| format!(", and {} more like it", number(alike.len() - 1)));
            let cause = alike[0].to_string() + &more.unwrap_or_default();
            losses.push(LostCoverage {
                test,
                cause,
                functions: Vec::new(),
                is_deliberate: false,
            });
        }
    }
    losses.sort_by_key(|loss| (loss.is_deliberate, Reverse(loss.functions.len())));
    losses
}

fn removed_checks(test: &Comparison) -> Option<LostCoverage<'_>> {
    let gone: HashSet<&String> = test.removed_functions.iter().collect();
    let (unchecked, removed): (Vec<&Change>, Vec<&Change>) = test
        .losses()
        .partition(|change| !gone.contains(&change.function));
    let functions = unchecked
        .iter()
        .chain(&removed)
        .map(|change| &*change.function)
        .dedup()
        .collect_vec();
    let lines = |numbers: &[usize]| {
        format!(
            "RUN {} {}",
            noun(numbers.len(), "line"),
            numbers.iter().dedup().join(", ")
        )
    };
    let cause = match (&test.unchecked_runs[..], &test.removed_runs[..]) {
        _ if functions.is_empty() => return None,
        _ if test.is_deleted => "deleted with the test".into(),
        _ if unchecked.is_empty() => "deleted from the test".into(),
        ([], []) => format!(
            "no checks for {}",
            unchecked
                .iter()
                .flat_map(|change| &change.prefixes)
                .unique()
                .join(", ")
        ),
        ([], removed) => format!("without the old {}", lines(removed)),
        (idle, _) => format!("no checks at all for {}", lines(idle)),
    };
    let is_deliberate =
        unchecked.is_empty() || !test.removed_runs.is_empty() && test.unchecked_runs.is_empty();
    Some(LostCoverage {
        test,
        cause,
        functions,
        is_deliberate,
    })
}

pub(super) fn failures<'a>(
    report: &Report<'a>,
) -> (Vec<FailingCheck<'a>>, Vec<FailingCommand<'a>>) {
    let (mut checks, mut commands, mut entries) = (Vec::new(), Vec::new(), &report.entries[..]);
    for &test in &report.tests {
        let own = entries.split_off(..test.changes.len()).unwrap_or_default();
        for failure in &test.failures {
            match *failure {
                Failure::Check {
                    line,
                    ref text,
                    change,
                } => {
                    checks.push(FailingCheck {
                        test,
                        line,
                        text,
                        entry: change.and_then(|index| own.get(index).copied()),
                    });
                }
                Failure::Command {
                    line,
                    ref command,
                    ref message,
                } => commands.push(FailingCommand {
                    test,
                    line,
                    command,
                    message,
                }),
            }
        }
    }
    (checks, commands)
}
