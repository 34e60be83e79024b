//! Compares what two compilers print for one test.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;
use recheck_base::scan::to_string;
use recheck_checks::Target;
use recheck_checks::listings::{FailingCheck, Listings};
use recheck_checks::syntax::test::Test;
use rustc_hash::FxHashMap;

use crate::change::{Collector, Numbered};
use crate::comparison::idiom_of;
use crate::words::Language;
use crate::{Change, Comparison, Failure, comment};

/// What stands for a function in a change of constants or variables.
const DATA: &[u8] = b"(data)";

/// What differs in one run.
#[derive(Default)]
pub struct RunDifference {
    /// Its index among the runs of the test.
    pub run: usize,
    /// What it prints with the old tools, and with the new.
    pub listings: [Listings; 2],
    /// Its checks that start to fail.
    pub failing: Vec<FailingCheck>,
}

/// The old and the new text of one function in one run.
type Texts<'a> = (Language, [Option<&'a [u8]>; 2]);

/// The changes in the `runs` of a test, and its checks that start to fail.
pub fn compare_outputs(
    path: String,
    test: &Test<'_>,
    runs: &[RunDifference],
    targets: &[Target],
) -> Comparison {
    // In an assembler test, a line stands for the function.
    let lines = test
        .lines
        .iter()
        .enumerate()
        .rev()
        .filter(|_| test.functions.is_empty());
    let mut starts: FxHashMap<&[u8], usize> = lines
        .map(|(index, line)| (line.text.trim_ascii(), index))
        .collect();
    starts.extend(
        test.functions
            .iter()
            .map(|span| (&*span.name, span.lines.start)),
    );
    let mut comparison = Comparison {
        path,
        ..Comparison::default()
    };
    let mut collector = Collector::default();
    for ((name, _), by_run) in by_function(test, runs, targets) {
        for (run, (language, texts)) in by_run.into_iter().filter(|(_, (_, [old, new]))| old != new)
        {
            let Some(change) = collector.add(
                texts.map(|text| text.map(|text| numbered(text).into())),
                language,
            ) else {
                continue;
            };
            if change.prefixes.is_empty() {
                let start = starts.get(name).filter(|_| !name.is_empty());
                change.function = if name.is_empty() {
                    "(report)".into()
                } else {
                    to_string(name)
                };
                change.line = start.map_or(test.runs[run].line, |start| start + 1);
                change.comment = start.and_then(|&start| comment::above_line(test, start));
            }
            // The last prefix of a list is usually the most specific.
            change.prefixes.extend(
                test.prefixes[run]
                    .last()
                    .filter(|&prefix| !change.prefixes.contains(prefix))
                    .cloned(),
            );
        }
        comparison.changes.extend(collector.take());
    }
    comparison.failures = failing_checks(test, runs, &comparison);
    comparison
}

fn numbered(text: &[u8]) -> Vec<Numbered<'_>> {
    let lines = text
        .lines()
        .map(<[u8]>::trim_ascii)
        .zip(1..)
        .filter(|(text, _)| !text.is_empty());
    lines
        .map(|(text, number)| Numbered {
            text,
            number,
            is_adjacent: true,
        })
        .collect()
}

/// Each check once, in order. One that is about no function goes with the first change of its run.
fn failing_checks(
    test: &Test<'_>,
    runs: &[RunDifference],
    comparison: &Comparison,
) -> Vec<Failure> {
    let changes = comparison.changes.iter().enumerate();
    let by_function = changes
        .clone()
        .into_group_map_by(|(_, change)| change.function.as_bytes());
    let mut failures = BTreeMap::new();
    for RunDifference { run, failing, .. } in runs {
        let own = test.prefixes[*run].last();
        let is_of_run = |(_, change): &(usize, &Change)| {
            own.is_some_and(|prefix| change.prefixes.contains(prefix))
        };
        let first = changes.clone().find(is_of_run);
        for (index, function) in failing {
            let change = function.as_ref().map_or(first, |name| {
                by_function.get(&name[..])?.iter().copied().find(is_of_run)
            });
            failures.entry(index).or_insert_with(|| Failure::Check {
                line: index + 1,
                text: to_string(test.lines[*index].text.trim_ascii()),
                change: change.map(|(index, _)| index),
            });
        }
    }
    failures.into_values().collect()
}

/// The texts of each function in each run. Those of the new side set the order.
fn by_function<'a>(
    test: &Test<'_>,
    runs: &'a [RunDifference],
    targets: &[Target],
) -> IndexMap<(&'a [u8], usize), IndexMap<usize, Texts<'a>>> {
    // A name may be there several times, as the line of an assembler test.
    let mut functions: IndexMap<(&[u8], usize), IndexMap<usize, Texts<'_>>> = IndexMap::new();
    for RunDifference { run, listings, .. } in runs {
        let idiom = idiom_of(test, Some(*run), targets);
        for (side, listings) in listings.iter().enumerate().rev() {
            let mut repeats: FxHashMap<&[u8], usize> = FxHashMap::default();
            let own = listings.functions.iter().map(|it| {
                (
                    &it.name[..],
                    Language::new(it.language, idiom),
                    &it.text[..],
                )
            });
            for (name, language, text) in own.chain([(DATA, Language::Globals, &listings.data[..])])
            {
                let repeat = *repeats
                    .entry(name)
                    .and_modify(|count| *count += 1)
                    .or_default();
                let (_, texts) = functions
                    .entry((name, repeat))
                    .or_default()
                    .entry(*run)
                    .or_insert((language, [None; 2]));
                texts[side] = Some(text);
            }
        }
    }

    functions
}
