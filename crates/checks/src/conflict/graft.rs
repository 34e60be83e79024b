//! Puts the generated blocks of both sides back among the merged lines.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::range::RangeInclusive;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Chunk, Parts};
use super::versions::Versions;
use crate::syntax::align::Alignment;
use crate::syntax::check_line::{CheckLine, comment_text, is_any_separator};
use crate::syntax::layout::Placement;
use crate::syntax::outline::{self, Span};
use crate::syntax::source::{self, Line};
use crate::syntax::text::Text;

/// For each prefix that the merged test no longer has, those that its RUN lines have now.
pub(super) type Successors = FxHashMap<Vec<u8>, BTreeSet<String>>;

/// The user's line that a block belongs to, by its index. The block goes if that line does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// The start of the function that it is in, or the line of assembly that it checks.
    Above(usize),
    /// The code that it stands before.
    Below(usize),
    End,
}

/// A block, with its place in the merged text.
struct Graft<'p> {
    chunk: &'p Chunk<'p>,
    prefix: Option<&'p [u8]>,
    position: usize,
    /// Whether the lines on both sides of it are still neighbours.
    has_old_neighbours: bool,
    /// Checks that the other side added to the end of the same block.
    tail: &'p [&'p [u8]],
}

pub(super) fn graft(merged: &[u8], parts: &Versions<Parts<'_>>, successors: &Successors) -> Text {
    let lines = source::lines(merged);
    let keys = keys(&lines, &outline::functions(&lines));
    let mut placed = parts.map(|parts| place(parts, &keys, successors));

    let owners: BTreeSet<Owner> = placed.iter().flat_map(BTreeMap::keys).copied().collect();
    let mut grafts = Vec::new();
    for owner in owners {
        let take = |side: &mut BTreeMap<_, _>| side.remove(&owner).unwrap_or_default();
        let base = placed.base.as_mut().map(take).unwrap_or_default();
        grafts.extend(choose(
            &base,
            take(&mut placed.ours),
            take(&mut placed.theirs),
        ));
    }
    grafts.sort_by_key(|graft| graft.position);

    let mut text = Text::default();
    let mut grafts = grafts.into_iter().peekable();
    for (index, line) in merged.lines().enumerate() {
        for graft in grafts.peeking_take_while(|graft| graft.position <= index) {
            graft.write(&mut text);
        }
        text.line(line);
    }
    grafts.for_each(|graft| graft.write(&mut text));
    text
}

impl<'p> Graft<'p> {
    /// Its checks, and the separators after them.
    fn split(&self) -> (&'p [&'p [u8]], &'p [&'p [u8]]) {
        let lines = &self.chunk.lines;
        let separators = lines.iter().rev().take_while(|line| is_any_separator(line));
        lines.split_at(lines.len() - separators.count())
    }

    fn write(&self, text: &mut Text) {
        let (checks, separators) = self.split();
        for line in checks.iter().chain(self.tail).chain(separators) {
            match self.chunk.prefix.zip(self.prefix) {
                Some((old, new)) if old != new => text.line(line.replacen(old, new, 1)),
                _ => text.line(line),
            }
        }
    }
}

