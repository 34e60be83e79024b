//! Runs a plan's generators, and puts the header and the footer around their work.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::check_line::{CheckLine, Prefixes, is_separator, look_generated};
use crate::filter::Filters;
use crate::function::{Found, Function, Reading};
use crate::job::{Job, Written};
use crate::plan::Part;
use crate::roles::Role;
use crate::source::{self, Line};
use crate::{Error, Generator, Options, Outputs, Plan, frame, header, place};

/// How far a draft may depart from what LLVM's scripts write. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strategy {
    /// As the scripts write it.
    Scripts,
    /// Also checks the functions and RUN lines that they skip, and avoids what is sure to fail.
    Extended,
    /// Also avoids what only sometimes fails. For when the first two did.
    Repaired,
    /// Also removes each function's old checks wherever they stand. For converting a hand-written test.
    Swept,
}

/// A new text for a test, which is not yet known to be safe.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub(crate) text: Vec<u8>,
    /// The index of each run that it was made from, with the functions in that run's output.
    pub(crate) emitted: Vec<(usize, FxHashSet<Vec<u8>>)>,
    /// The numbers of the old lines that check something outside every function.
    pub(crate) data_checks: FxHashSet<usize>,
    pub(crate) has_blocks: bool,
    /// The prefixes for the footer.
    idle: BTreeSet<String>,
    /// The filters, if they left no line of any function.
    pub(crate) barren_filters: Option<String>,
}

impl Draft {
    /// The new text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Whether any check in it is generated.
    pub fn has_blocks(&self) -> bool {
        self.has_blocks
    }

    /// The indices of the runs that it was made from.
    pub fn runs(&self) -> impl Iterator<Item = usize> {
        self.emitted.iter().map(|(run, _)| *run)
    }

    /// Whether, above the footer, this is `other`, or all of it with more checks.
    pub fn only_adds_to(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|draft| {
            let mut lines = source::lines(&draft.text);
            source::remove_footer(&mut lines);
            lines
        });
        let mut theirs = theirs.iter().peekable();
        let added = ours.iter().filter(|line| theirs.next_if(|kept| kept.text == line.text).is_none());
        let (checks, others): (Vec<&Line<'_>>, Vec<_>) =
            added.partition(|line| CheckLine::parse(line.text).is_some());
        let is_separator =
            |line: &&Line<'_>| [";", "//"].iter().any(|marker| is_separator(line.text, marker));
        theirs.next().is_none()
            && others.iter().all(is_separator)
            && (others.is_empty() || !checks.is_empty())
    }

    /// Lets one generator write the test, and notes what the guards will ask about.
    fn add<'a>(&mut self, mut job: Job<'a>, mut readings: Vec<Reading<'a>>) -> Result<Vec<u8>, Error> {
        // A line for which the assembler prints nothing has nothing to check.
        let is_printed = |function: &&Function| !function.body.is_empty() || job.generator != Generator::Mc;
        let names = |reading: &Reading<'_>| {
            reading.functions.iter().filter(is_printed).map(|it| it.name.clone()).collect()
        };
        self.emitted.extend(readings.iter().map(|reading| (reading.index, names(reading))));
        self.data_checks.extend(place::old_checks::prepare(&mut job, &readings)?);
        for reading in readings.iter_mut().filter(|_| !job.extends()) {
            reading.functions.retain(|function| function.found == Found::ByScripts);
        }
        if job.filters.leave_gaps() && have_no_lines(&job, &readings) {
            self.barren_filters = Some(job.options.filters().map(|(_, it)| format!("`{it}`")).join(", "));
        }

        let Written { text, used, placed } = (job.generator.row().write)(&job, &readings)?;
        let is_missing = |function: &&String| !placed.iter().any(|name| name == function.as_bytes());
        if let Some(function) = job.part.function.as_ref().filter(is_missing) {
            return Err(Error::UnknownFunction(function.clone()));
        }
        let text = text.into_bytes();
        self.has_blocks |= !used.is_empty();
        self.idle.extend(frame::idle_prefixes(&job, &readings, &used, &text));
        Ok(text)
    }
}

