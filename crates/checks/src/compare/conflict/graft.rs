//! Puts the generated blocks of both sides back among the merged lines.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};

use super::parts::{Block, Parts};
use super::versions::Versions;
use crate::generate::table::Layout;
use crate::syntax::check_line::comment_text;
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
    block: &'p Block<'p>,
    prefix: Option<&'p [u8]>,
    position: usize,
    /// Whether the lines on both sides of it are still neighbours.
    is_snug: bool,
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

impl Graft<'_> {
    fn write(&self, text: &mut Text) {
        for line in &self.block.lines {
            match self.block.prefix.zip(self.prefix) {
                Some((old, new)) if old != new => text.line(line.replacen(old, new, 1)),
                _ => text.line(line),
            }
        }
    }
}

/// Takes one side's blocks for an owner, and adds those that only the other side has gained.
fn choose<'p>(base: &[Graft<'p>], ours: Vec<Graft<'p>>, theirs: Vec<Graft<'p>>) -> Vec<Graft<'p>> {
    let is_as_before = |side: &[Graft<'p>]| {
        let lines = |graft: &Graft<'p>| &graft.block.lines;
        side.iter().flat_map(lines).eq(base.iter().flat_map(lines))
    };
    // Only the side that added a hand-written check knows where in the block it belongs.
    let fits = |side: &[Graft<'_>]| side.iter().all(|graft| graft.is_snug);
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

    let subject = |graft: &Graft<'p>| (graft.prefix, &graft.block.function);
    let known: FxHashSet<_> = chosen.iter().map(subject).collect();
    let end = chosen.last().map(|graft| graft.position);
    for mut graft in other.into_iter().filter(|it| !known.contains(&subject(it))) {
        graft.position = end.unwrap_or(graft.position);
        chosen.push(graft);
    }
    chosen
}

/// The blocks of one version whose owners are still there, by those owners in the merged text.
fn place<'p>(
    parts: &'p Parts<'p>,
    merged: &[Cow<'_, [u8]>],
    successors: &'p Successors,
) -> BTreeMap<Owner, Vec<Graft<'p>>> {
    let spans = outline::functions(&parts.own);
    let new_index = follow(&keys(&parts.own, &spans), merged);
    let mut placed: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for blocks in parts
        .blocks
        .chunk_by(|one, next| one.position == next.position)
    {
        let old_position = blocks[0].position;
        let owner = match owner(parts, &spans, old_position) {
            Owner::Above(index) => new_index[index].map(Owner::Above),
            Owner::Below(index) => new_index[index].map(Owner::Below),
            Owner::End => Some(Owner::End),
        };
        let Some(owner) = owner else { continue };

        let (above, below) = new_index.split_at(old_position);
        let earliest = above
            .iter()
            .flatten()
            .next_back()
            .map_or_default(|index| index + 1);
        let latest = below
            .iter()
            .flatten()
            .next()
            .copied()
            .unwrap_or(merged.len());
        let position = if matches!(owner, Owner::Above(_)) {
            earliest
        } else {
            latest
        };
        for block in blocks {
            let prefixes = match block.prefix.and_then(|prefix| successors.get(prefix)) {
                Some(new) => new.iter().map(|prefix| Some(prefix.as_bytes())).collect(),
                None => vec![block.prefix],
            };
            placed
                .entry(owner)
                .or_default()
                .extend(prefixes.into_iter().map(|prefix| Graft {
                    block,
                    prefix,
                    position,
                    is_snug: earliest == latest,
                }));
        }
    }
    placed
}

fn owner(parts: &Parts<'_>, spans: &[Span<'_>], position: usize) -> Owner {
    if parts.layout == Some(Layout::BelowLines) && position > 0 {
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
fn keys<'a>(lines: &[Line<'a>], spans: &[Span<'_>]) -> Vec<Cow<'a, [u8]>> {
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
    keys
}

/// The index in `new` of each item of `old` that is still there.
fn follow(old: &[Cow<'_, [u8]>], new: &[Cow<'_, [u8]>]) -> Vec<Option<usize>> {
    let [old, new] = [old, new].map(|keys| keys.iter().map(|key| &**key).collect_vec());
    let mut indices = vec![None; old.len()];
    for op in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        if matches!(op, DiffOp::Equal { .. }) {
            for (from, to) in op.old_range().zip(op.new_range()) {
                indices[from] = Some(to);
            }
        }
    }
    indices
}
