//! Finds words that are true of some runs, and set them apart from the others.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::habits::{Habits, Kind, look_up};
use super::traits::{Trait, Traits};
use crate::prefixes::runs::Runs;

/// The most words of one kind in a description.
const MAX_OF_KIND: usize = 4;
const MAX_ALTERNATIVES: usize = 3;
const MAX_ABSENCES: usize = 2;

/// The traits of all the runs of a test.
pub(super) struct Vocabulary {
    traits: Vec<Traits>,
    /// The runs that each word is true of.
    extents: IndexMap<String, Runs>,
    /// The words that the test's own names have, or that such a test would use.
    familiar: Vec<String>,
}

/// Words that are true of some runs.
pub(super) struct Description<'v> {
    habits: &'static Habits,
    words: Vec<&'v Trait>,
    /// The rivals that they are true of as well.
    pub(super) rivals: Runs,
}

/// How much a description says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// Also what the target's tests say by habit.
    Usual,
    /// Only what rules out a rival.
    Terse,
}

impl Vocabulary {
    pub(super) fn new(mut traits: Vec<Traits>, names: &[&str]) -> Self {
        // The default selector is worth a word only beside another.
        let is_selector = |it: &Trait| it.kind == Kind::Selector;
        let all = traits.iter().flat_map(|run| &run.all);
        if all.filter(|it| is_selector(it)).all(|it| it.is_implied) {
            for run in &mut traits {
                run.all.retain(|it| !is_selector(it));
            }
        }
        let mut extents: IndexMap<String, Runs> = IndexMap::new();
        for (run, traits) in traits.iter().enumerate() {
            for it in &traits.all {
                *extents.entry(it.word.clone()).or_default() |= Runs::only(run);
            }
        }
        let mut familiar = names
            .iter()
            .flat_map(|name| name.split(['-', '_']))
            .collect_vec();
        let words = extents.keys().map(String::as_str).collect_vec();
        let dialect = traits
            .iter()
            .find_map(|run| look_up(run.habits.dialects, &words));
        familiar.extend(dialect.unwrap_or_default());
        Self {
            traits,
            extents,
            familiar: familiar.into_iter().map(str::to_ascii_uppercase).collect(),
        }
    }

    pub(super) fn everyone(&self) -> Runs {
        (0..self.traits.len()).collect()
    }

    pub(super) fn extent(&self, word: &str) -> Runs {
        self.extents.get(word).copied().unwrap_or_default()
    }