/// Whether there are functions, and the filters have emptied them all.
fn have_no_lines(job: &Job<'_>, readings: &[Reading<'_>]) -> bool {
    let unfiltered = usize::from(job.generator == Generator::Mir); // The label of the first block.
    let mut functions = readings.iter().flat_map(|reading| &reading.functions).peekable();
    functions.peek().is_some() && functions.all(|function| function.body.lines().nth(unfiltered).is_none())
}

impl Plan<'_> {
    /// Generates new checks.
    ///
    /// # Errors
    ///
    /// Fails if `outputs` does, or on a bad pattern or option in the test.
    pub fn draft(&self, outputs: &dyn Outputs, strategy: Strategy) -> Result<Draft, Error> {
        let mut lines = self.body(strategy);
        let mut draft = Draft::default();
        // Each generator works on the text of the one before.
        let mut body: Option<Vec<u8>> = None;
        for part in &self.parts {
            let lines = body.as_deref().map_or_else(|| std::mem::take(&mut lines), source::lines);
            body = Some(
                self.with_job(part, lines, outputs, strategy, |job, readings| draft.add(job, readings))?,
            );
        }
        draft.text = self.framed(body.unwrap_or_default(), &draft.idle);
        Ok(draft)
    }

    /// Reads the outputs for one generator, and hands them to `finish`.
    pub(crate) fn with_job<T>(
        &self,
        part: &Part,
        lines: Vec<Line<'_>>,
        outputs: &dyn Outputs,
        strategy: Strategy,
        finish: impl for<'j> FnOnce(Job<'j>, Vec<Reading<'j>>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (generator, options) = (part.generator, &part.options);
        let (regions, filters) = (&regions(part, &lines)?, &Filters::new(options)?);
        let runs = self.choose_runs(part, &lines, strategy);
        let managed = self.prefixes_of(&runs);
        let frozen = FxHashSet::default();
        let mut job = Job {
            plan: self,
            part,
            generator,
            strategy,
            options,
            regions,
            filters,
            outputs,
            runs,
            managed,
            lines,
            frozen,
        };

        let mut readings = (generator.row().read)(&job)?;
        if job.repairs() && readings.iter().any(|reading| !reading.functions.is_empty()) {
            // A run that prints something, but no function, is of another kind and keeps its checks.
            readings.retain(|reading| !reading.functions.is_empty() || reading.output.is_empty());
            job.runs = readings.iter().map(|reading| reading.index).collect();
            job.managed = self.prefixes_of(&job.runs);
        }
        finish(job, readings)
    }

    pub(crate) fn prefixes_of(&self, runs: &[usize]) -> Prefixes<'_> {
        runs.iter().flat_map(|&run| &self.prefixes[run]).collect()
    }

    /// The runs that the script takes, and those of the rest that can be taken without harm.
    fn choose_runs(&self, part: &Part, lines: &[Line<'_>], strategy: Strategy) -> Vec<usize> {
        let native: Vec<usize> = part.roles.iter().positions(|&role| role == Role::Native).collect();
        let taken = self.prefixes_of(&native);
        let is_harmless = |run: usize| {
            let own = self.prefixes[run].iter().filter(|prefix| !taken.contains(prefix)).collect_vec();
            let checks: Prefixes<'_> = own.iter().copied().collect();
            match strategy {
                Strategy::Scripts => false,
                Strategy::Extended if own.is_empty() => false,
                Strategy::Swept => true,
                _ => {
                    native.is_empty()
                        || look_generated(lines.iter().filter_map(|line| Some(checks.find(line.text)?.1)))
                }
            }
        };
        let is_chosen = |&run: &usize| match part.roles[run] {
            Role::Native => true,
            Role::Adoptable | Role::Unseen => is_harmless(run),
            Role::Foreign => false,
        };
        (0..self.runs.len()).filter(is_chosen).collect()
    }
}

/// The options in force from each `UTC_ARGS` below the header.
fn regions(part: &Part, lines: &[Line<'_>]) -> Result<Vec<(usize, Options)>, Error> {
    let mut regions: Vec<(usize, Options)> = Vec::new();
    let finder = memchr::memmem::Finder::new("UTC_ARGS:");
    for line in
        lines.iter().filter(|line| finder.find(line.text).is_some() && !header::is_generated(line.text))
    {
        let before = regions.last().map_or(&part.options, |region| &region.1);
        regions.push((line.number, before.then(&Options::in_line(part.generator, line.text, line.number)?)));
    }
    Ok(regions)
}
