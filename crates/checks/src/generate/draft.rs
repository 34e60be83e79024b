//! Runs a test's generators, one after another, to make a draft.

mod frame;
mod limit;
mod old_checks;

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::generator::{
    Found, Job, Property, Reading, ReadingCache, Role, Task, Unit, Written, emitted,
};
use crate::settings::options::Opt;
use crate::settings::rules::Rules;
use crate::syntax::check_line::{CheckLine, is_any_separator};
use crate::syntax::header;
use crate::syntax::label::Names;
use crate::syntax::layout::Placement;
use crate::syntax::source::{self, Line};
use crate::syntax::test::Test;
use crate::{Error, Options, Outputs};

/// A new text for a test, which is not yet known to be safe.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub(crate) text: Vec<u8>,
    /// The index of each run that it was made from, with the functions in that run's output.
    emitted: Vec<(usize, Vec<Emitted>)>,
    pub(crate) is_filtered: bool,
    /// Whether any check in it is generated.
    pub(crate) has_blocks: bool,
    /// Whether `--include-generated-funcs` would give more functions a block.
    pub(crate) can_append_blocks: bool,
    /// The functions that the caller named, as far as the test has them.
    found_functions: FxHashSet<String>,
    /// The prefixes for the footer.
    idle: BTreeSet<String>,
    /// The filters, if they left no line of any function.
    pub(crate) emptying_filters: Option<String>,
}

/// A function that a run prints, or a line of an assembler test for which it prints something.
#[derive(Clone, Debug)]
pub(crate) struct Emitted {
    pub(crate) unit: Arc<Unit>,
    pub(crate) fate: Fate,
}

/// Whether a function got a block for one run, or why not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Listed,
    /// The test has a place for it, but no prefix of the run can hold its block.
    Disputed,
    /// The test has no place for it, as when the compiler made it up.
    Unplaced,
    /// An option leaves it out.
    LeftOut,
}

impl Draft {
    /// The new text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub(crate) fn functions_of(&self, run: usize) -> &[Emitted] {
        let found = self.emitted.iter().find(|(other, _)| *other == run);
        found.map_or_default(|(_, functions)| &functions[..])
    }

    /// The names of the functions that any run prints.
    pub(crate) fn names(&self) -> Names<'_> {
        let functions = self.emitted.iter().flat_map(|(_, functions)| functions);
        Names(functions.map(|function| &function.unit.name[..]).collect())
    }

    /// The indices of the runs that it was made from.
    pub(crate) fn runs(&self) -> impl Iterator<Item = usize> {
        self.emitted.iter().map(|(run, _)| *run)
    }

    /// Whether, above the footer, this is `other`, or all of it with more checks.
    pub(crate) fn only_adds_to(&self, other: &Self) -> bool {
        if self.text == other.text {
            return true;
        }
        let [ours, theirs] = [self, other].map(|draft| source::lines_without_footer(&draft.text));
        let mut theirs = theirs.iter().peekable();
        let (mut adds_check, mut adds_separator) = (false, false);
        for line in &ours {
            if theirs.next_if(|kept| kept.text == line.text).is_some() {
                continue;
            } else if CheckLine::parse(line.text).is_some() {
                adds_check = true;
            } else if is_any_separator(line.text) {
                adds_separator = true;
            } else {
                return false;
            }
        }
        theirs.next().is_none() && (adds_check || !adds_separator)
    }

    /// Lets one generator write the test, and notes what the guards will ask about.
    fn add<'a>(
        &mut self,
        mut job: Job<'a>,
        mut readings: Vec<Reading<'a>>,
    ) -> Result<Vec<u8>, Error> {
        let row = job.task.row;
        let old_lines = (!job.task.functions.is_empty()).then(|| job.lines.clone());
        let printed = readings
            .iter()
            .map(|reading| (reading.index, reading.units.clone()))
            .collect_vec();
        old_checks::prepare(&mut job, &readings);
        self.is_filtered |= !job.filters.is_empty();
        self.can_append_blocks |= row.has(Property::LabelsSymbols) || row.has(Property::ChecksIr);
        if !job.rules.finds_every_function {
            for reading in &mut readings {
                reading.units.retain(|unit| unit.found == Found::ByScripts);
            }
        }
        if job.filters.leave_gaps()
            && have_no_lines(&readings, row.has(Property::KeepsFirstLine).into())
        {
            self.emptying_filters = Some(
                job.options
                    .filters()
                    .map(|(_, filter)| format!("`{filter}`"))
                    .join(", "),
            );
        }

        let mut written = job.task.generator.write(&job, &readings)?;
        let mut text = std::mem::take(&mut written.text).into_bytes();
        self.has_blocks |= !written.used.is_empty();
        let chosen = self.choose_functions(job.task, &written);
        self.emitted.extend(fates(&job, &written, &chosen, printed));
        if let Some(old_lines) = old_lines {
            text = limit::splice(&job, &old_lines, &text, &emitted(&readings), &chosen);
            written.used.clear();
        }
        self.idle
            .extend(frame::idle_prefixes(&job, &readings, &written.used, &text));
        Ok(text)
    }

    /// The functions that the caller names, as the output calls them.
    fn choose_functions(&mut self, task: &Task, written: &Written) -> FxHashSet<Vec<u8>> {
        let mut chosen = FxHashSet::default();
        for name in &task.functions {
            for meant in limit::meant_by(name, written) {
                self.found_functions.insert(name.clone());
                chosen.insert(meant.to_vec());
            }
        }
        chosen
    }
}

