//! Chooses prefixes for units that have no names of their own: assembler lines, and parts of a report.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;
use recheck_base::scan::to_string;

use super::best_cover;
use crate::generate::generator::Reading;
use crate::settings::rules::Rules;
use crate::{Error, Loss, NoBlock, Unchecked};

/// A prefix, and the text that it checks.
pub(crate) type Assigned<'r> = (&'r str, &'r [u8]);

/// The prefixes of an assembler test, widest first, each with its runs.
pub(crate) struct ByLine<'r> {
    readings: &'r [Reading<'r>],
    runs_of: IndexMap<&'r str, Vec<usize>>,
}

impl<'r> ByLine<'r> {
    pub(crate) fn new(readings: &'r [Reading<'r>]) -> Self {
        let mut runs_of: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (run, reading) in readings.iter().enumerate() {
            for prefix in reading.prefixes {
                runs_of.entry(prefix).or_default().push(run);
            }
        }
        runs_of.sort_by_key(|_, runs| Reverse(runs.len()));
        Self { readings, runs_of }
    }

    /// The prefixes whose runs all agree on the line with this index.
    pub(crate) fn viable(&self, line: usize) -> Vec<Assigned<'r>> {
        let agreed = |(&prefix, runs): (&&'r str, &Vec<usize>)| {
            let mut results = runs
                .iter()
                .map(|&run| &self.readings[run].units[line].body[..]);
            Some((prefix, results.all_equal_value().ok()?))
        };
        self.runs_of.iter().filter_map(agreed).collect()
    }

    /// The `viable` prefixes that get a check, by name.
    pub(crate) fn choose(&self, viable: &[Assigned<'r>], rules: &Rules) -> Vec<Assigned<'r>> {
        let mut chosen = Vec::new();
        if rules.searches_prefix_combinations {
            let mut usable = vec![Vec::new(); self.readings.len()];
            for (index, (prefix, _)) in viable.iter().enumerate() {
                self.runs_of[prefix]
                    .iter()
                    .for_each(|&run| usable[run].push(index));
            }
            chosen.extend(
                best_cover(&usable)
                    .into_iter()
                    .map(|(_, index)| viable[index]),
            );
        } else {
            let mut is_claimed = vec![false; self.readings.len()];
            for &assigned in viable {
                let runs = &self.runs_of[assigned.0];
                if runs.iter().all(|&run| !is_claimed[run]) {
                    chosen.push(assigned);
                }
                // Parity: a prefix that is skipped for overlapping a wider one still counts as serving
                // its runs, so they may get no check.
                runs.iter().for_each(|&run| is_claimed[run] = true);
            }
        }
        chosen.sort_unstable();
        chosen
    }
}

/// The prefixes that get the parts at one position of the reports, in order. Runs that get none show as
/// an empty part.
pub(crate) fn for_report<'r>(
    readings: &'r [Reading<'_>],
    position: usize,
    rules: &Rules,
) -> Result<Vec<Assigned<'r>>, Error> {
    let mut groups: IndexMap<&[u8], Vec<&Reading<'_>>> = IndexMap::new();
    for reading in readings {
        let text = reading.units.get(position).map(|part| &part.body[..]);
        // Parity: a run whose report has already ended is not asked, so a prefix that it shares may
        // check a part that it lacks.
        if let Some(text) = text.or(rules.searches_prefix_combinations.then_some(b"")) {
            groups.entry(text).or_default().push(reading);
        }
    }

    let mut blocks = BTreeSet::new();
    for (&text, group) in &groups {
        let others = || {
            groups
                .iter()
                .filter(|(other, _)| **other != text)
                .flat_map(|(_, group)| group)
        };
        let own = |reading: &&'r Reading<'_>| -> Vec<&'r str> {
            let is_own = |prefix: &&String| !others().any(|other| other.prefixes.contains(prefix));
            reading
                .prefixes
                .iter()
                .filter(is_own)
                .map(String::as_str)
                .sorted()
                .dedup()
                .collect()
        };
        let lists = group.iter().map(own).collect_vec();
        let chosen = match lists[0]
            .iter()
            .find(|candidate| lists.iter().all(|list| list.contains(*candidate)))
        {
            Some(&shared) => vec![shared],
            None if rules.searches_prefix_combinations => best_cover(&lists)
                .into_iter()
                .map(|(_, prefix)| prefix)
                .collect(),
            None => lists
                .iter()
                .filter_map(|list| list.first().copied())
                .collect(),
        };
        if chosen.is_empty()
            && !text.is_empty()
            && let Some(unchecked) = lists.iter().position(Vec::is_empty)
        {
            return Err(Error::Loss(Loss::Function(Unchecked {
                function: to_string(text.lines().next().unwrap_or_default()),
                line: group[unchecked].run.line,
                reason: NoBlock::Disagreement(others().map(|other| other.run.line).collect()),
            })));
        }
        blocks.extend(
            chosen
                .into_iter()
                .map(|prefix| (prefix, text))
                .pad_using(1, |_| ("", b"")),
        );
    }
    Ok(blocks.into_iter().collect())
}
