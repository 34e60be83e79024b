//! Finds words that are true of some runs, and set them apart from the others.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::descriptors::{Descriptor, Descriptors};
use super::habits::{Aspect, Habits, look_up};
use crate::prefixes::runs::Runs;

/// The most words of one kind in a description.
const MAX_OF_KIND: usize = 4;
const MAX_ALTERNATIVES: usize = 3;
const MAX_ABSENCES: usize = 2;

/// The descriptors of all the runs of a test.
pub(super) struct Vocabulary {
    descriptors: Vec<Descriptors>,
    /// The runs that each word is true of.
    extents: IndexMap<String, Runs>,
    /// The words that the test's own names have, or that such a test would use.
    familiar: Vec<String>,
}

/// Words that are true of some runs.
pub(super) struct Description<'v> {
    habits: &'static Habits,
    words: Vec<&'v Descriptor>,
    /// The rivals that they are true of as well.
    pub(super) rivals: Runs,
}

/// How much a description says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// What rules out a rival, and what the target's tests usually say besides.
    Usual,
    /// Only what rules out a rival.
    Terse,
}

impl Vocabulary {
    pub(super) fn new(mut descriptors: Vec<Descriptors>, names: &[&str]) -> Self {
        // The default selector is worth a word only beside another.
        let is_selector = |found: &Descriptor| found.kind == Aspect::Selector;
        let all = descriptors.iter().flat_map(|run| &run.all);
        if all
            .filter(|found| is_selector(found))
            .all(|found| found.is_implied)
        {
            for run in &mut descriptors {
                run.all.retain(|found| !is_selector(found));
            }
        }
        let mut extents: IndexMap<String, Runs> = IndexMap::new();
        for (run, descriptors) in descriptors.iter().enumerate() {
            for it in &descriptors.all {
                *extents.entry(it.word.clone()).or_default() |= Runs::only(run);
            }
        }
        let mut familiar = names
            .iter()
            .flat_map(|name| name.split(['-', '_']))
            .collect_vec();
        let words = extents.keys().map(String::as_str).collect_vec();
        let dialect = descriptors
            .iter()
            .find_map(|run| look_up(run.habits.dialects, &words));
        familiar.extend(dialect.unwrap_or_default());
        Self {
            descriptors,
            extents,
            familiar: familiar.into_iter().map(str::to_ascii_uppercase).collect(),
        }
    }

    pub(super) fn everyone(&self) -> Runs {
        (0..self.descriptors.len()).collect()
    }

    pub(super) fn extent(&self, word: &str) -> Runs {
        self.extents.get(word).copied().unwrap_or_default()
    }

