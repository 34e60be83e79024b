//! Chooses the check prefixes of RUN lines, from which of them agree on which function.

mod edit;
mod names;
mod solve;
mod traits;

use std::cmp::Reverse;

use bstr::ByteSlice;
use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

pub use solve::{Agreement, PrefixGoal};

use crate::Error;
use crate::generate::draft::Generators;
use crate::generate::job::Job;
use crate::generate::unit::{Reading, Unit};
use crate::settings::options::Opt;
use crate::settings::rules::Rules;
use crate::syntax::check_line::{Directive, look_generated};
use crate::syntax::scan::is_name;
use crate::syntax::test::Test;
use crate::syntax::{outline, source};

/// The new prefixes of a run, by its index.
type Lists = Vec<(usize, Vec<String>)>;

/// The test with other prefixes in its RUN lines, or `None` if they are already as `goal` wants them.
pub(crate) fn rewrite(
    generators: &Generators<'_>,
    rules: &Rules,
    goal: PrefixGoal,
) -> Result<Option<Vec<u8>>, Error> {
    let test = generators.test;
    let mut lists = Lists::new();
    for task in 0..generators.tasks.len() {
        let chosen = generators.with_job(task, None, rules, |job, readings| {
            choose(&job, &readings, goal, &lists)
        })?;
        lists.extend(
            chosen
                .into_iter()
                .filter(|(run, list)| test.prefixes[*run] != *list),
        );
    }
    (!lists.is_empty())
        .then(|| edit::rewrite(test, &lists))
        .transpose()
}

fn choose(
    job: &Job<'_>,
    readings: &[Reading<'_>],
    goal: PrefixGoal,
    earlier: &Lists,
) -> Result<Lists, Error> {
    if let Some(reading) = readings.get(Agreement::MAX_RUNS) {
        return Err(Error::Prefixes {
            line: reading.run.line,
            message: "the test has more than 128 RUN lines",
        });
    }
    let names: IndexSet<String> = readings
        .iter()
        .flat_map(|reading| reading.prefixes.to_vec())
        .collect();
    let numbers = |reading: &Reading<'_>| {
        reading
            .prefixes
            .iter()
            .filter_map(|it| names.get_index_of(it))
            .unique()
            .collect_vec()
    };
    let written = readings.iter().map(numbers).collect_vec();
    let tried = written
        .iter()
        .map(|list| in_order_of_trial(job, list, &written))
        .collect_vec();
    let pinned = if goal == PrefixGoal::Optimize {
        pinned(job, &names)
    } else {
        Vec::new()
    };
    let mut lists = agreement(job, readings).choose(&tried, &pinned, goal);
    for (list, tried, written) in izip!(&mut lists, &tried, &written).filter(|_| tried != written) {
        // A list whose order the solver kept goes back to the user's.
        let place_in = |list: &[usize], prefix: &usize| list.iter().position(|it| it == prefix);
        if list
            .iter()
            .filter_map(|prefix| place_in(tried, prefix))
            .is_sorted()
        {
            list.sort_by_key(|prefix| place_in(written, prefix).unwrap_or(usize::MAX));
        }
    }

    let names = name_all(readings, &lists, names, |name| {
        is_taken(job.test, earlier, name)
    });
    let spell = |list: &Vec<usize>| list.iter().map(|prefix| names[prefix].clone()).collect();
    Ok(readings
        .iter()
        .map(|reading| reading.index)
        .zip(lists.iter().map(spell))
        .collect())
}

/// A run's prefixes in the order in which the generator tries them.
fn in_order_of_trial(job: &Job<'_>, list: &[usize], all: &[Vec<usize>]) -> Vec<usize> {
    let mut list = list.to_vec();
    job.task.row.merging.order(&mut list, |prefix| {
        all.iter().filter(|other| other.contains(prefix)).count()
    });
    list
}

