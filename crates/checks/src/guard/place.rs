//! Finds places in a draft for the checks that must stay: where they stood, or as near as the order of
//! the output allows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::Window;
use super::needs::Need;
use crate::syntax::align::Alignment;
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Check;
use crate::syntax::edits::{self, Edits};
use crate::syntax::source;
use crate::syntax::test::Test;

pub(super) struct Placer<'p> {
    old: &'p Test<'p>,
    new: &'p Test<'p>,
    alignment: &'p Alignment,
    /// The indices of the checks that the generator left in the draft although it covers them. Each now
    /// matches later output, and so cuts the range of a `-NOT` in two.
    strays: Vec<usize>,
    edits: Edits,
    /// For each run, the place of the last check that was put back. The next goes no higher.
    floors: FxHashMap<usize, usize>,
    /// The prefixes of the checks that were put back.
    prefixes: FxHashSet<&'p [u8]>,
}

impl<'p> Placer<'p> {
    /// `covered` are the old checks that need not stay.
    pub(super) fn new(
        old: &'p Test<'p>,
        new: &'p Test<'p>,
        alignment: &'p Alignment,
        covered: impl Iterator<Item = &'p Check<'p>>,
    ) -> Self {
        let left = covered.filter_map(|check| new.checks.at(alignment.new_index(check.index)?));
        let strays = left
            .filter(|check| !check.is_generated && check.directive != Directive::Not)
            .map(|check| check.index)
            .collect();
        let (edits, floors, prefixes) = Default::default();
        Self {
            old,
            new,
            alignment,
            strays,
            edits,
            floors,
            prefixes,
        }
    }

    /// The index of the old `check` in the draft, if the generator left it there.
    pub(super) fn left_at(&self, check: &Check<'_>) -> Option<usize> {
        self.alignment
            .new_index(check.index)
            .filter(|&index| self.new.checks.at(index).is_some())
    }

    /// Makes sure that the draft has `check` between its old neighbours, whatever it matches there.
    pub(super) fn keep_at_home(&mut self, check: &'p Check<'p>) {
        if self.left_at(check).is_none() {
            self.insert(check, check.prefix, self.alignment.home(check.index).last);
        }
    }

    pub(super) fn remove(&mut self, check: &Check<'_>) {
        self.edits.removed.extend(self.left_at(check));
    }

    /// Adds as many copies of `check` as it takes to meet its `needs`.
    pub(super) fn keep(&mut self, check: &'p Check<'p>, needs: &[Need<'p>]) {
        let mut copies = Vec::from_iter(self.left_at(check).map(|index| (check.prefix, index)));
        let windows = needs.iter().flat_map(|need| {
            self.windows(check, need)
                .into_iter()
                .map(move |window| (need, window))
        });
        for (need, window) in windows.collect::<Vec<_>>() {
            let serves = |&(prefix, place): &(&[u8], usize)| {
                self.new.reads(need.run, prefix) && window.contains(&place)
            };
            if copies.iter().any(serves) {
                continue;
            }
            // Where RUN lines have blocks of their own, a copy within one takes the prefix of that block.
            let of_neighbours = need
                .stretch
                .neighbours
                .iter()
                .flatten()
                .map(|neighbour| neighbour.prefix);
            let (prefix, window) = [check.prefix]
                .into_iter()
                .chain(of_neighbours)
                .find_map(|prefix| Some((prefix, self.shared_window(prefix, window, needs)?)))
                .unwrap_or((check.prefix, window));
            let place = self.choose(check, prefix, window);
            self.insert(check, prefix, place);
            copies.push((prefix, place));
        }
    }

    /// The windows that each need a copy of `check`.
    fn windows(&self, check: &Check<'_>, need: &Need<'_>) -> Vec<Window> {
        let mut rest = need.stretch.window;
        let mut windows = Vec::new();
        for &stray in &self.strays {
            let is_read = self
                .new
                .checks
                .at(stray)
                .is_some_and(|stray| self.new.reads(need.run, stray.prefix));
            if check.directive == Directive::Not
                && is_read
                && rest.start <= stray
                && stray < rest.last
            {
                windows.push(Window {
                    last: stray,
                    ..rest
                });
                rest.start = stray + 1;
            }
        }
        windows.push(rest);
        windows
    }

    fn readers(&self, prefix: &[u8]) -> impl Iterator<Item = usize> {
        (0..self.new.runs.len()).filter(move |&run| self.new.reads(run, prefix))
    }

    /// The part of `window` in which every run that reads `prefix` needs the check.
    fn shared_window(&self, prefix: &[u8], window: Window, needs: &[Need<'_>]) -> Option<Window> {
        self.readers(prefix).try_fold(window, |shared, run| {
            let own = needs.iter().filter(|need| need.run == run);
            own.map(|need| overlap(shared, need.stretch.window))
                .find(|both| !both.is_empty())
        })
    }

    fn choose(&self, check: &Check<'_>, prefix: &[u8], mut window: Window) -> usize {
        let floors = self
            .readers(prefix)
            .filter_map(|run| self.floors.get(&run).copied());
        window.start = floors
            .filter(|floor| window.contains(floor))
            .max()
            .unwrap_or(window.start);
        let home = self.alignment.home(check.index);
        let at_home = overlap(home, window);
        if check.directive == Directive::Not && !at_home.is_empty() && at_home.start == window.start
        {
            return window.start;
        } else if !at_home.is_empty() {
            return at_home.last;
        } else if check.directive.follows_on() {
            return window.start;
        }
        // LLVM's scripts delete the checks within a function, and MIR has no place outside one.
        let functions = &self.new.functions;
        let is_inside = |place: usize| {
            let below = functions.partition_point(|span| span.lines.end <= place);
            !self.new.is_mir_file()
                && functions
                    .get(below)
                    .is_some_and(|span| span.lines.start < place)
        };
        let splits_block = |place: usize| {
            self.new
                .checks
                .at(place)
                .is_some_and(|next| next.directive != Directive::Label)
        };
        let rank = |&place: &usize| {
            (
                splits_block(place),
                is_inside(place),
                place.abs_diff(home.start),
            )
        };
        window.iter().min_by_key(rank).unwrap_or(window.start)
    }

    fn insert(&mut self, check: &Check<'_>, prefix: &'p [u8], place: usize) {
        let line = if check.code.is_empty() && self.alignment.home(check.index).contains(&place) {
            let (lead, rest) = edits::around_prefix(self.old, check);
            [lead, prefix, rest].concat()
        } else {
            edits::moved(self.old, check, prefix, self.new, place)
        };
        self.edits.inserted.push((place, line));
        self.prefixes.insert(prefix);
        for run in self.readers(prefix).collect::<Vec<_>>() {
            self.floors.insert(run, place);
        }
    }

    /// The edits, which also take from the footer the prefixes that have checks again.
    pub(super) fn finish(mut self) -> Edits {
        let stubs = source::stubs_to_drop(&self.new.lines, |prefix| self.prefixes.contains(prefix));
        self.edits.removed.extend(stubs);
        self.edits
    }
}

fn overlap(one: Window, other: Window) -> Window {
    Window {
        start: one.start.max(other.start),
        last: one.last.min(other.last),
    }
}
