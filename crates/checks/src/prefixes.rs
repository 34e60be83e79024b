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

use indexmap::IndexMap;
use itertools::Itertools;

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
        drop_idle_prefixes(test, &mut edit);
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

fn drop_idle_prefixes(test: &Test<'_>, edit: &mut PrefixEdit<'_>) {
    let idle = test.idle_prefixes();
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

    let mut past = survey.past();
    for (prefix, runs) in survey.lists.prefixes() {
        let misnamed = namer.misnamed(old_names[prefix], runs);
        past.misnamed.insert(prefix, misnamed);
    }
    let (given, pinned) = (&survey.lists, survey.pinned());
    let lists = survey.agreement().solve(given, &pinned, &past, goal);

    let names = namer.name_all(&lists, taken);
    let mut chosen = IndexMap::new();
    for (run, list) in lists.by_run().iter().enumerate() {
        if *list != given.by_run()[run] {
            let list = list.iter().map(|&prefix| names[prefix].clone());
            chosen.insert(readings[run].index, list.collect());
        }
    }
    Ok(chosen)
}