/// What became of each unit that each run `printed`. `chosen` are the functions that the caller named.
fn fates(
    job: &Job<'_>,
    written: &Written,
    chosen: &FxHashSet<Vec<u8>>,
    printed: Vec<(usize, Vec<Arc<Unit>>)>,
) -> Vec<(usize, Vec<Emitted>)> {
    let placement = job.task.row.placement;
    let placed: FxHashSet<&[u8]> = written.placed.iter().map(Vec::as_slice).collect();
    let has_place_for_all =
        placement == Placement::BelowLines || job.options.has(Opt::IncludeGeneratedFuncs);
    let is_selective = !job.regions.is_empty()
        || [Opt::Function, Opt::Functions, Opt::Disable]
            .into_iter()
            .any(|opt| job.options.has(opt));
    let fate = |run: usize, unit: &Unit| {
        let mut blocks = written.blocks.get(&unit.name).into_iter().flatten();
        let is_found = job.rules.finds_every_function || unit.found == Found::ByScripts;
        if !job.task.functions.is_empty() && !chosen.contains(&unit.name) {
            Fate::LeftOut
        } else if blocks.any(|prefix| job.test.prefixes[run].contains(prefix)) {
            Fate::Listed
        } else if is_found && (has_place_for_all || placed.contains(&unit.name[..])) {
            Fate::Disputed
        } else if is_selective {
            Fate::LeftOut
        } else {
            Fate::Unplaced
        }
    };
    // The parts of a report are no functions, and an assembler may print nothing for a line.
    let is_checkable = |unit: &Arc<Unit>| {
        placement.has_labels() || placement == Placement::BelowLines && !unit.body.is_empty()
    };
    let of_run = |(run, units): (usize, Vec<Arc<Unit>>)| {
        let units = units.into_iter().filter(is_checkable);
        (
            run,
            units
                .map(|unit| Emitted {
                    fate: fate(run, &unit),
                    unit,
                })
                .collect(),
        )
    };
    printed.into_iter().map(of_run).collect()
}

/// Whether there are units, and the filters have emptied them all.
fn have_no_lines(readings: &[Reading<'_>], unfiltered: usize) -> bool {
    let mut units = readings
        .iter()
        .flat_map(|reading| &reading.units)
        .peekable();
    units.peek().is_some() && units.all(|unit| unit.body.lines().nth(unfiltered).is_none())
}

/// A test's generators, with what they have read of its outputs.
pub(crate) struct Generators<'a> {
    pub(crate) test: &'a Test<'a>,
    pub(crate) tasks: &'a [Task],
    pub(crate) outputs: &'a dyn Outputs,
    /// One for each task.
    readings: Vec<ReadingCache>,
}

