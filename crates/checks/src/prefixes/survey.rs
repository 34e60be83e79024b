//! Reads from one generator's job what the solver needs to know.

use bstr::ByteSlice;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use recheck_base::pattern;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lists::Lists;
use super::runs::Runs;
use super::solve::{Agreement, Hints};
use crate::generate::generator::emitted;
use crate::generate::generator::{Heading, Job, Reading, Unit};
use crate::settings::options::Opt;
use crate::syntax::check_line::{CheckLine, Directive};
use crate::syntax::outline;

/// One version of a function, and the runs that print it.
struct Variant<'a> {
    unit: &'a Unit,
    runs: Runs,
}

pub(super) struct Survey<'a> {
    job: &'a Job<'a>,
    readings: &'a [Reading<'a>],
    /// The name of each prefix, by its number.
    pub(super) names: IndexSet<&'a str>,
    pub(super) lists: Lists,
    /// The functions that the test has a place for.
    functions: IndexMap<&'a [u8], Vec<Variant<'a>>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(job: &'a Job<'a>, readings: &'a [Reading<'a>]) -> Self {
        let mut names = IndexSet::new();
        let mut lists = Vec::new();
        for reading in readings {
            let numbers = reading.prefixes.iter().unique();
            lists.push(
                numbers
                    .map(|prefix| names.insert_full(&**prefix).0)
                    .collect(),
            );
        }
        Self {
            job,
            readings,
            names,
            lists: Lists::new(lists),
            functions: functions(job, readings),
        }
    }

    pub(super) fn agreement(&self) -> Agreement {
        let mut agreement = Agreement::new(self.job.task.row.merging);
        for Variant { unit, runs } in self.functions.values().flatten() {
            let lines = self.label_lines() + unit.body.lines().count();
            agreement.add_block(&runs.iter().collect_vec(), lines);
        }
        agreement
    }

    fn label_lines(&self) -> usize {
        usize::from(self.job.task.row.placement.has_labels())
    }

    /// The prefixes that other runs, hand-written checks, global checks or frozen regions rely on.
    pub(super) fn pinned(&self) -> Vec<usize> {
        let job = self.job;
        let others = (0..job.test.runs.len()).filter(|run| !job.runs.contains(run));
        let mut pinned: FxHashSet<&[u8]> = others
            .flat_map(|run| &job.test.prefixes[run])
            .map(String::as_bytes)
            .collect();

        let is_partial = job.options.has(Opt::Function) || !job.task.functions.is_empty();
        for block in &job.test.checks.blocks {
            let first = &job.test.lines[job.test.checks.all[block.checks[0]].index];
            let is_listing = job.test.checks.is_generated(block)
                && (block.label.is_some() || !job.task.row.placement.has_labels());
            if !is_listing || is_partial || job.options_at(first).has(Opt::Disable) {
                pinned.insert(block.prefix);
            }
        }
        let is_pinned = |name: &&str| pinned.contains(name.as_bytes());
        self.names.iter().positions(is_pinned).collect()
    }

    /// Compares the old blocks with what each run prints now.
    pub(super) fn hints(&self) -> Hints {
        let mut hints = Hints::default();
        for ((function, prefix), old) in self.old_blocks() {
            let is_heading = |check: &CheckLine<'_>| {
                matches!(check.directive, Directive::Label | Directive::Same)
            };
            let (heading, body): (Vec<CheckLine<'_>>, Vec<_>) =
                old.into_iter().partition(is_heading);
            let heading = shape(&bstr::concat(heading.iter().map(|check| check.pattern())));
            let (listing, old) = (
                self.lists.runs_of(prefix),
                Shapes::of(body.iter().map(|check| check.pattern())),
            );
            let mut distances = Vec::new();
            for variant in self.functions.get(function).into_iter().flatten() {
                if variant.runs.overlaps(listing) {
                    let new = Shapes::of(variant.unit.body.lines());
                    let common = old.in_common_with(&new);
                    let kept = hints.kept.entry((variant.runs, prefix)).or_default();
                    *kept += self.label_lines() + common;
                    let is_declared_otherwise =
                        signature(variant.unit).is_some_and(|other| other != heading);
                    let distance =
                        old.len() + new.len() - 2 * common + usize::from(is_declared_otherwise);
                    distances.push((distance, variant.runs));
                }
            }
            let least = distances.iter().map(|&(distance, _)| distance).min();
            distances.retain(|&(distance, _)| Some(distance) > least);
            hints.misfits |= listing & distances.iter().map(|&(_, runs)| runs).collect();
        }
        for name in self.job.test.unused_prefixes() {
            if let Some(prefix) = self.names.get_index_of(name) {
                hints.unwritten |= self.lists.runs_of(prefix);
            }
        }
        hints
    }

    /// The checks that the test has for each function and prefix.
    fn old_blocks(&self) -> IndexMap<(&'a [u8], usize), Vec<CheckLine<'a>>> {
        let (test, functions) = (self.job.test, emitted(self.readings));
        let mut blocks: IndexMap<_, Vec<_>> = IndexMap::new();
        for block in &test.checks.blocks {
            let prefix = block
                .prefix
                .to_str()
                .ok()
                .and_then(|prefix| self.names.get_index_of(prefix));
            if let Some(key) = test.subject_of(block, &functions).zip(prefix) {
                blocks
                    .entry(key)
                    .or_default()
                    .extend(test.checks.of(block).map(|check| **check));
            }
        }
        blocks
    }
}

