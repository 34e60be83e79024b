//! What one generator is given to read and to write a test.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::check_line::Prefixes;
use crate::filter::Filters;
use crate::function::{Function, Reading};
use crate::options::Opt;
use crate::plan::Part;
use crate::roles::Role;
use crate::source::Line;
use crate::text::{Text, escape};
use crate::{Error, Generator, Options, Outputs, Plan, Strategy};

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) part: &'a Part,
    pub(crate) generator: Generator,
    pub(crate) strategy: Strategy,
    pub(crate) options: &'a Options,
    /// The options from each further `UTC_ARGS` on, by line number.
    pub(crate) regions: &'a [(usize, Options)],
    pub(crate) filters: &'a Filters,
    pub(crate) outputs: &'a dyn Outputs,
    /// The indices of the runs to generate from.
    pub(crate) runs: Vec<usize>,
    /// Their prefixes.
    pub(crate) managed: Prefixes<'a>,
    /// The test without its header and footer.
    pub(crate) lines: Vec<Line<'a>>,
    /// The numbers of the lines that must stay as they are.
    pub(crate) frozen: FxHashSet<usize>,
}

/// A generator's result.
#[derive(Default)]
pub(crate) struct Written {
    pub(crate) text: Text,
    /// The prefixes that got a block.
    pub(crate) used: FxHashSet<String>,
    /// The functions for which the test has a place.
    pub(crate) placed: Vec<Vec<u8>>,
}

impl Written {
    pub(crate) fn mark_used(&mut self, prefix: &str) {
        if !self.used.contains(prefix) {
            self.used.insert(prefix.into());
        }
    }
}

impl<'a> Job<'a> {
    /// Whether to go beyond what LLVM's scripts do.
    pub(crate) fn extends(&self) -> bool {
        self.strategy > Strategy::Scripts
    }

    /// Whether a draft that was closer to the scripts' has failed.
    pub(crate) fn repairs(&self) -> bool {
        self.strategy >= Strategy::Repaired
    }

    /// A tool's text as a pattern. The scripts do not escape it.
    pub(crate) fn literal<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        if self.extends() { escape(text) } else { text.into() }
    }

    /// Whether LLVM's script would take none of the runs.
    pub(crate) fn is_all_adopted(&self) -> bool {
        self.part.roles.iter().all(|&role| role != Role::Native)
    }

    pub(crate) fn is_mir_file(&self) -> bool {
        self.plan.extension.eq_ignore_ascii_case("mir")
    }

    pub(crate) fn options_at(&self, line: &Line<'_>) -> &'a Options {
        self.regions[..self.regions.partition_point(|(start, _)| *start <= line.number)]
            .last()
            .map_or(self.options, |region| &region.1)
    }

    pub(crate) fn final_options(&self) -> &'a Options {
        self.regions.last().map_or(self.options, |region| &region.1)
    }

    pub(crate) fn is_frozen(&self, line: &Line<'_>) -> bool {
        !self.frozen.is_empty() && self.frozen.contains(&line.number)
    }

    /// Whether `--function` lets the function that starts at `line` be regenerated.
    pub(crate) fn selects(&self, line: &Line<'_>, name: &[u8]) -> bool {
        let asked = self.part.function.as_deref();
        self.options_at(line).value(Opt::Function).or(asked).is_none_or(|wanted| wanted.as_bytes() == name)
    }

    pub(crate) fn reading(&self, index: usize, functions: Vec<Function>) -> Reading<'a> {
        let prefixes = self.plan.prefixes[index].clone();
        Reading { index, run: &self.plan.runs[index], prefixes, output: Default::default(), functions }
    }

    /// Reads each run's whole output with `find`.
    pub(crate) fn read_outputs(
        &self,
        find: impl Fn(&'a crate::Run, &[u8]) -> Result<Vec<Function>, Error>,
    ) -> Result<Vec<Reading<'a>>, Error> {
        let read = |(&index, output): (&usize, crate::Shared)| {
            let functions = find(&self.plan.runs[index], &output)?;
            Ok(Reading { output, ..self.reading(index, functions) })
        };
        self.runs.iter().zip(self.outputs.outputs(&self.runs)?).map(read).collect()
    }
}
