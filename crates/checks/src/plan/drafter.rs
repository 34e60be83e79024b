//! Makes the drafts of one test, and decides in which order they are tried.

use crate::compare::guard::Guard;
use crate::generate::draft::Generators;
use crate::{Draft, Error, PrefixGoal, Strategy, prefixes};

/// Makes any number of drafts from one reading of the tools' output.
pub struct Drafter<'a> {
    pub(super) generators: Generators<'a>,
    pub(super) guard: Guard<'a>,
}

impl Drafter<'_> {
    /// Generates new checks.
    ///
    /// # Errors
    ///
    /// Fails if the outputs cannot be had, or on a bad pattern or option in the test.
    pub fn draft(&self, strategy: Strategy) -> Result<Draft, Error> {
        self.generators.draft(&strategy.rules())
    }

    /// The drafts to try, from the one that keeps closest to LLVM's scripts to the boldest. Those after
    /// the second are made only if they are asked for.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does.
    pub fn candidates(
        &self,
        extended: Draft,
        is_verified: bool,
    ) -> Result<impl Iterator<Item = (Strategy, Result<Draft, Error>)>, Error> {
        let is_conversion = self.generators.test.is_conversion();
        let scripts = self.draft(Strategy::Scripts)?;
        // Where the scripts' text is sound, ours may add to it but not differ from it. A conversion in
        // which they run the tool but miss every function is not sound.
        let misses_all =
            scripts.runs().next().is_some() && !scripts.has_blocks() && extended.has_blocks();
        let prefers_scripts = is_verified
            && !extended.only_adds_to(&scripts)
            && !(misses_all && is_conversion)
            && self.guard.check_for_loss(&scripts).is_ok();
        let mut first = [
            (Strategy::Extended, Ok(extended)),
            (Strategy::Scripts, Ok(scripts)),
        ];
        if prefers_scripts {
            first.reverse();
        }
        let bolder = [Strategy::Repaired]
            .into_iter()
            .chain(is_conversion.then_some(Strategy::Swept));
        Ok(first
            .into_iter()
            .chain(bolder.map(|strategy| (strategy, self.draft(strategy)))))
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
