//! Tries drafts in turn, and takes the first that loses nothing and passes.
//!
//! The scripts' text can be wrong, and only FileCheck can tell when. So drafts
//! go from the one closest to the scripts to the one that departs most.

use itertools::Itertools;

use super::{Plan, unread};
use crate::generate::draft::Generators;
use crate::generate::generator::{Property, Role};
use crate::guard::{Guard, Guarded, Leniency};
use crate::settings::options::Opt;
use crate::syntax::check_line::Directive;
use crate::syntax::source::{self, Line};
use crate::{Checker, Draft, Error, Loss, Obstacle, Outputs, Run, Strategy, ToolError, Warning};

/// How often checks may be generated anew because they changed the tool's output, as with `__LINE__`.
const MAX_REDRAFTS: usize = 4;

/// Runs the commands of one text of a test.
pub trait Tools: Outputs + Checker + Sized {
    /// The calls of FileCheck in this text.
    fn runs(&self) -> &[Run];

    /// The tools for another text of the test, which has the same RUN lines.
    ///
    /// # Errors
    ///
    /// Fails if lit would read other directives in it.
    fn for_text(&self, text: &[u8]) -> Result<Self, ToolError>;

    /// Runs every RUN line as lit would. This text is a draft of `plan`, made from the `generated` runs.
    ///
    /// # Errors
    ///
    /// Fails if a RUN line rejects the new checks, or passed before and does not now.
    fn try_run_lines(
        &self,
        plan: &Plan<'_>,
        generated: &[usize],
    ) -> Result<Vec<Warning>, ToolError>;

    /// Whether another text might not have this error.
    fn may_depend_on_text(error: &ToolError) -> bool;
}

/// What is demanded of a new text. The default demands that it passes and loses nothing.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Demands {
    /// Whether to take a text that loses something, if there is no other.
    pub accepts_loss: bool,
    /// Whether to take a text that fails, if there is no other.
    pub skips_verifying: bool,
    /// Whether the test has an `XFAIL` that holds.
    pub is_expected_to_fail: bool,
    /// Whether its prefixes were just chosen, so that an old check may fail for some RUN lines.
    pub settles_disagreements: bool,
}

impl Demands {
    /// Whether to write what LLVM's scripts would, in one pass and with no guard at all.
    pub fn is_unguarded(self) -> bool {
        self.accepts_loss && self.skips_verifying
    }

    fn may_fail(self) -> bool {
        self.skips_verifying || self.is_expected_to_fail
    }
}

/// The best text for a test. It may be the old one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Regenerated {
    /// The text.
    pub text: Vec<u8>,
    /// What the user should know of it.
    pub warnings: Vec<Warning>,
    /// Whether regenerating it is sure to give it again.
    pub is_final: bool,
    /// The indices of the runs that its checks were generated from.
    pub runs: Vec<usize>,
}

/// A draft that loses no more than is allowed, with the reason why it fails if it does.
type Tried = (Guarded, Option<ToolError>);

struct Chooser<'c, T> {
    plan: &'c Plan<'c>,
    tools: &'c T,
    generators: Generators<'c>,
    demands: Demands,
}