    pub(super) fn habits(&self, runs: Runs) -> &'static Habits {
        let first = runs.iter().next();
        first.map_or(Habits::of(""), |run| self.traits[run].habits)
    }

    /// The traits that any of `runs` has.
    pub(super) fn of_any(&self, runs: Runs) -> impl Iterator<Item = &Trait> {
        let all = runs.iter().flat_map(|run| &self.traits[run].all);
        all.unique_by(|it| &it.word)
    }

    /// The traits that all of `runs` have.
    pub(super) fn shared(&self, runs: Runs) -> Vec<&Trait> {
        let first = runs.iter().take(1).collect();
        let is_shared = |it: &&Trait| runs.is_within(self.extent(&it.word));
        self.of_any(first).filter(is_shared).collect()
    }

    /// Of these traits, the one that is true of the fewest `rivals`.
    pub(super) fn sharpest<'t>(
        &self,
        traits: impl Iterator<Item = &'t Trait>,
        rivals: Runs,
    ) -> Option<&'t Trait> {
        traits.min_by_key(|it| {
            let is_familiar = self.familiar.contains(&it.word);
            ((rivals & self.extent(&it.word)).len(), !is_familiar)
        })
    }

    pub(super) fn describe(&self, runs: Runs, rivals: Runs, manner: Manner) -> Description<'_> {
        let (habits, shared) = (self.habits(runs), self.shared(runs));
        let mut description = Description {
            habits,
            words: Vec::new(),
            rivals,
        };
        for kind in habits.order {
            for count in 0..MAX_OF_KIND {
                let of_kind = shared.iter().copied().filter(|it| it.kind == kind);
                let Some(best) = self.sharpest(of_kind, description.rivals) else {
                    break;
                };
                let extent = self.extent(&best.word);
                let is_customary = count == 0
                    && manner == Manner::Usual
                    && (habits.always.contains(&kind)
                        || habits.whenever_varied.contains(&kind)
                            && !best.is_implied
                            && extent != self.everyone());
                if !is_customary && description.rivals.is_within(extent) {
                    break;
                }
                description.words.push(best);
                description.rivals = description.rivals & extent;
            }
        }
        if manner == Manner::Usual && description.words.len() > 1 {
            let is_of_most = |it: &Trait| 3 * self.extent(&it.word).len() > 2 * self.traits.len();
            description
                .words
                .retain(|it| !(habits.tacit.contains(&it.kind) && is_of_most(it)));
        }
        description
    }

    /// The feature or the generation that best sums up `runs`, though it may set them apart from none.
    pub(super) fn gist(&self, runs: Runs) -> Option<&str> {
        let mut shared = self.shared(runs);
        shared.retain(|it| !it.is_implied);
        let first = |kind| shared.iter().find(|it| it.kind == kind);
        Some(&first(Kind::Extension).or(first(Kind::Generation))?.word)
    }

    /// Words such as `NOZBB` for what the `rivals` have and `runs` lack, if they rule out every rival.
    pub(super) fn absences(&self, runs: Runs, mut rivals: Runs) -> Option<Vec<String>> {
        let mut words = Vec::new();
        while !rivals.is_empty() && words.len() < MAX_ABSENCES {
            let is_lacked = |it: &&Trait| runs.iter().all(|run| self.surely_lacks(run, it));
            let ruled_out = |it: &&Trait| Reverse((rivals & self.extent(&it.word)).len());
            let lacked = self.of_any(rivals).filter(is_lacked);
            let best = lacked.min_by_key(|it| (ruled_out(it), it.kind == Kind::Generation))?;
            rivals = rivals - self.extent(&best.word);
            words.push(format!("NO{}", best.word));
        }
        (rivals.is_empty() && !words.is_empty()).then_some(words)
    }

    fn surely_lacks(&self, run: usize, lacked: &Trait) -> bool {
        let extent = self.extent(&lacked.word);
        if lacked.is_implied || lacked.word.starts_with("NO") || extent.overlaps(Runs::only(run)) {
            return false;
        }
        // Its processor or its own features may bring a feature along, unless another run has them too
        // and still asks for it.
        let might_bring = |it: &&Trait| {
            !it.is_implied
                && matches!(
                    it.kind,
                    Kind::Processor | Kind::Generation | Kind::Extension
                )
        };
        let own = self.traits[run].all.iter().filter(might_bring);
        let askers = own.fold(extent, |runs, it| runs & self.extent(&it.word));
        match lacked.kind {
            Kind::Setting => true,
            Kind::Generation | Kind::Extension => !askers.is_empty(),
            _ => false,
        }
    }

    /// A few words of one kind, such as `GFX10` and `GFX11`, of which each of `runs` has one.
    pub(super) fn alternatives(&self, runs: Runs, rivals: Runs) -> Option<Vec<&str>> {
        // Two features side by side would read as both, rather than as either.
        let kinds = [
            Kind::Generation,
            Kind::Processor,
            Kind::Architecture,
            Kind::System,
        ];
        kinds.into_iter().find_map(|kind| {
            let words = self.of_any(runs).filter(|it| it.kind == kind);
            let words = words.map(|it| (&*it.word, self.extent(&it.word)));
            cover(runs, rivals, &words.collect_vec())
        })
    }
}

impl Description<'_> {
    /// The words as the target's tests would put them together. It is empty if there are none.
    pub(super) fn spelled(&self) -> String {
        // `AVX512VL` makes `AVX512` needless, and `ZBB` the `I` of a base instruction set.
        let is_needless = |it: &Trait| {
            let extends =
                |other: &&Trait| other.word != it.word && other.word.starts_with(&it.word);
            let is_glued = |other: &&Trait| {
                other.kind != it.kind
                    && other.word.len() > 1
                    && self.habits.glued.contains(&other.kind)
            };
            it.word.len() > 2 && self.words.iter().any(extends)
                || it.is_implied && it.kind == Kind::Generation && self.words.iter().any(is_glued)
        };
        let mut words = self.words.clone();
        words.retain(|it| !is_needless(it));
        words.sort_by_key(|&it| {
            let place = self.habits.order.iter().position(|&kind| kind == it.kind);
            (!self.habits.leading.contains(&it.kind), place, &it.word)
        });

        let (mut name, mut can_glue) = (String::new(), false);
        for it in words {
            let is_glued =
                can_glue && self.habits.glued.contains(&it.kind) && !it.word.starts_with("NO");
            if !name.is_empty() && !is_glued {
                name.push('-');
            }
            name.push_str(&it.word);
            can_glue = is_glued || it.kind == Kind::Architecture;
        }
        name
    }
}

/// A few of the `options` that between them are true of all `runs` and of no rival, in the order of the runs.
pub(super) fn cover<'w>(
    runs: Runs,
    rivals: Runs,
    options: &[(&'w str, Runs)],
) -> Option<Vec<&'w str>> {
    let exclusive = options.iter().filter(|(_, it)| !it.overlaps(rivals));
    let (mut left, mut chosen) = (runs, Vec::new());
    while !left.is_empty() && chosen.len() < MAX_ALTERNATIVES {
        let covered = |&&(_, extent): &&(_, Runs)| Reverse((extent & left).len());
        let &(word, extent) = exclusive.clone().min_by_key(covered)?;
        chosen.push(((extent & left).iter().next()?, word));
        left = left - extent;
    }
    chosen.sort_unstable();
    let words = chosen.into_iter().map(|(_, word)| word);
    left.is_empty().then(|| words.collect())
}