impl<'a> Generators<'a> {
    pub(crate) fn new(
        test: &'a Test<'a>,
        tasks: &'a [Task],
        outputs: &'a dyn Outputs,
    ) -> Result<Self, Error> {
        let readings = tasks.iter().map(ReadingCache::new).try_collect()?;
        Ok(Self {
            test,
            tasks,
            outputs,
            readings,
        })
    }

    pub(crate) fn draft(&self, rules: &Rules) -> Result<Draft, Error> {
        let mut draft = Draft::default();
        // Each generator works on the text of the one before.
        let (mut body, mut authors) = (None::<Vec<u8>>, Vec::new());
        for (index, task) in self.tasks.iter().enumerate() {
            let written = self.with_job(index, body.as_deref(), rules, |job, readings| {
                // A generator gets its first header only if it has some output to check.
                let takes_part = task.header.is_some() || !readings.is_empty();
                takes_part.then(|| draft.add(job, readings)).transpose()
            })?;
            authors.extend(written.is_some().then_some(task));
            body = written.or(body);
        }
        let body = match body {
            Some(body) => body,
            None => {
                authors.push(&self.tasks[0]);
                self.with_job(0, None, rules, |job, readings| draft.add(job, readings))?
            }
        };
        let mut named = self.tasks.iter().flat_map(|task| &task.functions);
        if let Some(name) = named.find(|name| !draft.found_functions.contains(*name)) {
            return Err(Error::UnknownFunction(name.clone()));
        }
        draft.text = frame::around(body, self.test, &authors, &draft.idle);
        Ok(draft)
    }

    /// Hands `finish` the job of one task, for `body` or else for the test's own.
    pub(crate) fn with_job<T>(
        &self,
        task: usize,
        body: Option<&[u8]>,
        rules: &Rules,
        finish: impl for<'j> FnOnce(Job<'j>, Vec<Reading<'j>>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (test, memory, task) = (self.test, &self.readings[task], &self.tasks[task]);
        let rules = &task.rules(rules);
        let lines = body.map_or_else(|| frame::body(test, &self.tasks[0], rules), source::lines);
        let regions = &regions(task, &lines)?;
        let mut runs = task.choose_runs(test, rules);
        // Where a built-in generator and one made from patterns both have a run, its output decides.
        for other in self
            .tasks
            .iter()
            .filter(|other| other.is_from_patterns() && !task.is_from_patterns())
        {
            let shared = runs
                .iter()
                .copied()
                .filter(|&run| other.roles[run] != Role::Foreign)
                .collect_vec();
            for (&run, output) in shared.iter().zip(self.outputs.outputs(&shared)?) {
                if other.generator.recognises(test, &test.runs[run], &output) {
                    runs.retain(|&own| own != run);
                }
            }
        }
        let mut readings = memory.of((test, task), self.outputs, &runs, rules)?;
        task.generator.align(&mut readings);
        if rules.skips_runs_without_functions
            && readings.iter().any(|reading| !reading.units.is_empty())
        {
            readings.retain(|reading| !reading.units.is_empty() || reading.output.is_empty());
        }
        let runs = readings.iter().map(|reading| reading.index).collect_vec();
        let job = Job {
            test,
            task,
            rules: *rules,
            options: &task.options,
            regions,
            filters: &memory.filters,
            outputs: self.outputs,
            managed: test.prefixes_of(&runs),
            runs,
            text: body.unwrap_or(test.text),
            lines,
            frozen: FxHashSet::default(),
        };
        finish(job, readings)
    }
}

/// The options in force from each `UTC_ARGS` below the header.
fn regions(task: &Task, lines: &[Line<'_>]) -> Result<Vec<(usize, Options)>, Error> {
    let mut regions: Vec<(usize, Options)> = Vec::new();
    let finder = memchr::memmem::Finder::new("UTC_ARGS:");
    for line in lines {
        if finder.find(line.text).is_some() && !header::is_generated(line.text) {
            let before = regions.last().map_or(&task.options, |region| &region.1);
            let before = before.only(|opt| !Opt::FILTERS.contains(&opt));
            regions.push((line.number, before.then(&task.options_in(*line)?)));
        }
    }
    Ok(regions)
}
