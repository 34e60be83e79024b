//! Reads the names that a test has, and makes new ones like them: `RV32IZBB` from `RV64IZBB`.

use std::ops::Range;

use itertools::Itertools;

use super::descriptors::Descriptor;
use super::habits::Aspect;
use super::words::Vocabulary;
use crate::prefixes::runs::Runs;

/// A name, as far as the descriptors of its runs explain it.
struct ExplainedName<'v> {
    /// Where it has which descriptor.
    words: Vec<(Range<usize>, &'v Descriptor)>,
    /// Whether it also says something that no descriptor explains.
    has_more: bool,
}

fn parse<'v>(vocabulary: &'v Vocabulary, name: &str, runs: Runs) -> ExplainedName<'v> {
    let descriptors = vocabulary.of_any(runs).collect_vec();
    let fillers = [&["CHECK"], vocabulary.habits(runs).fillers].concat();
    let mut parsed = ExplainedName {
        words: Vec::new(),
        has_more: false,
    };
    let mut end = 0;
    // A part may be several words without hyphens, as `RV32IZBB` is.
    for part in name.to_ascii_uppercase().split(['-', '_']) {
        let mut rest = part;
        end += part.len();
        while !rest.is_empty() {
            // A short word at the start of a longer one, as `SI` in `SIMD`, is chance.
            let is_next = |word: &str| {
                rest.starts_with(word) && (word.len() > 2 || rest != part || word == part)
            };
            let longest = descriptors.iter().filter(|found| is_next(&found.word));
            let longest = longest.max_by_key(|found| found.word.len());
            let filler = fillers
                .iter()
                .find(|filler| is_next(filler))
                .map(|filler| filler.len());
            let len = longest.map(|found| found.word.len());
            let Some(skipped) = len.max(filler) else {
                parsed.has_more = true;
                break;
            };
            if let Some(found) = longest.filter(|_| len > filler) {
                let start = end - rest.len();
                parsed.words.push((start..start + skipped, found));
            }
            rest = &rest[skipped..];
        }
        end += "-".len();
    }
    parsed
}

/// The `runs` that `name` misdescribes, as `RV32` does a run for riscv64.
pub(super) fn misnamed(vocabulary: &Vocabulary, name: &str, runs: Runs) -> Runs {
    let words = parse(vocabulary, name, runs).words;
    let extents = words
        .iter()
        .map(|(_, found)| vocabulary.extent(&found.word));
    let true_of = extents.fold(runs, |all, extent| all & extent);
    // If its words are never true together, it lists alternatives, as `GFX10-GFX11` does.
    if true_of.is_empty() {
        Runs::NONE
    } else {
        runs - true_of
    }
}

/// The name that is to `runs` what `name` is to `model`, and in how many descriptors the two differ.
pub(super) fn transfer(
    vocabulary: &Vocabulary,
    (name, model): (&str, Runs),
    runs: Runs,
) -> Option<(usize, String)> {
    let (theirs, ours) = (vocabulary.shared(model), vocabulary.shared(runs));
    let lacks = |descriptors: &[&Descriptor], wanted: &Descriptor| {
        descriptors.iter().all(|other| other.word != wanted.word)
    };
    let gained = ours.iter().copied().filter(|own| lacks(&theirs, own));
    let lost = theirs
        .iter()
        .copied()
        .filter(|descriptor| lacks(&ours, descriptor));

    let parsed = parse(vocabulary, name, model);
    let mut rivals = vocabulary.everyone() - runs;
    let (mut new, mut replaced) = (name.to_owned(), Vec::<&Descriptor>::new());
    for (range, old) in parsed.words.into_iter().rev() {
        let mut word = old;
        if lacks(&theirs, old) {
            return None;
        } else if lacks(&ours, old) {
            let of_kind = gained
                .clone()
                .filter(|candidate| candidate.kind == old.kind && !replaced.contains(candidate));
            word = vocabulary.sharpest(of_kind, vocabulary.everyone() - runs)?;
            new.replace_range(range, &word.word);
            replaced.push(word);
        }
        rivals = rivals & vocabulary.extent(&word.word);
    }

    let differences = gained.chain(lost).collect_vec();
    // What cannot be read may be about any difference, so it carries over only if no other is left.
    // A processor goes with its generation.
    let is_replaced = |kind| replaced.iter().any(|known| known.kind == kind);
    let is_accounted_for = |other: &&Descriptor| {
        is_replaced(other.kind)
            || other.kind == Aspect::Processor && is_replaced(Aspect::Generation)
    };
    let is_apt = if parsed.has_more {
        differences.iter().all(is_accounted_for)
    } else {
        rivals.is_empty()
    };
    (is_apt && !replaced.is_empty()).then_some((differences.len(), new))
}
