//! Compares two versions of one test.

use itertools::Itertools;
use recheck_base::scan::to_string;
use recheck_checks::syntax::test::Test;
use recheck_checks::{Idiom, Plan, Run, Target};
use rustc_hash::FxHashSet;

use crate::change::{Change, Collector, Sides};
use crate::comment;
use crate::failure::Failure;
use crate::kind::Kind;
use crate::listing::{BySubject, CheckedLines, Subject};
use crate::multiset::surplus;
use crate::pairing::{RunPair, is_same_command, pair_runs};
use crate::weakening::{self, Weakening};
use crate::words::Language;

/// The text of a test, and its calls of FileCheck. The default stands for a test that does not exist.
#[derive(Clone, Copy, Debug, Default)]
pub struct Version<'a> {
    text: &'a [u8],
    runs: &'a [Run],
}

impl<'a> Version<'a> {
    /// Only checks with a prefix of one of the `runs` count.
    pub fn new(text: &'a [u8], runs: &'a [Run]) -> Self {
        Self { text, runs }
    }
}

/// How two versions of a test differ.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// What reports call the test.
    pub path: String,
    /// The changes, in the order of the new text. Functions that have no checks left come last.
    pub changes: Vec<Change>,
    /// The ways in which it catches less, besides [`Self::losses`].
    pub weakenings: Vec<Weakening>,
    /// What passes with the old tools and fails with the new, if two compilers were compared.
    pub failures: Vec<Failure>,
    /// The numbers of the RUN lines that had checks, and are still there without any.
    pub unchecked_runs: Vec<usize>,
    /// The numbers, in the old text, of the RUN lines that had checks and have gone.
    pub removed_runs: Vec<usize>,
    /// The functions that the old version defines in IR or MIR, and the new one does not.
    pub removed_functions: Vec<String>,
    /// Whether there is no new version.
    pub is_deleted: bool,
    /// Whether both versions exist, and differ outside their comments.
    pub code_changed: bool,
    /// Whether both versions exist, and give FileCheck the output of other commands.
    pub runs_changed: bool,
}

impl Comparison {
    /// Whether a report has nothing to say about the test.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
            && self.weakenings.is_empty()
            && self.failures.is_empty()
            && !self.code_changed
            && !self.runs_changed
    }

    /// Whether the test catches less than it did.
    pub fn has_lost_coverage(&self) -> bool {
        !self.weakenings.is_empty() || self.losses().next().is_some()
    }

    /// The removed checks that are lost coverage. Those of globals go whenever the output has none, and so
    /// count only if a RUN line is left without any check.
    pub fn losses(&self) -> impl Iterator<Item = &Change> {
        let has_lost_runs = !self.unchecked_runs.is_empty() || !self.removed_runs.is_empty();
        self.changes.iter().filter(move |change| {
            change.kind == Kind::Removed && (has_lost_runs || change.language != Language::Globals)
        })
    }
}

/// Compares what each RUN line checks for each function. `targets` go before the built-in ones.
///
/// Generated checks that replace hand-written ones count as added.
pub fn compare(
    path: impl Into<String>,
    old: Version<'_>,
    new: Version<'_>,
    targets: &[Target],
) -> Comparison {
    let path = path.into();
    let extension = path
        .rsplit_once('.')
        .map_or_default(|(_, extension)| extension);
    let tests = [old, new].map(|version| Plan::read_test(extension, version.text, version.runs));
    // A hand-written test does not say how its comments start.
    let marker = tests[usize::from(tests[0].is_conversion())].marker();
    let listings = tests.each_ref().map(|test| BySubject::new(test, marker));
    let pairs = pair_runs(&tests[0], &tests[1]);
    let mut comparer = Comparer {
        tests: &tests,
        listings: &listings,
        idioms: pairs
            .iter()
            .map(|&[from, to]| idiom_of(&tests[usize::from(to.is_some())], to.or(from), targets))
            .collect(),
        has_checks: vec![[false; 2]; pairs.len()],
        old_functions: tests[0].functions.iter().map(|span| &*span.name).collect(),
        pairs: &pairs,
        collector: Collector::default(),
        weakenings: Vec::new(),
    };
    let [old_subjects, new_subjects] = listings.each_ref().map(|listing| &listing.subjects);
    let gone = old_subjects
        .keys()
        .filter(|subject| !new_subjects.contains_key(*subject));
    let changes = new_subjects
        .keys()
        .chain(gone)
        .flat_map(|subject| comparer.changes(subject));

    let do_both_exist = !old.text.is_empty() && !new.text.is_empty();
    let is_same_run = |pair: &RunPair| match *pair {
        [Some(from), Some(to)] => is_same_command(&old.runs[from], &new.runs[to]),
        _ => false,
    };
    let mut comparison = Comparison {
        path: path.clone(),
        changes: changes.collect(),
        removed_functions: removed_functions(&tests),
        is_deleted: new.text.is_empty(),
        code_changed: do_both_exist && listings[0].code != listings[1].code,
        runs_changed: do_both_exist && !pairs.iter().all(is_same_run),
        ..Comparison::default()
    };
    for (pair, has_checks) in pairs.iter().zip(comparer.has_checks) {
        match (*pair, has_checks) {
            ([_, Some(to)], [true, false]) => comparison.unchecked_runs.push(new.runs[to].line),
            ([Some(from), None], [true, _]) => comparison.removed_runs.push(old.runs[from].line),
            _ => {}
        }
    }
    if do_both_exist {
        comparison.weakenings = weakenings(&tests, &pairs, &comparison, comparer.weakenings);
    }
    comparison
}