    pub(super) fn habits(&self, runs: Runs) -> &'static Habits {
        let first = runs.iter().next();
        first.map_or(Habits::of(""), |run| self.descriptors[run].habits)
    }

    /// The descriptors that any of `runs` has.
    pub(super) fn of_any(&self, runs: Runs) -> impl Iterator<Item = &Descriptor> {
        let all = runs.iter().flat_map(|run| &self.descriptors[run].all);
        all.unique_by(|known| &known.word)
    }

    /// The descriptors that all of `runs` have.
    pub(super) fn shared(&self, runs: Runs) -> Vec<&Descriptor> {
        let first = runs.iter().take(1).collect();
        let is_shared = |descriptor: &&Descriptor| runs.is_within(self.extent(&descriptor.word));
        self.of_any(first).filter(is_shared).collect()
    }

    /// Of these descriptors, the one that is true of the fewest `rivals`.
    pub(super) fn sharpest<'t>(
        &self,
        descriptors: impl Iterator<Item = &'t Descriptor>,
        rivals: Runs,
    ) -> Option<&'t Descriptor> {
        descriptors.min_by_key(|candidate| {
            let is_familiar = self.familiar.contains(&candidate.word);
            ((rivals & self.extent(&candidate.word)).len(), !is_familiar)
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
                let of_kind = shared.iter().copied().filter(|other| other.kind == kind);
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
            let is_of_most = |found: &Descriptor| {
                3 * self.extent(&found.word).len() > 2 * self.descriptors.len()
            };
            description
                .words
                .retain(|word| !(habits.tacit.contains(&word.kind) && is_of_most(word)));
        }
        description
    }

    /// The feature or the generation that best sums up `runs`, though it may set them apart from none.
    pub(super) fn gist(&self, runs: Runs) -> Option<&str> {
        let mut shared = self.shared(runs);
        shared.retain(|word| !word.is_implied);
        let first = |kind| shared.iter().find(|word| word.kind == kind);
        Some(&first(Aspect::Extension).or(first(Aspect::Generation))?.word)
    }

    /// Words such as `NOZBB` for what the `rivals` have and `runs` lack, if they rule out every rival.
    pub(super) fn absences(&self, runs: Runs, mut rivals: Runs) -> Option<Vec<String>> {
        let mut words = Vec::new();
        while !rivals.is_empty() && words.len() < MAX_ABSENCES {
            let is_lacked =
                |word: &&Descriptor| runs.iter().all(|run| self.surely_lacks(run, word));
            let ruled_out =
                |lacked: &&Descriptor| Reverse((rivals & self.extent(&lacked.word)).len());
            let lacked = self.of_any(rivals).filter(is_lacked);
            let best = lacked
                .min_by_key(|lacked| (ruled_out(lacked), lacked.kind == Aspect::Generation))?;
            rivals = rivals - self.extent(&best.word);
            words.push(format!("NO{}", best.word));
        }
        (rivals.is_empty() && !words.is_empty()).then_some(words)
    }

    fn surely_lacks(&self, run: usize, lacked: &Descriptor) -> bool {
        let extent = self.extent(&lacked.word);
        if lacked.is_implied || lacked.word.starts_with("NO") || extent.overlaps(Runs::only(run)) {
            return false;
        }
        // Its processor or its own features may bring a feature along, unless another run has them too
        // and still asks for it.
        let might_bring = |candidate: &&Descriptor| {
            !candidate.is_implied
                && matches!(
                    candidate.kind,
                    Aspect::Processor | Aspect::Generation | Aspect::Extension
                )
        };
        let own = self.descriptors[run].all.iter().filter(might_bring);
        let askers = own.fold(extent, |runs, found| runs & self.extent(&found.word));
        match lacked.kind {
            Aspect::Setting => true,
            Aspect::Generation | Aspect::Extension => !askers.is_empty(),
            _ => false,
        }
    }

    /// A few words of one kind, such as `GFX10` and `GFX11`, of which each of `runs` has one.
    pub(super) fn alternatives(&self, runs: Runs, rivals: Runs) -> Option<Vec<&str>> {
        // Two features side by side would read as both, rather than as either.
        let kinds = [
            Aspect::Generation,
            Aspect::Processor,
            Aspect::Architecture,
            Aspect::System,
        ];
        kinds.into_iter().find_map(|kind| {
            let words = self.of_any(runs).filter(|asker| asker.kind == kind);
            let words = words.map(|word| (&*word.word, self.extent(&word.word)));
            cover(runs, rivals, &words.collect_vec())
        })
    }
}

impl Description<'_> {
    /// The words as the target's tests would put them together. It is empty if there are none.
    pub(super) fn spelled(&self) -> String {
        // `AVX512VL` makes `AVX512` needless, and `ZBB` the `I` of a base instruction set.
        let is_needless = |word: &Descriptor| {
            let extends =
                |other: &&Descriptor| other.word != word.word && other.word.starts_with(&word.word);
            let is_glued = |other: &&Descriptor| {
                other.kind != word.kind
                    && other.word.len() > 1
                    && self.habits.glued.contains(&other.kind)
            };
            word.word.len() > 2 && self.words.iter().any(extends)
                || word.is_implied
                    && word.kind == Aspect::Generation
                    && self.words.iter().any(is_glued)
        };
        let mut words = self.words.clone();
        words.retain(|candidate| !is_needless(candidate));
        words.sort_by_key(|&word| {
            let place = self.habits.order.iter().position(|&kind| kind == word.kind);
            (!self.habits.leading.contains(&word.kind), place, &word.word)
        });

        let (mut name, mut can_glue) = (String::new(), false);
        for it in words {
            let is_glued =
                can_glue && self.habits.glued.contains(&it.kind) && !it.word.starts_with("NO");
            if !name.is_empty() && !is_glued {
                name.push('-');
            }
            name.push_str(&it.word);
            can_glue = is_glued || it.kind == Aspect::Architecture;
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
    let exclusive = options.iter().filter(|(_, word)| !word.overlaps(rivals));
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
