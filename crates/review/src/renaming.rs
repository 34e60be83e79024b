//! Decides whether lines are the same but for a one-to-one renaming.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::line::Line;
use crate::words::{Class, Language, Word};

/// How many steps from use to definition are followed to tell like lines apart.
const ROUNDS: usize = 3;

/// Old names and their new ones, as far as they have been seen.
#[derive(Default)]
pub(crate) struct Renaming<'a> {
    new_of: FxHashMap<&'a [u8], &'a [u8]>,
    old_of: FxHashMap<&'a [u8], &'a [u8]>,
}

impl<'a> Renaming<'a> {
    /// Notes that one name stands for the other, and tells whether that agrees with all so far.
    pub(crate) fn admit(&mut self, old: &Word<'a>, new: &Word<'a>) -> bool {
        let (old, new) = (old.name(), new.name());
        match self.new_of.get(old) {
            Some(known) => *known == new,
            None if self.old_of.contains_key(new) => false,
            None => {
                self.new_of.insert(old, new);
                self.old_of.insert(new, old);
                true
            }
        }
    }
}

/// Whether the lines are equal, one by one, but for physical registers and a renaming.
pub(crate) fn holds([old, new]: [&[&Line<'_>]; 2], language: &Language) -> bool {
    let mut renaming = Renaming::default();
    for (old, new) in old.iter().zip(new) {
        if old.shape != new.shape
            || !old
                .names()
                .zip(new.names())
                .all(|(old, new)| renaming.admit(old, new))
        {
            return false;
        }
    }
    let mut renamed = renaming
        .new_of
        .iter()
        .filter(|(old, new)| old != new)
        .peekable();
    if *language != Language::Ir || renamed.peek().is_none() {
        return true;
    }
    let arguments = unbound_arguments(old);
    !renamed.any(|(old, new)| arguments.contains(old) && arguments.contains(new))
}

/// Without a signature, checks define an argument at its first use. Only its name says which one it is, so
/// two that trade places are no renaming.
fn unbound_arguments<'a>(lines: &[&Line<'a>]) -> FxHashSet<&'a [u8]> {
    let instructions = lines.iter().filter(|line| line.opcode.is_some());
    let operands = instructions.flat_map(|line| &line.words[1..]);
    let defined = operands.filter(|word| word.class == Class::Name && word.text.contains_str(":%"));
    let mut arguments: FxHashSet<&[u8]> = defined.map(Word::name).collect();
    for result in lines.iter().filter_map(|line| line.words.first()) {
        arguments.remove(result.name());
    }
    arguments
}

/// The lines in an order that depends on their shapes and on the spelling of their names.
pub(crate) fn by_spelling<'l, 'a>(lines: &[&'l Line<'a>]) -> Vec<&'l Line<'a>> {
    let mut sorted = lines.to_vec();
    sorted.sort_by_cached_key(|line| fingerprint(line, |name| FxBuildHasher.hash_one(name)));
    sorted
}

/// The lines in an order that depends on their shapes and on where else their names occur.
pub(crate) fn by_data_flow<'l, 'a>(lines: &[&'l Line<'a>]) -> Vec<&'l Line<'a>> {
    let mut roles: FxHashMap<&[u8], u64> = FxHashMap::default();
    let by_roles = |line: &Line<'_>, roles: &FxHashMap<&[u8], u64>| {
        fingerprint(line, |name| roles.get(name).copied().unwrap_or_default())
    };
    for _ in 0..ROUNDS {
        let mut refined = FxHashMap::default();
        for line in lines {
            let print = by_roles(line, &roles);
            for (place, word) in line.names().enumerate() {
                let role: &mut u64 = refined.entry(word.name()).or_default();
                *role = role.wrapping_add(mix(print, place as u64));
            }
        }
        roles = refined;
    }
    let mut sorted = lines.to_vec();
    sorted.sort_by_cached_key(|line| by_roles(line, &roles));
    sorted
}

fn fingerprint(line: &Line<'_>, of_name: impl Fn(&[u8]) -> u64) -> u64 {
    line.names()
        .fold(line.shape, |print, word| mix(print, of_name(word.name())))
}

/// Hashed as bytes: Fx's hash of integers is nearly linear, so sums of it would cancel out.
pub(crate) fn mix(one: u64, other: u64) -> u64 {
    FxBuildHasher.hash_one([one, other].map(u64::to_le_bytes).as_flattened())
}
