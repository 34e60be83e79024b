//! The steps before and after the user's own lines are merged.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::format::Format;
use super::graft::{Successors, graft};
use super::headers;
use super::markers::{Conflict, Marked};
use super::parts::Parts;
use super::versions::Versions;
use crate::Run;
use crate::syntax::source;
use crate::syntax::text::Text;

/// The versions of a test, each parted into the user's lines and generated ones.
///
/// A hand-written check is the user's line. So is any check of a RUN line that no generator serves.
pub struct Merge<'a> {
    parts: Versions<Parts<'a>>,
    formats: &'a [Format],
}

impl<'a> Merge<'a> {
    /// `formats` are those of every version that is known, even if it is not among these.
    pub fn new(versions: &'a Versions, formats: &'a [Format]) -> Self {
        Self {
            parts: versions.map(|text| Parts::new(text, formats)),
            formats,
        }
    }

    /// The texts to merge. Lines end in LF, and headers are already merged where that is possible.
    pub fn own_lines(&self) -> Versions {
        let count = self.parts.ours.headers.len();
        let headers = (0..count).map(|index| self.header(index)).collect_vec();
        self.parts.map(|parts| {
            let mut lines = parts.own.clone();
            for (old, new) in parts.headers.iter().zip(&headers) {
                let line = lines
                    .iter_mut()
                    .find(|other| other.number == old.line.number);
                if let (Some(line), Some(new)) = (line, new) {
                    line.text = new;
                }
            }
            Text::from_iter(lines.iter().map(|line| line.text)).into_bytes()
        })
    }

    fn header(&self, index: usize) -> Option<Vec<u8>> {
        let found = self
            .parts
            .map(|parts| Some(parts.headers.get(index)?.line.text));
        if self.parts.ours.headers.len() != self.parts.theirs.headers.len() {
            return None;
        }
        headers::merge(&Versions {
            base: found.base.flatten(),
            ours: found.ours?,
            theirs: found.theirs?,
        })
    }

    /// The text to regenerate from: `merged`, whose RUN lines are `runs`, with the old checks of both
    /// sides, and with the line endings of `file`. Those checks need not pass.
    pub fn with_old_checks(&self, merged: &[u8], runs: &[Run], file: &Marked) -> Vec<u8> {
        let text = graft(merged, &self.parts, &self.successors(runs));
        source::in_style_of(&file.sides().ours, text.into_bytes())
    }

    fn successors(&self, new_runs: &[Run]) -> Successors {
        let listed: FxHashSet<String> = new_runs.iter().flat_map(Run::prefixes).collect();
        let mut successors = Successors::default();
        for old in self.formats.iter().flat_map(|format| &format.runs) {
            for prefix in old
                .prefixes()
                .into_iter()
                .filter(|prefix| !listed.contains(prefix))
            {
                let same = new_runs.iter().filter(|new| new.stages == old.stages);
                let narrowest = same.filter_map(|new| new.prefixes().pop());
                successors
                    .entry(prefix.into())
                    .or_default()
                    .extend(narrowest);
            }
        }
        successors
    }

    /// The lines that open those conflicts of `file` which need a person.
    ///
    /// `left_over` holds the conflicts that remained when the user's own lines were merged.
    pub fn disputes(file: &Marked, formats: &[Format], left_over: Option<&Marked>) -> Vec<usize> {
        let mut conflicts = Merge::new(file.sides(), formats).differences(file);
        narrow(&mut conflicts, |difference| difference.is_some());
        if let Some(left_over) = left_over {
            let rest = Merge::new(left_over.sides(), &[]).differences(left_over);
            let disputed: FxHashSet<&[u8]> =
                rest.into_iter().flat_map(|side| side.1).flatten().collect();
            narrow(&mut conflicts, |difference| {
                difference
                    .iter()
                    .flatten()
                    .any(|line| disputed.contains(line))
            });
        }
        conflicts.into_iter().map(|(line, _)| line).collect()
    }

    fn differences(&self, marked: &Marked) -> Vec<(usize, OneSidedLines<'a>)> {
        let difference = |ours: &Range<usize>, theirs: &Range<usize>| {
            let ours = self.parts.ours.own_within(ours);
            let theirs = self.parts.theirs.own_within(theirs);
            (ours != theirs).then(|| {
                let [ours, theirs] = [ours, theirs].map(FxHashSet::from_iter);
                let lines = ours.symmetric_difference(&theirs).copied();
                lines
                    .filter(|line| line.bytes().any(|char| char.is_ascii_alphanumeric()))
                    .collect()
            })
        };
        let of =
            |conflict: &Conflict| (conflict.line, difference(&conflict.ours, &conflict.theirs));
        marked.conflicts.iter().map(of).collect()
    }
}

/// If the user's lines differ within a conflict, the telling ones that only one side has.
type OneSidedLines<'a> = Option<Vec<&'a [u8]>>;

/// Keeps the conflicts that pass a test, unless none does.
fn narrow<T>(conflicts: &mut Vec<(usize, T)>, passes: impl Fn(&T) -> bool) {
    if conflicts.iter().any(|(_, lines)| passes(lines)) {
        conflicts.retain(|(_, lines)| passes(lines));
    }
}
