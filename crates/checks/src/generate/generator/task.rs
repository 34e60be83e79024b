//! What one generator is to do for a test.

use std::sync::Arc;

use itertools::Itertools;

use super::{Generate, Property, Row, Shape};
use crate::settings::options::Opt;
use crate::settings::rules::{Adoption, Rules};
use crate::syntax::check_line::Prefixes;
use crate::syntax::checks::Check;
use crate::syntax::layout::{Globals, Layout};
use crate::syntax::source::Line;
use crate::syntax::test::Test;
use crate::{Error, Options, Release, Run, Target, ToolCall};

/// How a generator relates to a RUN line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// LLVM's script takes it.
    Native,
    /// The script skips it, but it prints what the generator checks.
    Adoptable,
    /// It checks something else.
    Foreign,
}

pub(crate) struct Task {
    pub(crate) generator: Arc<dyn Generate>,
    pub(crate) row: &'static Row,
    /// Whether the project declares the generator, so that what its script does is not known.
    pub(crate) is_declared: bool,
    /// Whether its tool is the project's own, and any call of it prints what the generator checks.
    pub(crate) takes_any_call: bool,
    /// Whether the test is in a language other than IR, although the generator expects IR.
    pub(crate) has_other_language: bool,
    /// Options that a header may hold, and that have no effect.
    pub(crate) ignored_options: Vec<String>,
    pub(crate) release: Release,
    /// The program whose output it checks, unless `--tool` names another.
    pub(crate) usual_tool: String,
    /// The comment marker of its header.
    pub(crate) marker: String,
    pub(crate) options: Options,
    /// The only functions that the caller wants regenerated, unless it is empty.
    pub(crate) functions: Vec<String>,

    /// The caller's own assembly targets.
    pub(crate) targets: Vec<Target>,
    /// The role of each run.
    pub(crate) roles: Vec<Role>,
    /// Its place among the test's headers, if it has one.
    pub(crate) header: Option<usize>,
    /// The header to write.
    pub(crate) new_header: Vec<u8>,
}

impl Task {
    pub(crate) fn tool(&self) -> &str {
        self.options.value(Opt::Tool).unwrap_or(&self.usual_tool)
    }

    /// The place among a run's stages of the last that calls its tool.
    pub(crate) fn stage_in(&self, run: &Run) -> Option<usize> {
        let tools = [self.tool(), &self.usual_tool, self.row.tool];
        run.stages
            .iter()
            .rposition(|stage| tools.iter().any(|tool| stage.is(tool)))
    }

    pub(crate) fn call_in<'r>(&self, run: &'r Run) -> Option<&'r ToolCall> {
        self.stage_in(run).map(|stage| &run.stages[stage])
    }

    /// Whether this call of its tool prints what it checks.
    pub(crate) fn suits(&self, call: &ToolCall) -> bool {
        self.generator.suits(call) || self.takes_any_call && call.is(self.tool()) && !call.must_fail
    }

    /// Whether its generator is made from the patterns of a declaration.
    pub(crate) fn is_from_patterns(&self) -> bool {
        self.row.shape == Shape::Any
    }

    /// Where its script expects the tool in a RUN line, in this release.
    pub(crate) fn shape(&self) -> Shape {
        let preprocesses = self.row.has(Property::PreprocessesInLaterReleases)
            && self.release.conventions().preprocesses_analyses;
        if preprocesses {
            Shape::Last
        } else {
            self.row.shape
        }
    }

    /// How its check lines start, where that is `usual` in a test written in IR.
    pub(crate) fn leader<'t>(&'t self, usual: &'t str) -> &'t str {
        if self.has_other_language {
            &self.marker
        } else {
            usual
        }
    }

    /// The options that a `UTC_ARGS` below the header gives.
    pub(crate) fn options_in(&self, line: Line<'_>) -> Result<Options, Error> {
        let (options, _) = Options::in_line(&self.row.accepted(), &self.ignored_options, line)?;
        // Only the header's filters have an effect.
        Ok(options.only(|opt| !Opt::FILTERS.contains(&opt)))
    }

    /// Whether its script escapes the whole output before it reads any.
    pub(crate) fn escapes_output(&self) -> bool {
        self.row.has(Property::ResolvesIfAndEscapesOutput)
            && self.release.conventions().escapes_output
    }

    /// A strategy's rules, in this task's release.
    pub(crate) fn rules(&self, strategy: &Rules) -> Rules {
        Rules {
            release: self.release.conventions(),
            escapes_patterns: strategy.escapes_patterns || self.escapes_output(),
            ..*strategy
        }
    }

    /// Whether LLVM's script would take none of the runs.
    pub(crate) fn is_all_adopted(&self) -> bool {
        !self.roles.contains(&Role::Native)
    }

    /// How it lays out its checks in this test.
    pub(crate) fn layout(&self) -> Layout {
        Layout {
            placement: self.row.placement,
            appends_blocks: self.options.has(Opt::IncludeGeneratedFuncs),
            is_filtered: self.options.filters().next().is_some(),
            checks_attributes: self.options.has(Opt::CheckAttributes),
            globals: if self.row.has(Property::ChecksIr) {
                self.options.globals()
            } else {
                Globals::None
            },
            fences_globals: !self.is_all_adopted(),
        }
    }

    /// The runs that the script takes, and those of the rest that the rules adopt.
    pub(crate) fn choose_runs(&self, test: &Test<'_>, rules: &Rules) -> Vec<usize> {
        let native = self
            .roles
            .iter()
            .positions(|&role| role == Role::Native)
            .collect_vec();
        let taken = test.prefixes_of(&native);
        let is_adopted = |run: usize| {
            let is_own = |check: &&Check<'_>| !taken.contains(check.prefix);
            match rules.adoption {
                Adoption::Nothing => false,
                Adoption::WithOwnPrefix
                    if test.prefixes[run]
                        .iter()
                        .all(|prefix| taken.contains(prefix)) =>
                {
                    false
                }
                Adoption::Everything => true,
                Adoption::WithOwnPrefix | Adoption::WithoutHandWritten => {
                    native.is_empty()
                        || test
                            .checks_of(run)
                            .filter(is_own)
                            .all(|check| check.is_generated)
                }
            }
        };
        let is_chosen = |&run: &usize| match self.roles[run] {
            Role::Native => true,
            Role::Adoptable => is_adopted(run),
            Role::Foreign => false,
        };
        (0..test.runs.len()).filter(is_chosen).collect()
    }
}

/// Marks the checks of `test` that one of `tasks` could have written. In a test without a header there is none.
pub(crate) fn mark_generated(test: &mut Test<'_>, tasks: &[Task]) {
    if test.is_conversion() {
        return;
    }
    for task in tasks {
        let runs = task.roles.iter().positions(|&role| role != Role::Foreign);
        let prefixes: Prefixes<'_> = runs.flat_map(|run| &test.prefixes[run]).collect();
        task.layout()
            .mark(&mut test.checks, |prefix| prefixes.contains(prefix));
    }
}