/// The `old` names, and a name for each new prefix in `lists`.
fn name_all(
    readings: &[Reading<'_>],
    lists: &[Vec<usize>],
    old: IndexSet<String>,
    is_taken: impl Fn(&str) -> bool,
) -> IndexMap<usize, String> {
    let namer = names::Namer::new(readings);
    let runs_of = |prefix: &usize| {
        lists
            .iter()
            .positions(|list| list.contains(prefix))
            .collect_vec()
    };
    let mut names: IndexMap<usize, String> = (0..).zip(old).collect();
    // Wider prefixes get the first pick.
    for prefix in lists
        .iter()
        .flatten()
        .unique()
        .sorted_by_key(|prefix| Reverse(runs_of(prefix).len()))
    {
        if !names.contains_key(prefix) {
            let name = namer.name(&runs_of(prefix), |name| {
                is_taken(name) || names.values().any(|it| it == name)
            });
            names.insert(*prefix, name);
        }
    }
    names
}

/// Whether a RUN line has this prefix, or some text of the test would become a check under it.
fn is_taken(test: &Test<'_>, earlier: &Lists, name: &str) -> bool {
    let starts_word = |at: usize| at == 0 || !is_name(test.text[at - 1]);
    let is_in_text = |end: &&str| {
        test.text
            .find_iter(&format!("{name}{end}"))
            .any(starts_word)
    };
    let mut listed = test
        .prefixes
        .iter()
        .chain(earlier.iter().map(|(_, list)| list))
        .flatten();
    listed.any(|it| it == name)
        || [":", "-NEXT:", "-LABEL:", "-NOT:", "-DAG:", "-SAME:"]
            .iter()
            .any(is_in_text)
}

fn agreement(job: &Job<'_>, readings: &[Reading<'_>]) -> Agreement {
    let spans = outline::functions(&job.lines);
    let defined: FxHashSet<&[u8]> = spans
        .iter()
        .filter(|span| job.selects(&job.lines[span.lines.start], &span.name))
        .map(|it| &*it.name)
        .collect();
    let has_place = |name: &[u8]| {
        spans.is_empty() || job.options.has(Opt::IncludeGeneratedFuncs) || defined.contains(name)
    };

    let mut classes: IndexMap<&[u8], Vec<(&Unit, Vec<usize>)>> = IndexMap::new();
    for (run, reading) in readings.iter().enumerate() {
        for function in reading
            .units
            .iter()
            .unique_by(|function| &function.name)
            .filter(|function| has_place(&function.name))
        {
            let classes = classes.entry(&function.name).or_default();
            match classes
                .iter_mut()
                .find(|(first, _)| job.task.row.agree(first, function))
            {
                Some((_, runs)) => runs.push(run),
                None => classes.push((function, vec![run])),
            }
        }
    }
    let mut agreement = Agreement::default();
    for (function, runs) in classes.values().flatten() {
        let label = usize::from(job.task.row.layout.has_labels());
        agreement.add_block(runs, label + function.body.lines().count());
    }
    agreement
}

/// The prefixes that other runs, hand-written checks, global checks or frozen regions rely on.
fn pinned(job: &Job<'_>, names: &IndexSet<String>) -> Vec<usize> {
    let others = job
        .test
        .prefixes
        .iter()
        .enumerate()
        .filter(|(run, _)| !job.runs.contains(run));
    let mut pinned: FxHashSet<&[u8]> = others
        .flat_map(|(_, list)| list)
        .map(String::as_bytes)
        .collect();
    let checks = job
        .lines
        .iter()
        .map(|line| (line, job.managed.find(line.text).map(|(_, check)| check)))
        .collect_vec();
    let is_partial = job.options.has(Opt::Function) || job.task.function.is_some();
    let is_disabled = |line: &source::Line<'_>| job.options_at(line).has(Opt::Disable);
    for group in checks.chunk_by(|one, next| one.1.is_some() && next.1.is_some()) {
        let checks = group.iter().filter_map(|&(_, check)| check);
        let is_generated = if job.task.row.layout.has_labels() {
            look_generated(checks.clone())
        } else {
            checks
                .clone()
                .all(|check| check.directive != Directive::Not)
        };
        if !is_generated || is_partial || is_disabled(group[0].0) {
            pinned.extend(checks.map(|check| check.prefix));
        }
    }
    names
        .iter()
        .positions(|name| pinned.contains(name.as_bytes()))
        .collect()
}