impl Plan<'_> {
    /// Generates new checks, keeps the old ones that must stay, and makes sure that the result passes.
    ///
    /// # Errors
    ///
    /// Fails if a tool does, or with the reason why the last draft was not taken.
    pub fn regenerate(&self, tools: &impl Tools, demands: Demands) -> Result<Regenerated, Error> {
        let generators = self.generators(tools)?;
        let chooser = Chooser {
            plan: self,
            tools,
            generators,
            demands,
        };
        let strategy = if demands.is_unguarded() {
            Strategy::Scripts
        } else {
            Strategy::Extended
        };
        let first = chooser.generators.draft(&strategy.rules())?;
        let Guarded { text, mut warnings } = chooser.best(&first)?;
        if self.test.is_conversion() {
            warnings.extend(unread::checks(&self.test));
        }
        warnings.extend(self.overridden_options());
        warnings.extend(self.lack_of_triple(&first));
        Ok(Regenerated {
            is_final: demands.is_unguarded() || text == first.text && self.is_final(&first),
            runs: first.runs().collect(),
            text,
            warnings,
        })
    }

    fn overridden_options(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for task in &self.tasks {
            let Some(header) = task.header else { continue };
            let (line, accepted) = (self.test.headers[header].line.number, task.row.accepted());
            let asked = self
                .request
                .options
                .only(|opt| opt != Opt::Function && accepted.contains(&opt));
            warnings.extend(
                asked
                    .overridden_in(&task.options)
                    .map(|asked| Warning::Overridden { line, asked }),
            );
        }
        warnings
    }

    /// A warning for the first run of `draft` in which llc compiles for the host.
    fn lack_of_triple(&self, draft: &Draft) -> Option<Warning> {
        let needs_triple = |run: &usize| {
            let mut tasks = self
                .tasks
                .iter()
                .filter(|task| task.roles[*run] != Role::Foreign);
            tasks.any(|task| task.row.has(Property::DependsOnTriple))
        };
        let mut runs = draft
            .runs()
            .filter(needs_triple)
            .map(|run| &self.test.runs[run]);
        let run = runs.find(|run| {
            run.stage("llc").is_some() && run.value(&["mtriple", "triple", "target"]).is_none()
        })?;
        self.test
            .triple
            .is_none()
            .then_some(Warning::NoTriple { line: run.line })
    }

    /// Whether regenerating `draft` is sure to give it again, as it differs from the test only in the
    /// bodies of blocks that its generators do not read.
    fn is_final(&self, draft: &Draft) -> bool {
        let prefixes = self.test.all_prefixes();
        let is_frame = |line: &Line<'_>| {
            prefixes
                .check(line.text)
                .is_none_or(|check| check.directive != Directive::Next)
        };
        let frame = |text| {
            source::each_line(text)
                .filter(is_frame)
                .map(|line| line.text)
        };
        draft.text == self.test.text
            || self
                .tasks
                .iter()
                .all(|task| task.row.has(Property::IgnoresOldBlocks))
                && frame(self.test.text).eq(frame(&draft.text))
    }
}

