//! Takes checks out of a text, and puts others in.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::checks::Check;
use super::source;
use super::test::Test;
use super::text::Text;

/// Changes to one text. Lines go by their index in it.
#[derive(Clone, Default)]
pub(crate) struct Edits {
    /// The checks to take out. Their lines stay, so that the others keep their numbers.
    pub(crate) blanked: FxHashSet<usize>,
    /// The checks to take out with their lines, unless those also hold code.
    pub(crate) removed: FxHashSet<usize>,
    /// New lines, each with the line that it goes above.
    pub(crate) inserted: Vec<(usize, Vec<u8>)>,
}

impl Edits {
    /// Blanks the checks of `test` that its generator could not have written.
    pub(crate) fn only_generated(test: &Test<'_>) -> Self {
        let hand_written = test.checks.all.iter().filter(|check| !check.is_generated);
        Self {
            blanked: hand_written.map(|check| check.index).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn apply(&self, test: &Test<'_>) -> Vec<u8> {
        if self.blanked.is_empty() && self.removed.is_empty() && self.inserted.is_empty() {
            return test.text.into();
        }
        let mut inserted: Vec<_> = self.inserted.iter().collect();
        inserted.sort_by_key(|(place, _)| place);
        let mut inserted = inserted.into_iter().peekable();
        let mut text = Text::default();
        for (index, line) in source::untrimmed(test.text).enumerate() {
            while let Some((_, new)) = inserted.next_if(|(place, _)| *place == index) {
                text.line(new);
            }
            let code = || test.checks.at(index).map_or_default(|check| check.code);
            if !self.blanked.contains(&index) && !self.removed.contains(&index) {
                text.line(line);
            } else if self.blanked.contains(&index) || !code().is_empty() {
                text.line(code());
            }
        }
        inserted.for_each(|(_, new)| text.line(new));
        source::in_style_of(test.text, text.into_bytes())
    }
}

/// The line of `check` in `test`, cut before and after its prefix.
pub(crate) fn around_prefix<'a>(test: &Test<'a>, check: &Check<'_>) -> (&'a [u8], &'a [u8]) {
    let line = test.lines[check.index].text;
    let head = &line[..line.len() - check.padded_pattern.len()];
    let start = check.code.len() + head[check.code.len()..].find(check.prefix).unwrap_or(0);
    (&line[..start], &line[start + check.prefix.len()..])
}

/// `check` of the `old` text as a line for `place` in the `new` one, with this `prefix`.
///
/// In MIR the comment marker and the indentation depend on the place, so it takes those of a check there.
pub(crate) fn moved(
    old: &Test<'_>,
    check: &Check<'_>,
    prefix: &[u8],
    new: &Test<'_>,
    place: usize,
) -> Vec<u8> {
    let neighbours = [place, place.wrapping_sub(1)].into_iter();
    let neighbour = neighbours
        .filter_map(|index| new.checks.at(index))
        .find(|check| check.code.is_empty());
    let lead = match neighbour {
        Some(neighbour) => around_prefix(new, neighbour).0.to_vec(),
        None => [new.marker(), b" "].concat(),
    };
    [&lead, prefix, around_prefix(old, check).1].concat()
}
