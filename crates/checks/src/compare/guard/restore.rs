//! Puts hand-written checks back into a draft: where they stood, or as near as the order of the output allows.

use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::checks::{Check, Origin};
use super::cover::{Claim, Cover};
use super::users_text;
use crate::syntax::check_line::{CheckLine, Directive, Prefixes, comment_text};
use crate::syntax::source::{self, Line};

/// Places between the lines of a draft. Place `n` is above the line with index `n`.
pub(super) type Window = RangeInclusive<usize>;

/// A draft, lined up with the old text.
pub(super) struct Alignment<'s, 'a> {
    old: &'s [Line<'a>],
    new: &'s [Line<'a>],
    prefixes: &'s Prefixes<'s>,
    /// The indices of the lines that both have, in order.
    shared: Vec<(usize, usize)>,
    /// The lines of the draft that a moved check had better stay out of.
    functions: Vec<Range<usize>>,
    /// The place above the footer.
    end: usize,
}

impl<'s, 'a> Alignment<'s, 'a> {
    pub(super) fn new(
        [old, new]: [&'s [Line<'a>]; 2],
        old_checks: &[Check<'a>],
        prefixes: &'s Prefixes<'s>,
        functions: Vec<Range<usize>>,
    ) -> Self {
        let footer = source::footer(new);
        let generated = old_checks
            .iter()
            .filter(|it| it.origin == Origin::Generator);
        let generated: FxHashSet<usize> = generated.map(|it| it.index).collect();
        let new_texts: FxHashSet<&[u8]> = new.iter().map(|line| line.text.trim_ascii()).collect();
        let new_code: Vec<_> = new.iter().map(|line| users_text(prefixes, line)).collect();

        let (mut shared, mut next) = (Vec::new(), 0);
        for (index, line) in old.iter().enumerate() {
            let text = line.text.trim_ascii();
            let found = match users_text(prefixes, line) {
                Some(code) => (next..new.len()).find(|&at| new_code[at] == Some(code)),
                None if generated.contains(&index) || !new_texts.contains(text) => None,
                // A blank line or a check is the same one only if no code lies between.
                None => (next..new.len())
                    .take_while(|&at| new_code[at].is_none())
                    .find(|&at| new[at].text.trim_ascii() == text),
            };
            if let Some(at) = found {
                shared.push((index, at));
                next = at + 1;
            }
        }
        let end = if footer.is_empty() {
            new.len()
        } else {
            footer.start
        };
        Self {
            old,
            new,
            prefixes,
            shared,
            functions,
            end,
        }
    }

    /// The index of `check` in the draft, if the generator left it there.
    pub(super) fn kept_at(&self, check: &Check<'_>) -> Option<usize> {
        let at = self
            .shared
            .binary_search_by_key(&check.index, |&(old, _)| old)
            .ok()?;
        Some(self.shared[at].1)
    }

    /// The places between the neighbours that `check` had.
    fn home(&self, check: &Check<'_>) -> Window {
        let above = self.shared.partition_point(|&(old, _)| old < check.index);
        let below = self.shared.partition_point(|&(old, _)| old <= check.index);
        let start = above
            .checked_sub(1)
            .map_or_default(|at| self.shared[at].1 + 1);
        let end = self.shared.get(below).map_or(self.end, |&(_, new)| new);
        start.min(self.end)..=end.min(self.end)
    }

    /// The places from which a check reaches the lines that `claim` is about.
    pub(super) fn window(&self, claim: &Claim<'_>, cover: &Cover<'_>) -> Window {
        let Some(lines) = &claim.lines else {
            return 0..=self.end;
        };
        let matches = &cover.matches;
        let above = matches.partition_point(|(_, matched)| matched.start() < lines.start());
        let start = above.checked_sub(1).map_or_default(|at| matches[at].0 + 1);
        start..=matches.get(above).map_or(self.end, |&(index, _)| index)
    }