impl<T: Tools> Chooser<'_, T> {
    fn guard(&self, accepts_loss: bool) -> Guard<'_> {
        let leniency = Leniency {
            accepts_loss,
            may_fail: self.demands.may_fail(),
            settles_disagreements: self.demands.settles_disagreements,
        };
        self.plan.guard(self.tools, self.tools, leniency)
    }

    fn best(&self, first: &Draft) -> Result<Guarded, Error> {
        let old = self.plan.test.text;
        if self.demands.is_unguarded() {
            return Ok(self.guard(true).skip(first));
        }
        if first.runs().next().is_none() {
            // With no run to generate from, the scripts still tidy a test. So do we, if it then passes.
            let runs = (0..self.plan.test.runs.len()).collect_vec();
            return Ok(
                match self.try_draft(Strategy::Extended, first, false, &runs) {
                    Ok((tidied, None)) => tidied,
                    _ => Guarded {
                        text: old.into(),
                        warnings: Vec::new(),
                    },
                },
            );
        }
        if first.text == old
            && let Ok(unchanged) = self.guard(false).apply(first)
            && unchanged.text == old
        {
            return Ok(unchanged);
        }
        match self.first_sound_draft(first, false) {
            Err(error) if self.demands.accepts_loss && Self::may_depend_on_draft(&error) => {
                self.first_sound_draft(first, true)
            }
            result => result,
        }
    }

    fn may_depend_on_draft(error: &Error) -> bool {
        match error {
            Error::Tool(error) => T::may_depend_on_text(error),
            other => matches!(other, Error::Loss(_) | Error::Unsettled),
        }
    }

    /// The strategies in the order to try, given the drafts of the first two.
    fn order(&self, extended: &Draft, scripts: &Draft) -> [Strategy; 4] {
        // Where the scripts' text is sound, ours may add to it but not differ from it. A conversion in
        // which they run the tool but miss every function is not sound.
        let misses_all =
            scripts.runs().next().is_some() && !scripts.has_blocks && extended.has_blocks;
        let prefers_scripts = !extended.only_adds_to(scripts)
            && !(misses_all && self.plan.test.is_conversion())
            && self.guard(false).plain_loss(scripts).is_none();
        let mut order = [
            Strategy::Extended,
            Strategy::Scripts,
            Strategy::Repaired,
            Strategy::Swept,
        ];
        if prefers_scripts {
            order.swap(0, 1);
        }
        order
    }

    fn first_sound_draft(&self, extended: &Draft, accepts_loss: bool) -> Result<Guarded, Error> {
        let scripts = self.generators.draft(&Strategy::Scripts.rules())?;
        let (mut seen, mut failing) = (Vec::new(), Vec::new());
        // What even the last draft cannot mend is what the user must.
        let mut last_error = Error::Unsettled;
        for strategy in self.order(extended, &scripts) {
            let mut try_strategy = || {
                let draft = match strategy {
                    Strategy::Extended => extended.clone(),
                    Strategy::Scripts => scripts.clone(),
                    _ => self.generators.draft(&strategy.rules())?,
                };
                if seen.contains(&draft.text) {
                    return Ok(None);
                }
                let runs = extended.runs().chain(draft.runs()).collect_vec();
                let tried = self.try_draft(strategy, &draft, accepts_loss, &runs);
                seen.push(draft.text);
                tried.map(Some)
            };
            match try_strategy() {
                Ok(None) => {}
                // A draft without the footer would do, but the scripts would bring the footer back.
                Err(error @ Error::Loss(Loss::Check(_, Obstacle::EndsAtFooter(_)))) => {
                    return Err(error);
                }
                Ok(Some((guarded, None))) => return Ok(guarded),
                Ok(Some((guarded, Some(failure)))) => {
                    failing.push(guarded);
                    last_error = Error::Tool(failure);
                }
                Err(error) if Self::may_depend_on_draft(&error) => last_error = error,
                Err(error) => return Err(error),
            }
        }
        // A test that is meant to fail gives no reason to depart from the scripts.
        let fallback = if self.demands.is_expected_to_fail {
            failing.into_iter().next()
        } else {
            failing.pop()
        };
        fallback
            .filter(|_| self.demands.may_fail())
            .ok_or(last_error)
    }

    /// Regenerates from a draft until the tools print the same for it, and then tries its RUN lines.
    fn try_draft(
        &self,
        strategy: Strategy,
        draft: &Draft,
        accepts_loss: bool,
        generated: &[usize],
    ) -> Result<Tried, Error> {
        let (guard, test) = (self.guard(accepts_loss), &self.plan.test);
        let reads_output = self
            .plan
            .tasks
            .iter()
            .any(|task| !task.row.has(Property::MakesOwnInput));
        let runs = draft.runs().filter(|_| reads_output).collect_vec();
        let (mut guarded, mut outputs) = (guard.apply(draft)?, self.tools.outputs(&runs)?);
        for _ in 0..=MAX_REDRAFTS {
            let tools = self.tools.for_text(&guarded.text)?;
            let printed = tools.outputs(&runs)?;
            if printed != outputs {
                let plan = Plan::new(
                    test.extension,
                    &guarded.text,
                    tools.runs(),
                    self.plan.request,
                )?;
                let again = guard.apply(&plan.draft(&tools, strategy.follow_up())?)?;
                if again.text != guarded.text {
                    (guarded, outputs) = (again, printed);
                    continue;
                }
            }
            return match tools.try_run_lines(self.plan, generated) {
                Ok(warnings) => {
                    guarded.warnings.extend(warnings);
                    Ok((guarded, None))
                }
                Err(error) if T::may_depend_on_text(&error) => Ok((guarded, Some(error))),
                Err(error) => Err(Error::Tool(error)),
            };
        }
        Err(Error::Unsettled)
    }
}
