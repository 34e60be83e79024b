//! Resolves the commonest conflict: each side added a function at the same place.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::Scan;

use super::markers::Marked;
use crate::syntax::{outline, source};

impl Marked {
    /// The text with both sides of every conflict, ours first, if each side only adds functions.
    pub fn with_both_additions(&self) -> Option<Vec<u8>> {
        let sides = self.sides();
        let [ours, theirs] =
            [&sides.ours, &sides.theirs].map(|text| text.lines_with_terminator().collect_vec());
        let (mut both, mut copied) = (Vec::new(), 0);
        for conflict in &self.conflicts {
            let (first, second) = (
                &ours[conflict.ours.clone()],
                &theirs[conflict.theirs.clone()],
            );
            if !(conflict.is_addition && adds_functions(first) && adds_functions(second)) {
                return None;
            }
            let is_repeated = |line: &&[u8]| is_declaration(line) && first.contains(line);
            both.extend(&ours[copied..conflict.ours.end]);
            both.extend(second.iter().copied().filter(|line| !is_repeated(line)));
            copied = conflict.ours.end;
        }
        let both = [&both[..], &ours[copied..]].concat().concat();

        // Each function must come out once, as one side has it. A function of C is left to the compiler.
        let [merged, ours, theirs] =
            [&both, &sides.ours, &sides.theirs].map(|text| functions(text));
        let is_whole = merged
            .iter()
            .all(|function| ours.contains(function) || theirs.contains(function));
        let has_unique_names = merged.iter().map(|(name, _)| name).all_unique();
        (is_whole && has_unique_names).then_some(both)
    }
}

/// Whether the lines end a function or a document of MIR, or only declare functions.
fn adds_functions(lines: &[&[u8]]) -> bool {
    let ends_function =
        |line: &&[u8]| pattern!(r"^(?:\S.*\}|\s{0,2}\}|---|\.\.\.)\s*$").is_match(line);
    let only_declares = lines
        .iter()
        .all(|line| is_declaration(line) || line.trim().is_empty());
    (lines.iter().any(ends_function) || only_declares)
        && !lines.iter().any(|line| line.contains_str("RUN:"))
}

fn is_declaration(line: &[u8]) -> bool {
    line.trim_ascii_start()
        .starts_with_any(&["declare ", "attributes #"])
}

/// The name and the lines that are not blank of each function in IR or MIR. A machine function has the
/// name of its IR function, so a name includes the word that starts the function.
fn functions(text: &[u8]) -> Vec<(Vec<u8>, Vec<&[u8]>)> {
    let lines = source::lines(text);
    let function = |span: outline::Span<'_>| {
        let own = lines[span.lines]
            .iter()
            .map(|line| line.text)
            .filter(|line| !line.is_empty())
            .collect_vec();
        let kind = own
            .first()
            .and_then(|line| line.fields().next())
            .unwrap_or_default();
        ([kind, &span.name].join(&b' '), own)
    };
    outline::functions(&lines)
        .into_iter()
        .map(function)
        .collect()
}
