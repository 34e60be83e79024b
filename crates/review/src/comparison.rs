//! Compares two versions of one test.

use std::borrow::Cow;

use itertools::Itertools;
use recheck_base::scan::to_string;
use recheck_checks::syntax::test::Test;
use recheck_checks::{Idiom, Run, Target};

use crate::change::Change;
use crate::kind::Kind;
use crate::line::Lexicon;
use crate::listing::{BySubject, CheckedLines, Subject};
use crate::multiset::surplus;
use crate::pairing::{RunPair, pair_runs};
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
        self.changes.is_empty() && !self.code_changed && !self.runs_changed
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
    let tests = [old, new].map(|version| Test::new("", version.text, version.runs));
    let listings = tests.each_ref().map(BySubject::new);
    let pairs = pair_runs(&tests[0], &tests[1]);
    let mut comparer = Comparer {
        tests: &tests,
        listings: &listings,
        idioms: pairs
            .iter()
            .map(|&pair| idiom_of(&tests, pair, targets))
            .collect(),
        has_checks: vec![[false; 2]; pairs.len()],
        pairs: &pairs,
        lexicons: Vec::new(),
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
    let is_same_run = |pair: &RunPair| matches!(*pair, [Some(from), Some(to)] if old.runs[from].stages == new.runs[to].stages);
    let mut comparison = Comparison {
        path: path.into(),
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
    comparison
}

fn removed_functions([old, new]: &[Test<'_>; 2]) -> Vec<String> {
    let names = [old, new].map(|test| test.functions.iter().map(|span| &*span.name).collect_vec());
    let [gone, _] = surplus([&names[0], &names[1]], |name| name);
    gone.into_iter().map(to_string).collect()
}

fn idiom_of(tests: &[Test<'_>; 2], pair: RunPair, targets: &[Target]) -> Idiom {
    let side = usize::from(pair[1].is_some());
    let named = pair[side].and_then(|run| tests[side].runs[run].triple());
    // As when generating, a test that names no target is taken for x86.
    let triple = named.or(tests[side].triple).unwrap_or("x86");
    Target::idiom_for(triple, targets)
}

struct Comparer<'a> {
    tests: &'a [Test<'a>; 2],
    listings: &'a [BySubject<'a>; 2],
    pairs: &'a [RunPair],
    /// The idiom of each pair's target.
    idioms: Vec<Idiom>,
    /// For each pair, whether its old and its new run have been seen to check anything.
    has_checks: Vec<[bool; 2]>,
    lexicons: Vec<Lexicon<'a>>,
}

/// What a run checked for a subject, and what it checks now.
type Checked<'a> = [Option<Cow<'a, [&'a [u8]]>>; 2];

impl<'a> Comparer<'a> {
    fn changes(&mut self, subject: &Subject<'a>) -> Vec<Change> {
        let all_blocks = self
            .listings
            .each_ref()
            .map(|listing| listing.subjects.get(subject).map_or_default(Vec::as_slice));
        let is_conversion = self.tests[0].is_conversion() && !self.tests[1].is_conversion();
        let mut seen: Vec<(Checked<'a>, Option<Change>)> = Vec::new();
        for (index, pair) in self.pairs.iter().enumerate() {
            let blocks = [0, 1].map(|side| {
                let prefixes = pair[side].map_or_default(|run| &self.tests[side].prefixes[run][..]);
                let is_listed = |block: &&CheckedLines<'_>| {
                    prefixes
                        .iter()
                        .any(|prefix| prefix.as_bytes() == block.prefix)
                };
                all_blocks[side].iter().filter(is_listed).collect_vec()
            });
            let mut checked: Checked<'a> = [None, None];
            for side in [0, 1].into_iter().filter(|&side| !blocks[side].is_empty()) {
                checked[side] = Some(self.listings[side].patterns(&blocks[side]));
                self.has_checks[index][side] = true;
            }
            // Hand-written checks outside functions have no subject that generated ones could be held to.
            if is_conversion && (checked[1].is_some() || !matches!(subject, Subject::Function(_))) {
                checked[0] = None;
            }
            if checked[0] == checked[1] {
                continue;
            }
            let shown = &blocks[usize::from(checked[1].is_some())];
            let at = seen
                .iter()
                .position(|(known, _)| *known == checked)
                .unwrap_or_else(|| {
                    let label = blocks.iter().rev().flatten().find_map(|block| block.label);
                    let lexicon = self.lexicon(subject.language(label, self.idioms[index]));
                    let change = Change::between(checked.each_ref().map(Option::as_deref), lexicon);
                    seen.push((checked, change));
                    seen.len() - 1
                });
            if let Some(change) = &mut seen[at].1 {
                place(change, subject, shown);
            }
        }
        seen.into_iter().filter_map(|(_, change)| change).collect()
    }

    fn lexicon(&mut self, language: Language) -> &mut Lexicon<'a> {
        let known = self
            .lexicons
            .iter()
            .position(|lexicon| lexicon.language == language);
        let at = known.unwrap_or_else(|| {
            self.lexicons.push(Lexicon::new(language));
            self.lexicons.len() - 1
        });
        &mut self.lexicons[at]
    }
}

/// Notes that the change is that of these blocks too.
fn place(change: &mut Change, subject: &Subject<'_>, blocks: &[&CheckedLines<'_>]) {
    for block in blocks {
        if change.prefixes.is_empty() {
            (change.function, change.line) = (to_string(subject.name()), block.line);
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
