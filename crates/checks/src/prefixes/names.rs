//! Names a new prefix after what sets its RUN lines apart, in the manner of the test's other prefixes.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::traits::{self, Kind, Trait};
use crate::generate::unit::Reading;

/// Names that say nothing about their runs. The first three are offered for a prefix of all runs.
const GENERIC: &[&str] = &["CHECK", "ALL", "COMMON", "ANY", "BOTH", "GCN", "FUNC"];

/// FileCheck or lit would misread a check whose prefix ends so.
const RESERVED_ENDS: &[&str] = &[
    "-NEXT",
    "-NOT",
    "-DAG",
    "-SAME",
    "-EMPTY",
    "-LABEL",
    "RUN",
    "DEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
];

/// Longer names are a last resort.
const MAX_LEN: usize = 28;

pub(super) struct Namer<'a> {
    traits: Vec<Vec<Trait>>,
    /// The prefixes that the test has, widest first, each with its runs.
    old: IndexMap<&'a str, Vec<usize>>,
    /// Whether most of its names start with `CHECK-`.
    has_check_habit: bool,
}

impl<'a> Namer<'a> {
    pub(super) fn new(readings: &'a [Reading<'_>]) -> Self {
        let mut old: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (run, reading) in readings.iter().enumerate() {
            reading
                .prefixes
                .iter()
                .for_each(|prefix| old.entry(prefix).or_default().push(run));
        }
        old.sort_by_key(|_, runs| Reverse(runs.len()));
        let specific = old
            .keys()
            .filter(|name| !GENERIC.contains(name))
            .collect_vec();
        let has_check_habit = 2 * specific
            .iter()
            .filter(|name| name.starts_with("CHECK-"))
            .count()
            > specific.len();
        Self {
            traits: traits::of_runs(readings.iter().map(|reading| reading.run)),
            old,
            has_check_habit,
        }
    }

    /// The best name for a prefix of these runs that is not taken.
    pub(super) fn name(&self, runs: &[usize], is_taken: impl Fn(&str) -> bool) -> String {
        let everyone = (0..self.traits.len()).collect_vec();
        let holds_runs = |(name, theirs): &(&&str, &Vec<usize>)| {
            !is_generic(name) && runs.iter().all(|run| theirs.contains(run))
        };
        let parent = self.old.iter().rfind(holds_runs);
        let [rivals, siblings] =
            [&everyone, parent.map_or(&everyone, |(_, theirs)| theirs)].map(|group| {
                group
                    .iter()
                    .copied()
                    .filter(|run| !runs.contains(run))
                    .collect_vec()
            });

        let on_its_own = |words: String| match words.chars().collect_vec()[..] {
            [first, _, ..] if first.is_ascii_alphabetic() && !self.has_check_habit => words,
            [letter] if !self.has_check_habit => format!("HAS{letter}"),
            _ => format!("CHECK-{words}"),
        };
        let under_parent = |words: String| match parent {
            Some((&parent, _)) if words == parent => format!("{parent}-ONLY"),
            Some((&parent, _)) if !words.starts_with(parent) => format!("{parent}-{words}"),
            _ => on_its_own(words),
        };
        let described = |max_words, worst: Kind| {
            let alone = self
                .describe(runs, &rivals, max_words, worst)
                .map(on_its_own);
            alone.into_iter().chain(
                self.describe(runs, &siblings, max_words, worst)
                    .map(under_parent),
            )
        };
        let parts = self.tiles(runs);
        let joined = |max_parts| {
            parts
                .as_deref()
                .filter(|parts| (2..=max_parts).contains(&parts.len()))
                .map(join)
        };
        let excluded = self.tiles(&siblings).filter(|parts| parts.len() == 1);

        let good = (GENERIC[..3]
            .iter()
            .filter(|_| rivals.is_empty())
            .map(|&name| name.to_owned()))
        .chain(described(1, Kind::Setting))
        .chain(joined(2))
        .chain(described(2, Kind::Setting))
        .chain(
            described(1, Kind::Setting)
                .filter(|_| parts.is_some())
                .map(|taken| format!("{taken}-COMMON")),
        )
        .chain(joined(3))
        .chain(
            excluded
                .map(|parts| {
                    under_parent(format!("NOT-{}", join(&parts).trim_start_matches("CHECK-")))
                })
                .filter(|_| parts.is_some()),
        )
        .chain(described(1, Kind::Absence))
        .chain(described(2, Kind::Absence));
        let poor = described(3, Kind::Absence)
            .chain(joined(5))
            .filter(|name| name.len() <= 2 * MAX_LEN);
        let numbered = (1..).map(|number| under_parent(format!("GROUP{number}")));
        let is_free = |name: &String| {
            !RESERVED_ENDS.iter().any(|end| name.ends_with(end))
                && !["COM", "NOTE"].contains(&&**name)
                && !is_taken(name)
        };
        good.filter(|name| name.len() <= MAX_LEN)
            .chain(poor)
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default()
    }

    /// Old prefixes that between them have exactly these runs, in the order of the runs.
    fn tiles(&self, runs: &[usize]) -> Option<Vec<&'a str>> {
        let mut left = runs.to_vec();
        let mut tiles = Vec::new();
        for (&name, theirs) in &self.old {
            if theirs.iter().all(|run| left.contains(run)) {
                left.retain(|run| !theirs.contains(run));
                tiles.push((theirs[0], name));
            }
        }
        left.is_empty()
            .then(|| tiles.into_iter().sorted().map(|(_, name)| name).collect())
    }

    /// A few words that are true of all `runs`, and together of none of the `rivals`.
    fn describe(
        &self,
        runs: &[usize],
        rivals: &[usize],
        max_words: usize,
        worst: Kind,
    ) -> Option<String> {
        let has =
            |run: usize, wanted: &Trait| self.traits[run].iter().any(|it| it.word == wanted.word);
        let shared = self.traits[runs[0]]
            .iter()
            .filter(|it| it.kind <= worst && runs.iter().all(|&run| has(run, it)));
        let (mut rivals, mut words) = (rivals.to_vec(), Vec::new());
        while !rivals.is_empty() && words.len() < max_words {
            let remaining = |it: &Trait| rivals.iter().filter(|&&run| has(run, it)).count();
            let best = shared
                .clone()
                .min_by_key(|it| (remaining(it), it.kind, it.word.len()))?;
            rivals.retain(|&run| has(run, best));
            words.push(best);
        }
        (rivals.is_empty() && !words.is_empty()).then(|| {
            words
                .iter()
                .sorted_by_key(|it| it.kind)
                .map(|it| &it.word)
                .join("-")
        })
    }
}

fn is_generic(name: &str) -> bool {
    GENERIC.contains(&name.trim_start_matches("CHECK-"))
}

/// `X64-SLM-JAG` for `X64-SLM` and `X64-JAG`: a start that all share is not repeated.
fn join(names: &[&str]) -> String {
    if let [first, others @ ..] = names
        && !others.is_empty()
        && others
            .iter()
            .all(|other| other.starts_with(&format!("{first}-")))
    {
        return format!("{first}-COMMON");
    }
    let words = names
        .iter()
        .map(|name| name.split('-').collect_vec())
        .collect_vec();
    let is_shared = |&index: &usize| {
        words
            .iter()
            .all(|name| index + 1 < name.len() && name[index] == words[0][index])
    };
    let shared = (0..words[0].len()).take_while(is_shared).count();
    words[0][..shared]
        .iter()
        .chain(words.iter().flat_map(|name| &name[shared..]))
        .join("-")
}
