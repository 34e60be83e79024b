//! What one generator is given to write one draft.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Task;
use crate::settings::filter::Filters;
use crate::settings::options::Opt;
use crate::settings::rules::Rules;
use crate::syntax::check_line::Prefixes;
use crate::syntax::source::{self, Line};
use crate::syntax::test::Test;
use crate::syntax::text::{Text, escape};
use crate::{Options, Outputs};

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(crate) test: &'a Test<'a>,
    pub(crate) task: &'a Task,
    pub(crate) rules: Rules,
    pub(crate) options: &'a Options,
    /// The options from each further `UTC_ARGS` on, by line number.
    pub(crate) regions: &'a [(usize, Options)],
    pub(crate) filters: &'a Filters,
    pub(crate) outputs: &'a dyn Outputs,
    /// The indices of the runs to generate from.
    pub(crate) runs: Vec<usize>,
    /// Their prefixes.
    pub(crate) managed: Prefixes<'a>,
    /// The text that it rewrites: the test, or what the generator before made of it.
    pub(crate) text: &'a [u8],
    /// That text without its header and footer.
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
    /// For each function that got a block, the prefixes of its blocks.
    pub(crate) blocks: FxHashMap<Vec<u8>, Vec<String>>,
    /// The functions for which the test has a place.
    pub(crate) placed: Vec<Vec<u8>>,
    /// The name that a function has in the output, and its name in the test, where these may differ.
    pub(crate) source_names: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Written {
    /// Notes that a function, or a line of an assembler test, got a block with this prefix.
    pub(crate) fn add_block(&mut self, name: &[u8], prefix: &str) {
        self.blocks
            .entry(name.into())
            .or_default()
            .push(prefix.into());
        self.mark_used(prefix);
    }

    pub(crate) fn mark_used(&mut self, prefix: &str) {
        if !self.used.contains(prefix) {
            self.used.insert(prefix.into());
        }
    }
}

impl<'a> Job<'a> {
    /// A tool's text as a pattern. Its brackets are escaped only if the rules say so, as the scripts leave them.
    pub(crate) fn literal<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        if self.rules.escapes_patterns {
            escape(text)
        } else {
            text.into()
        }
    }

    pub(crate) fn options_at(&self, line: &Line<'_>) -> &'a Options {
        self.regions[..self
            .regions
            .partition_point(|(start, _)| *start <= line.number)]
            .last()
            .map_or(self.options, |region| &region.1)
    }

    pub(crate) fn final_options(&self) -> &'a Options {
        self.regions.last().map_or(self.options, |region| &region.1)
    }

    /// Whether a function's checks may use the variables that those above them define.
    pub(crate) fn shares_variables(&self) -> bool {
        self.task.functions.is_empty() || !self.rules.isolates_named_functions
    }

    /// Its lines, each with its text as the user wrote it. LLVM's scripts trim lines, and a project's need not.
    pub(crate) fn verbatim_lines(&self) -> impl Iterator<Item = (&Line<'a>, &'a [u8])> {
        let untrimmed = Vec::from_iter(source::untrimmed(self.text));
        self.lines.iter().map(move |line| {
            let whole = untrimmed
                .get(line.number - 1)
                .filter(|whole| whole.trim_end() == line.text);
            (line, whole.copied().unwrap_or(line.text))
        })
    }

    pub(crate) fn is_frozen(&self, line: &Line<'_>) -> bool {
        !self.frozen.is_empty() && self.frozen.contains(&line.number)
    }

    /// Whether the test's own `--function` lets the function that starts at `line` be regenerated.
    pub(crate) fn selects(&self, line: &Line<'_>, name: &[u8]) -> bool {
        self.options_at(line)
            .value(Opt::Function)
            .is_none_or(|wanted| wanted.as_bytes() == name)
    }
}