fn functions<'a>(
    job: &Job<'_>,
    readings: &'a [Reading<'_>],
) -> IndexMap<&'a [u8], Vec<Variant<'a>>> {
    let spans = outline::functions(&job.lines);
    let defined: FxHashSet<&[u8]> = spans
        .iter()
        .filter(|span| job.selects(&job.lines[span.lines.start], &span.name))
        .map(|span| &*span.name)
        .collect();
    let takes_all = spans.is_empty()
        || !job.task.row.placement.is_within_functions()
        || job.options.has(Opt::IncludeGeneratedFuncs);

    let mut functions: IndexMap<&[u8], Vec<Variant<'_>>> = IndexMap::new();
    for (run, reading) in readings.iter().enumerate() {
        let runs = Runs::only(run);
        for unit in reading.units.iter().unique_by(|unit| &unit.name) {
            if !takes_all && !defined.contains(&unit.name[..]) {
                continue;
            }
            let variants = functions.entry(&unit.name).or_default();
            let agrees = |variant: &&mut Variant<'_>| {
                variant.unit.is_same(unit) || job.task.generator.nearly_equal(variant.unit, unit)
            };
            match variants.iter_mut().find(agrees) {
                Some(variant) => variant.runs |= runs,
                None => variants.push(Variant { unit, runs }),
            }
        }
    }
    functions
}

/// A form that is the same for a line of output and for the check made from it.
fn shape(line: &[u8]) -> Vec<u8> {
    let variable_or_filler = pattern!(r"\[\[.*?\]\]+|\{\{.*?\}\}|[%!@][\w.]+|\W");
    variable_or_filler.replace_all(line, b"").into_owned()
}

/// The shape of the `define` line of a function in IR.
fn signature(unit: &Unit) -> Option<Vec<u8>> {
    let Heading::Ir(heading) = &unit.heading else {
        return None;
    };
    let arguments = pattern!(r"#\d+").replace_all(&heading.signature, b"");
    Some(shape(&[b"define", &heading.head[..], &arguments].concat()))
}

/// The shapes of some lines. Each is counted together with the one before it, so that their order matters.
struct Shapes(FxHashMap<(Vec<u8>, Vec<u8>), usize>);

impl Shapes {
    fn of<'l>(lines: impl IntoIterator<Item = &'l [u8]>) -> Self {
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        let mut before = Vec::new();
        for line in lines {
            let shape = shape(line);
            if !shape.is_empty() {
                *counts.entry((before, shape.clone())).or_default() += 1;
                before = shape;
            }
        }
        Self(counts)
    }

    fn len(&self) -> usize {
        self.0.values().sum()
    }

    fn in_common_with(&self, other: &Self) -> usize {
        let shared = |(key, count): (_, &usize)| Some(*count.min(other.0.get(key)?));
        self.0.iter().filter_map(shared).sum()
    }
}
