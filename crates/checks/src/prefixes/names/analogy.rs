//! Reads the names that a test has, and makes new ones in their image.

use std::ops::Range;

use itertools::Itertools;

use super::habits::Kind;
use super::traits::Trait;
use super::words::Vocabulary;
use crate::prefixes::runs::Runs;

/// A name, as far as the traits of its runs explain it.
struct Parsed<'v> {
    /// Where it has which trait.
    words: Vec<(Range<usize>, &'v Trait)>,
    /// Whether it also says something that no trait explains.
    has_more: bool,
}

fn parse<'v>(vocabulary: &'v Vocabulary, name: &str, runs: Runs) -> Parsed<'v> {
    let traits = vocabulary.of_any(runs).collect_vec();
    let fillers = [&["CHECK"], vocabulary.habits(runs).fillers].concat();
    let mut parsed = Parsed {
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
            let longest = traits.iter().filter(|it| is_next(&it.word));
            let longest = longest.max_by_key(|it| it.word.len());
            let filler = fillers.iter().find(|it| is_next(it)).map(|it| it.len());
            let len = longest.map(|it| it.word.len());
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

/// Those of its `runs` that `name` is false of.
pub(super) fn misnamed(vocabulary: &Vocabulary, name: &str, runs: Runs) -> Runs {
    let words = parse(vocabulary, name, runs).words;
    let extents = words.iter().map(|(_, it)| vocabulary.extent(&it.word));
    let true_of = extents.fold(runs, |all, extent| all & extent);
    // If its words are never true together, it lists alternatives, as `GFX10-GFX11` does.
    if true_of.is_empty() {
        Runs::NONE
    } else {
        runs - true_of
    }
}

/// The name that is to `runs` what `name` is to `model`, and in how many traits the two differ.
pub(super) fn transfer(
    vocabulary: &Vocabulary,
    (name, model): (&str, Runs),
    runs: Runs,
) -> Option<(usize, String)> {
    let (theirs, ours) = (vocabulary.shared(model), vocabulary.shared(runs));
    let lacks = |traits: &[&Trait], wanted: &Trait| traits.iter().all(|it| it.word != wanted.word);
    let gained = ours.iter().copied().filter(|it| lacks(&theirs, it));
    let lost = theirs.iter().copied().filter(|it| lacks(&ours, it));

    let parsed = parse(vocabulary, name, model);
    let mut rivals = vocabulary.everyone() - runs;
    let (mut new, mut replaced) = (name.to_owned(), Vec::<&Trait>::new());
    for (range, old) in parsed.words.into_iter().rev() {
        let mut word = old;
        if lacks(&theirs, old) {
            return None;
        } else if lacks(&ours, old) {
            let of_kind = gained
                .clone()
                .filter(|it| it.kind == old.kind && !replaced.contains(it));
            word = vocabulary.sharpest(of_kind, vocabulary.everyone() - runs)?;
            new.replace_range(range, &word.word);
            replaced.push(word);
        }
        rivals = rivals & vocabulary.extent(&word.word);
    }

    let differences = gained.chain(lost).collect_vec();
    // What cannot be read may be about any difference, so it carries over only if no other is left.
    // A processor goes with its generation.
    let is_replaced = |kind| replaced.iter().any(|it| it.kind == kind);
    let is_accounted_for = |it: &&Trait| {
        is_replaced(it.kind) || it.kind == Kind::Processor && is_replaced(Kind::Generation)
    };
    let is_apt = if parsed.has_more {
        differences.iter().all(is_accounted_for)
    } else {
        rivals.is_empty()
    };
    (is_apt && !replaced.is_empty()).then_some((differences.len(), new))
}