    /// The best of `window` for `check`, unless that is empty.
    pub(super) fn choose(&self, check: &Check<'_>, window: Window) -> Option<usize> {
        let home = self.home(check);
        let at_home = overlap(&home, &window);
        if !at_home.is_empty() {
            return Some(*at_home.end());
        }
        let mut nearest_first: Vec<usize> = window.collect();
        if check.parsed.directive.follows_on() {
            return nearest_first.first().copied();
        }
        nearest_first.sort_by_key(|place| place.abs_diff(*home.start()));
        let is_outside = |place: usize| {
            let below = self.functions.partition_point(|lines| lines.end <= place);
            self.functions
                .get(below)
                .is_none_or(|lines| place <= lines.start)
        };
        let mut between_blocks = nearest_first
            .iter()
            .copied()
            .filter(|&it| !self.splits_block(it));
        let outside = between_blocks.clone().find(|&place| is_outside(place));
        outside
            .or_else(|| between_blocks.next())
            .or(nearest_first.first().copied())
    }

    fn splits_block(&self, place: usize) -> bool {
        let below = self
            .new
            .get(place)
            .and_then(|line| self.prefixes.find(line.text));
        below.is_some_and(|(_, check)| check.directive != Directive::Label)
    }

    /// `check` as a line of its own at `place`.
    pub(super) fn line_for(&self, check: &Check<'_>, place: usize, marker: &str) -> Vec<u8> {
        let line = self.old[check.index].text;
        let lead_of = |index: usize| {
            let text = self.new.get(index)?.text;
            Some(&text[..text.find(self.prefixes.check(text)?.prefix)?])
        };
        let own = &check.text[check.text.find(check.parsed.prefix).unwrap_or(0)..];
        if line.trim_ascii_start() == check.text && self.home(check).contains(&place) {
            line.into()
        } else if let Some(lead) = lead_of(place).or_else(|| lead_of(place.checked_sub(1)?)) {
            // In MIR, the marker and the indentation depend on the place.
            [lead, own].concat()
        } else if own == check.text {
            [marker.as_bytes(), b" ", own].concat()
        } else {
            check.text.into()
        }
    }

    /// Whether only comments lie between `place` and a label with this prefix above it.
    pub(super) fn is_in_block(&self, place: usize, prefix: &[u8]) -> bool {
        let above = self.new[..place].iter().rev().map(|line| line.text);
        let comments = above.take_while(|text| text.is_empty() || comment_text(text).is_some());
        let mut checks = comments.filter_map(|text| self.prefixes.check(text));
        checks.any(|check| check.directive == Directive::Label && check.prefix == prefix)
    }
}

pub(super) fn overlap(one: &Window, other: &Window) -> Window {
    *one.start().max(other.start())..=*one.end().min(other.end())
}

/// `text` with each of `lines` at its place. Those for one place keep their order.
pub(super) fn insert(text: &[u8], mut lines: Vec<(usize, Vec<u8>)>) -> Vec<u8> {
    lines.sort_by_key(|&(place, _)| place);
    let ending: &[u8] = if text.ends_with(b"\r\n") {
        b"\r\n"
    } else {
        b"\n"
    };
    let mut lines = lines.into_iter().peekable();
    let mut out = Vec::with_capacity(text.len());
    for (index, old) in text.lines_with_terminator().chain([&b""[..]]).enumerate() {
        while let Some((_, line)) = lines.next_if(|&(place, _)| place == index) {
            out.extend(line);
            out.extend(ending);
        }
        out.extend(old);
    }
    out
}

/// `text` without the footer's stubs for `prefixes`, which have checks again.
pub(super) fn without_stubs(text: Vec<u8>, prefixes: &FxHashSet<&[u8]>) -> Vec<u8> {
    let lines = source::lines(&text);
    let footer = source::footer(&lines);
    let is_needless = |index: &usize| {
        CheckLine::parse(lines[*index].text).is_some_and(|it| prefixes.contains(it.prefix))
    };
    let mut needless: Vec<usize> = footer.clone().filter(is_needless).collect();
    if needless.is_empty() {
        return text;
    } else if needless.len() + 1 == footer.len() {
        needless.push(footer.start);
    }
    let kept = text
        .lines_with_terminator()
        .enumerate()
        .filter(|(index, _)| !needless.contains(index));
    bstr::concat(kept.map(|(_, line)| line))
}
