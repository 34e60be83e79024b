//! Makes the drafts of one test, and decides in which order they are tried.

use crate::compare::guard::trace::{Checker, NoChecker};
use crate::compare::guard::{Guard, Keep};
use crate::generate::draft::Generators;
use crate::{Draft, Error, PrefixGoal, Strategy, prefixes};

/// Makes any number of drafts from one reading of the tools' output.
pub struct Drafter<'a> {
    pub(super) generators: Generators<'a>,
    pub(super) guard: Guard<'a>,
}

/// A strategy, and what it came to.
type Candidate = (Strategy, Result<Draft, Error>);

impl Drafter<'_> {
    /// Generates new checks, and keeps the hand-written ones that look as if they had to stay.
    ///
    /// # Errors
    ///
    /// Fails if the outputs cannot be had, or on a bad pattern or option in the test.
    pub fn draft(&self, strategy: Strategy) -> Result<Draft, Error> {
        let draft = self.generate(strategy)?;
        if strategy == Strategy::Scripts {
            return Ok(draft);
        }
        self.keep_hand_written(draft, Keep::All, &NoChecker)
    }

    /// Generates new checks, in place of whichever old ones are in their way.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does.
    pub fn generate(&self, strategy: Strategy) -> Result<Draft, Error> {
        self.generators.draft(&strategy.rules())
    }

    /// Puts back the hand-written checks that see to output which the generated ones do not.
    ///
    /// # Errors
    ///
    /// Fails if `checker` does.
    pub fn keep_hand_written(
        &self,
        draft: Draft,
        keep: Keep,
        checker: &dyn Checker,
    ) -> Result<Draft, Error> {
        let outputs = self.generators.outputs;
        self.guard
            .keep_hand_written(draft, keep, outputs, checker)
            .map_err(Error::Tool)
    }

    /// Whether `draft` fails whichever checks are put back, which is quicker to learn than which they are.
    ///
    /// # Errors
    ///
    /// Fails if `checker` does.
    pub fn is_hopeless(&self, draft: &Draft, checker: &dyn Checker) -> Result<bool, Error> {
        self.guard.is_hopeless(draft, checker).map_err(Error::Tool)
    }

    /// The line of the first check that fails, if the test has hand-written ones and `draft` changes nothing.
    ///
    /// # Errors
    ///
    /// Fails if `checker` does.
    pub fn failing_check(
        &self,
        draft: &Draft,
        checker: &dyn Checker,
    ) -> Result<Option<usize>, Error> {
        self.guard
            .failing_check(draft, checker)
            .map_err(Error::Tool)
    }

    /// The functions in which the test's checks fail, or `None` if checks outside functions do too.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does, or if `checker` does.
    pub fn failing_functions(&self, checker: &dyn Checker) -> Result<Option<Vec<String>>, Error> {
        let draft = self.generate(Strategy::Extended)?;
        self.guard
            .failing_functions(&draft, checker)
            .map_err(Error::Tool)
    }

    /// The drafts to try, from the one that keeps closest to LLVM's scripts to the boldest. Those after
    /// the second are made only if they are asked for.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does.
    pub fn candidates(&self, extended: Draft) -> Result<impl Iterator<Item = Candidate>, Error> {
        let is_conversion = self.generators.test.is_conversion();
        let scripts = self.generate(Strategy::Scripts)?;
        // Where the scripts' text is sound, ours may add to it but not differ from it. A conversion in
        // which they run the tool but miss every function is not sound.
        let misses_all =
            scripts.runs().next().is_some() && !scripts.has_blocks() && extended.has_blocks();
        let is_empty_conversion = misses_all && is_conversion;
        let prefers_scripts = !extended.only_adds_to(&scripts)
            && !is_empty_conversion
            && self.guard.check_for_loss(&scripts).is_ok();
        // Parity: a test in whose output the scripts find nothing keeps the checks that they leave in place.
        let is_left_by_scripts = is_empty_conversion && self.guard.keeps_every_check(&scripts);
        let mut first = [
            (Strategy::Extended, Ok(extended)),
            (Strategy::Scripts, Ok(scripts)),
        ];
        if prefers_scripts {
            first.reverse();
        }
        let bolder = [Strategy::Repaired, Strategy::Swept]
            .into_iter()
            .filter(move |_| !is_left_by_scripts);
        Ok(first
            .into_iter()
            .chain(bolder.map(|strategy| (strategy, self.generate(strategy)))))
    }

    /// The test with other prefixes in its RUN lines, or `None` if they are already as `goal` wants them.
    /// Its checks are then to be regenerated.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does, or if a RUN line's prefixes cannot be edited.
    pub fn choose_prefixes(&self, goal: PrefixGoal) -> Result<Option<Vec<u8>>, Error> {
        prefixes::rewrite(&self.generators, &Strategy::Repaired.rules(), goal)
    }
}