/// Every way in which the test catches less, given those that were found `in_blocks`.
fn weakenings(
    tests: &[Test<'_>; 2],
    pairs: &[RunPair],
    comparison: &Comparison,
    in_blocks: Vec<Weakening>,
) -> Vec<Weakening> {
    let [old, new] = tests;
    let mut found = weakening::turned_off(old.text, new.text);
    for pair in pairs {
        if let [Some(from), Some(to)] = *pair {
            found.extend(weakening::of_run_line(
                tests,
                [&old.runs[from], &new.runs[to]],
            ));
        }
    }
    found.extend(in_blocks);
    if !old.is_conversion() && !new.is_conversion() && comparison.removed_runs.is_empty() {
        let unchecked: FxHashSet<_> = comparison
            .losses()
            .map(|change| change.function.as_bytes())
            .collect();
        found.extend(weakening::lost_checks(tests, &unchecked));
    }
    found.into_iter().unique().collect()
}

fn removed_functions([old, new]: &[Test<'_>; 2]) -> Vec<String> {
    let names = [old, new].map(|test| test.functions.iter().map(|span| &*span.name).collect_vec());
    let [gone, _] = surplus([&names[0], &names[1]], |name| name);
    gone.into_iter().map(to_string).collect()
}

pub(crate) fn idiom_of(test: &Test<'_>, run: Option<usize>, targets: &[Target]) -> Idiom {
    let named = run.and_then(|run| test.runs[run].triple());
    // As when generating, a test that names no target is taken for x86.
    Target::idiom_for(named.or(test.triple).unwrap_or("x86"), targets)
}

struct Comparer<'a> {
    tests: &'a [Test<'a>; 2],
    listings: &'a [BySubject<'a>; 2],
    pairs: &'a [RunPair],
    /// The idiom of each pair's target.
    idioms: Vec<Idiom>,
    /// For each pair, whether its old and its new run have been seen to check anything.
    has_checks: Vec<[bool; 2]>,
    old_functions: FxHashSet<&'a [u8]>,
    collector: Collector<'a>,
    weakenings: Vec<Weakening>,
}

/// The old and the new blocks of one run on one subject.
type Blocks<'a> = [Vec<&'a CheckedLines<'a>>; 2];

impl<'a> Comparer<'a> {
    fn changes(&mut self, subject: &Subject<'a>) -> Vec<Change> {
        for index in 0..self.pairs.len() {
            let blocks = self.blocks(subject, self.pairs[index]);
            let sides = self.sides(index, subject, &blocks);
            let labels = blocks
                .each_ref()
                .map(|blocks| blocks.iter().find_map(|block| block.label));
            if let [Some(old), Some(new)] = &sides {
                let name = || to_string(subject.name());
                if labels[0].is_some() && labels[1].is_none() {
                    self.weakenings.push(Weakening::LostLabel(name()));
                } else if weakening::is_loosened(old, new) {
                    self.weakenings.push(Weakening::Loosened(name()));
                }
            }

            let shown = usize::from(sides[1].is_some());
            let language = subject.language(labels[1].or(labels[0]), self.idioms[index]);
            let Some(change) = self.collector.add(sides, language) else {
                continue;
            };
            for block in &blocks[shown] {
                if change.prefixes.is_empty() {
                    (change.function, change.line) = (to_string(subject.name()), block.line);
                    if matches!(subject, Subject::Function(_)) {
                        change.comment = comment::above_checks(&self.tests[shown], block.line);
                    }
                }
                if !change
                    .prefixes
                    .iter()
                    .any(|known| known.as_bytes() == block.prefix)
                {
                    change.prefixes.push(to_string(block.prefix));
                }
            }
        }
        self.collector.take().collect()
    }

    fn blocks(&self, subject: &Subject<'a>, pair: RunPair) -> Blocks<'a> {
        [0, 1].map(|side| {
            let prefixes = pair[side].map_or_default(|run| &self.tests[side].prefixes[run][..]);
            let is_listed = |block: &&CheckedLines<'_>| {
                prefixes
                    .iter()
                    .any(|prefix| prefix.as_bytes() == block.prefix)
            };
            let all = self.listings[side]
                .subjects
                .get(subject)
                .into_iter()
                .flatten();
            all.filter(is_listed).collect()
        })
    }

    /// What the pair of runs with this `index` checked, and what it checks now.
    fn sides(&mut self, index: usize, subject: &Subject<'a>, blocks: &Blocks<'a>) -> Sides<'a> {
        let has_body = blocks
            .each_ref()
            .map(|blocks| blocks.iter().any(|block| block.has_body));
        // Beside a whole listing, a label alone is as good as no check.
        let mut sides = [0, 1].map(|side| {
            let counts = has_body[side] || !has_body[1 - side] && !blocks[side].is_empty();
            self.has_checks[index][side] |= counts;
            counts.then(|| self.listings[side].patterns(&blocks[side]))
        });
        // Hand-written checks are held to generated ones only by the function that they are about.
        let [old, new] = self.tests;
        let is_defined = || self.old_functions.contains(subject.name());
        if old.is_conversion() && !new.is_conversion() && (sides[1].is_some() || !is_defined()) {
            sides[0] = None;
        }
        sides
    }
}
