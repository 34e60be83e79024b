//! Sums up the changes of many tests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::change::Change;
use crate::comparison::Comparison;
use crate::edit::Edit;
use crate::figures::{Figure, Figures};
use crate::flow::Flow;
use crate::kind::Kind;

/// A change, with its test and its group.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The test that it is in.
    pub test: &'a Comparison,
    /// The change.
    pub change: &'a Change,
    /// The number of its group, unless no other change makes the same edit.
    pub group: Option<usize>,
}

/// Two or more changes that make the same edit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group<'a> {
    /// Its place in [`Report::groups`], from 1.
    pub number: usize,
    /// The [title](Change::title) of each member.
    pub title: &'a str,
    /// The kind of each member.
    pub kind: Kind,
    /// The members, shortest first. The first is the example.
    pub members: Vec<Entry<'a>>,
    /// How many tests they are in.
    pub tests: usize,
}

impl Group<'_> {
    /// Whether any figure has grown, over all members.
    pub fn is_worse(&self) -> bool {
        Figure::ALL.iter().any(|&figure| self.growth(figure) > 0)
    }

    /// The growth of all members together.
    pub fn growth(&self, figure: Figure) -> i64 {
        let growths = self.members.iter().map(|entry| entry.change.growth(figure));
        growths.fold(0, i64::saturating_add)
    }
}

/// A summary of how the checks of many tests changed: every change, groups of like changes, and totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The tests that there is something to say about, in the order given.
    pub tests: Vec<&'a Comparison>,
    /// Every change, in that order.
    pub entries: Vec<Entry<'a>>,
    /// The groups, largest first.
    pub groups: Vec<Group<'a>>,
    /// How many changes there are of each kind.
    pub kinds: BTreeMap<Kind, usize>,
    /// The old totals (instructions, spills and so on) of the changes that have both old and new checks.
    pub before: Figures,
    /// The new totals (instructions, spills and so on) of the changes that have both old and new checks.
    pub after: Figures,
}

impl<'a> Report<'a> {
    /// Groups and sums up the changes of these tests.
    pub fn new(tests: impl IntoIterator<Item = &'a Comparison>) -> Self {
        let tests = tests
            .into_iter()
            .filter(|test| !test.is_empty())
            .collect_vec();
        let mut entries = Vec::new();
        let mut kinds = BTreeMap::new();
        for &test in &tests {
            for change in &test.changes {
                entries.push(Entry {
                    test,
                    change,
                    group: None,
                });
                *kinds.entry(change.kind).or_default() += 1;
            }
        }
        let groups = form_groups(&mut entries);
        let compared = || {
            entries
                .iter()
                .map(|entry| entry.change)
                .filter(|change| change.kind.has_both_sides())
        };
        Self {
            before: compared().map(|change| change.before).sum(),
            after: compared().map(|change| change.after).sum(),
            tests,
            entries,
            groups,
            kinds,
        }
    }

    /// The changes in which a figure has grown, the worst first.
    pub fn growth(&self, figure: Figure) -> Vec<Entry<'a>> {
        self.ranked(|change| change.growth(figure))
    }

    /// The changes in which a figure has shrunk, the best first.
    pub fn gains(&self, figure: Figure) -> Vec<Entry<'a>> {
        self.ranked(|change| change.growth(figure).saturating_neg())
    }

    fn ranked(&self, score: impl Fn(&Change) -> i64) -> Vec<Entry<'a>> {
        let scoring = self
            .entries
            .iter()
            .copied()
            .filter(|entry| score(entry.change) > 0);
        scoring
            .sorted_by_key(|entry| Reverse(score(entry.change)))
            .collect()
    }

    /// The changes whose data flow differs. Those with a single cause come first, and the short before the
    /// long, as a false suspicion tends to recur within a function. Those of tests whose code changed come last.
    pub fn flow_differences(&self) -> Vec<Entry<'a>> {
        let rank = |entry: &Entry<'a>| match entry.change.flow {
            Flow::Differs { causes, .. } => Some((
                (
                    entry.test.code_changed,
                    causes,
                    entry.change.after.instructions,
                ),
                *entry,
            )),
            _ => None,
        };
        let ranked = self
            .entries
            .iter()
            .filter_map(rank)
            .sorted_by_key(|(rank, _)| *rank);
        ranked.map(|(_, entry)| entry).collect()
    }

    /// The changes that are like no other, the largest first.
    pub fn ungrouped(&self) -> Vec<Entry<'a>> {
        let alone = self
            .entries
            .iter()
            .copied()
            .filter(|entry| entry.group.is_none());
        alone
            .sorted_by_key(|entry| Reverse(entry.change.size))
            .collect()
    }

    /// The net change in each opcode's count, such as `("movl", -3)`, largest magnitude first.
    pub fn opcode_growth(&self) -> Vec<(&'a str, i64)> {
        let mut sums: BTreeMap<&str, i64> = BTreeMap::new();
        for (opcode, by) in self
            .entries
            .iter()
            .flat_map(|entry| &entry.change.opcode_growth)
        {
            *sums.entry(opcode).or_default() += by;
        }
        sums.retain(|_, by| *by != 0);
        sums.into_iter()
            .sorted_by_key(|(_, by)| Reverse(by.abs()))
            .collect()
    }
}

/// Groups the entries by their edit, and tells each its group.
fn form_groups<'a>(entries: &mut [Entry<'a>]) -> Vec<Group<'a>> {
    let mut by_edit: IndexMap<&Edit, Vec<usize>> = IndexMap::new();
    for (index, entry) in entries.iter().enumerate() {
        by_edit.entry(&entry.change.edit).or_default().push(index);
    }
    let shared = by_edit.into_values().filter(|indices| indices.len() > 1);
    let mut groups = Vec::new();
    for (indices, number) in shared
        .sorted_by_key(|indices| Reverse(indices.len()))
        .zip(1..)
    {
        let mut members = Vec::new();
        for index in indices {
            entries[index].group = Some(number);
            members.push(entries[index]);
        }
        let tests = members.iter().map(|entry| &entry.test.path).dedup().count();
        members.sort_by_key(|entry| entry.change.texts[0].len() + entry.change.texts[1].len());
        let example = members[0].change;
        groups.push(Group {
            number,
            title: example.title(),
            kind: example.kind,
            members,
            tests,
        });
    }
    groups
}

/// A test of which one version cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {source}")]
pub struct Unreadable {
    /// Its path from the top of the repository.
    pub path: String,
    /// Why not.
    pub source: std::io::Error,
}
