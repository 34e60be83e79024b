//! Chooses the check prefixes of RUN lines, from which of them agree on which function.
//!
//! A [`Survey`] reads the test and the outputs, `solve` turns that into numbered prefixes, a [`Namer`]
//! names the new ones, and `edit` writes them into the RUN lines.

mod edit;
mod leftovers;
mod lists;
mod names;
mod runs;
mod solve;
mod survey;

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::Error;
use crate::generate::draft::Generators;
use crate::generate::generator::{Job, Reading};
use crate::settings::rules::Rules;
use crate::syntax::test::Test;
use edit::PrefixEdit;
use names::{Namer, Taken};
use survey::Survey;

pub use solve::{Agreement, PrefixGoal};

/// The test with other prefixes in its RUN lines, or `None` if they are already as `goal` wants them.
pub(crate) fn rewrite(
    generators: &Generators<'_>,
    rules: &Rules,
    goal: PrefixGoal,
) -> Result<Option<Vec<u8>>, Error> {
    let test = generators.test;
    let mut edit = PrefixEdit::new(test);
    if goal == PrefixGoal::Tidy {
        drop_idle_prefixes(test, &FxHashSet::default(), &mut edit);
        return Ok(edit.finish());
    }

    let mut taken = Taken::new(test);
    for task in 0..generators.tasks.len() {
        let chosen = generators.with_job(task, None, rules, |job, readings| {
            choose(&job, &readings, goal, &mut taken)
        })?;
        for (run, list) in chosen {
            edit.set_prefixes(run, list)?;
        }
    }
    if goal == PrefixGoal::Optimize {
        edit.delete(leftovers::orphan_blocks(test, generators.tasks[0].layout()));
    }
    Ok(edit.finish())
}

/// The regenerated `test` without the prefixes that have become idle since its `original` text.
pub(crate) fn tidy(test: &Test<'_>, original: &Test<'_>) -> Option<Vec<u8>> {
    let mut edit = PrefixEdit::new(test);
    drop_idle_prefixes(test, &original.idle_prefixes(), &mut edit);
    edit.finish()
}

/// The `test` with the names that its `original` text had and that it has lost, each given to the widest
/// new prefix of RUN lines that had it. So where one RUN line left `SLOW`, the others keep that name.
pub(crate) fn restore_names(test: &Test<'_>, original: &Test<'_>) -> Option<Vec<u8>> {
    let runs_of = |test: &Test<'_>, prefix: &String| {
        test.prefixes
            .iter()
            .positions(|list| list.contains(prefix))
            .collect_vec()
    };
    let added = test
        .prefixes
        .iter()
        .flatten()
        .unique()
        .filter(|prefix| runs_of(original, prefix).is_empty());
    let mut added = added
        .map(|prefix| (prefix, runs_of(test, prefix)))
        .collect_vec();
    added.sort_by_key(|(_, runs)| Reverse(runs.len()));
    let lost = original
        .prefixes
        .iter()
        .flatten()
        .unique()
        .filter(|prefix| runs_of(test, prefix).is_empty());

    let (mut names, taken) = (IndexMap::new(), Taken::new(test));
    for old in lost
        .filter(|old| !names::is_vague(old) && !taken.has(old))
        .sorted_by_key(|old| runs_of(original, old).len())
    {
        let had_it = runs_of(original, old);
        let can_take_it = |(_, runs): &(_, Vec<usize>)| {
            runs.len() > 1 && runs.iter().all(|run| had_it.contains(run))
        };
        if let Some(index) = added.iter().position(can_take_it) {
            names.insert(added.remove(index).0, old);
        }
    }
    let mut edit = PrefixEdit::new(test);
    for (run, list) in test.prefixes.iter().enumerate() {
        let renamed = list
            .iter()
            .map(|prefix| names.get(prefix).map_or(prefix, |old| old).clone());
        edit.set_prefixes(run, renamed.collect()).ok()?;
    }
    edit.finish()
}

fn drop_idle_prefixes(test: &Test<'_>, spared: &FxHashSet<&[u8]>, edit: &mut PrefixEdit<'_>) {
    let idle = &test.idle_prefixes() - spared;
    for (run, list) in test.prefixes.iter().enumerate() {
        let used = list
            .iter()
            .filter(|prefix| !idle.contains(prefix.as_bytes()));
        let used = used.cloned().collect_vec();
        if !used.is_empty() {
            // Where a RUN line cannot be edited, the footer goes on serving it.
            let _ = edit.set_prefixes(run, used);
        }
    }
}

/// The new prefixes of each run of the job that gets any, by the run's index in the test.
fn choose(
    job: &Job<'_>,
    readings: &[Reading<'_>],
    goal: PrefixGoal,
    taken: &mut Taken,
) -> Result<IndexMap<usize, Vec<String>>, Error> {
    if let Some(reading) = readings.get(Agreement::MAX_RUNS) {
        return Err(Error::Prefixes {
            line: reading.run.line,
            message: "the test has more than 128 RUN lines",
        });
    }
    let survey = Survey::new(job, readings);
    let old_names = survey.names.iter().copied().collect_vec();
    let runs = readings.iter().map(|reading| reading.run);
    let namer = Namer::new(runs, job.test.triple, &old_names);

    let mut hints = survey.hints();
    for (prefix, runs) in survey.lists.prefixes() {
        let misnamed = namer.misnamed(old_names[prefix], runs);
        hints.misnamed.insert(prefix, misnamed);
    }
    let (given, pinned) = (&survey.lists, survey.pinned());
    let agreement = survey.agreement();
    // A prefix that only saves lines is not worth a name such as `GROUP1`, so the search is repeated without it.
    let (lists, names) = loop {
        let lists = agreement.solve(given, &pinned, &hints, goal);
        let names = namer.name_all(&lists, &mut taken.clone());
        let is_new = |&(prefix, runs): &(usize, _)| {
            prefix >= given.next_number() && !hints.nameless.contains(&runs)
        };
        let nameless = lists
            .prefixes()
            .filter(is_new)
            .filter(|(prefix, _)| names::is_numbered(&names[*prefix]))
            .collect_vec();
        if goal != PrefixGoal::Optimize || nameless.is_empty() {
            break (lists, names);
        }
        hints
            .nameless
            .extend(nameless.into_iter().map(|(_, runs)| runs));
    };
    taken.extend(&names);
    let mut chosen = IndexMap::new();
    for (run, list) in lists.by_run().iter().enumerate() {
        if *list != given.by_run()[run] {
            let list = list.iter().map(|&prefix| names[prefix].clone());
            chosen.insert(readings[run].index, list.collect());
        }
    }
    Ok(chosen)
}