/// Takes one side's blocks for an owner, and adds those that only the other side has gained.
fn choose<'p>(base: &[Graft<'p>], ours: Vec<Graft<'p>>, theirs: Vec<Graft<'p>>) -> Vec<Graft<'p>> {
    let is_as_before = |side: &[Graft<'p>]| {
        let lines = |graft: &Graft<'p>| &graft.chunk.lines;
        side.iter().flat_map(lines).eq(base.iter().flat_map(lines))
    };
    // Only the side that added a hand-written check knows where in the block it belongs.
    let fits = |side: &[Graft<'_>]| side.iter().all(|graft| graft.has_old_neighbours);
    let prefers_theirs = if fits(&ours) == fits(&theirs) || ours.is_empty() || theirs.is_empty() {
        is_as_before(&ours)
    } else {
        fits(&theirs)
    };
    let (mut chosen, other) = if prefers_theirs {
        (theirs, ours)
    } else {
        (ours, theirs)
    };
    if is_as_before(&other) {
        return chosen;
    }

    let subject = |graft: &Graft<'p>| (graft.prefix, &graft.chunk.function);
    let (end, count) = (chosen.last().map(|graft| graft.position), chosen.len());
    let known: FxHashMap<_, _> = chosen.iter().map(subject).zip(0..count).collect();
    for mut graft in other {
        let Some(&twin) = known.get(&subject(&graft)) else {
            graft.position = end.unwrap_or(graft.position);
            chosen.push(graft);
            continue;
        };
        // A check at the end of a block may be on what follows the function. The guard finds out.
        let same = base
            .iter()
            .filter(|old| subject(old) == subject(&graft))
            .chain([&chosen[twin]]);
        let seen: FxHashSet<_> = same.flat_map(|graft| &graft.chunk.lines).collect();
        let (checks, _) = graft.split();
        let follows_on =
            |line: &[u8]| CheckLine::parse(line).is_some_and(|check| check.directive.follows_on());
        let added = checks
            .iter()
            .rev()
            .take_while(|line| !seen.contains(line) && follows_on(line));
        chosen[twin].tail = &checks[checks.len() - added.count()..];
    }
    chosen
}

/// The blocks of one version whose owners are still there, by those owners in the merged text.
fn place<'p>(
    parts: &'p Parts<'p>,
    merged: &[Option<Cow<'p, [u8]>>],
    successors: &'p Successors,
) -> BTreeMap<Owner, Vec<Graft<'p>>> {
    let spans = outline::functions(&parts.own);
    let alignment = Alignment::by_keys(keys(&parts.own, &spans), merged.to_vec());
    let mut placed: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for chunks in parts
        .chunks
        .chunk_by(|one, next| one.position == next.position)
    {
        let old_position = chunks[0].position;
        let owner = match owner(parts, &spans, old_position) {
            Owner::Above(index) => alignment.new_index(index).map(Owner::Above),
            Owner::Below(index) => alignment.new_index(index).map(Owner::Below),
            Owner::End => Some(Owner::End),
        };
        let Some(owner) = owner else { continue };

        let RangeInclusive {
            start: earliest,
            last: latest,
        } = alignment.between(old_position, old_position);
        let position = if matches!(owner, Owner::Above(_)) {
            earliest
        } else {
            latest
        };
        for chunk in chunks {
            let prefixes = match chunk.prefix.and_then(|prefix| successors.get(prefix)) {
                Some(new) => new.iter().map(|prefix| Some(prefix.as_bytes())).collect(),
                None => vec![chunk.prefix],
            };
            placed
                .entry(owner)
                .or_default()
                .extend(prefixes.into_iter().map(|prefix| Graft {
                    chunk,
                    prefix,
                    position,
                    has_old_neighbours: earliest == latest,
                    tail: &[],
                }));
        }
    }
    placed
}

fn owner(parts: &Parts<'_>, spans: &[Span<'_>], position: usize) -> Owner {
    if parts.placement == Some(Placement::BelowLines) && position > 0 {
        return Owner::Above(position - 1);
    }
    let begun = &spans[..spans.partition_point(|span| span.lines.start < position)];
    if let Some(span) = begun.last().filter(|span| position < span.lines.end) {
        return Owner::Above(span.lines.start);
    }
    let is_code = |text: &[u8]| !text.trim_ascii().is_empty() && comment_text(text).is_none();
    let code = (position..parts.own.len()).find(|&index| is_code(parts.own[index].text));
    code.map_or(Owner::End, Owner::Below)
}

/// What a line is known by in another version. A function keeps its name when its signature changes.
fn keys<'a>(lines: &[Line<'a>], spans: &[Span<'_>]) -> Vec<Option<Cow<'a, [u8]>>> {
    let mut keys = lines
        .iter()
        .map(|line| Cow::from(line.text.trim_ascii()))
        .collect_vec();
    for span in spans {
        let key = &mut keys[span.lines.start];
        // The first word tells a machine function from the IR function of the same name.
        *key = [key.fields().next().unwrap_or_default(), &span.name]
            .join(&b'\n')
            .into();
    }
    keys.into_iter().map(Some).collect()
}
