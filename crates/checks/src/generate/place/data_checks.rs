//! Tells hand-written checks on data, which nothing generated replaces, from those on functions.

use std::cell::LazyCell;
use std::ops::Deref;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;
use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::generate::job::Job;
use crate::generate::unit;
use crate::generate::unit::Reading;
use crate::settings::options::Opt;
use crate::syntax::check_line::{CheckLine, Directive, comment_text, look_generated};
use crate::syntax::scan::squeezed;
use crate::syntax::source::Line;
use crate::syntax::{label::Names, outline::Span};

/// How many of the functions before some data are offered as its anchor, as the test may not define all.
const ANCHORS: usize = 8;

/// A check between the test's functions that matches only what lies between those of the output.
pub(super) struct DataCheck<'a> {
    pub(super) line: Line<'a>,
    /// The last functions that are printed before the text that it matches.
    pub(super) follows: Vec<Vec<u8>>,
}

/// One run's output with blanks squeezed, cut at its functions.
struct Layout<'r> {
    reading: &'r Reading<'r>,
    functions: IndexMap<&'r [u8], Vec<u8>>,
    /// The text before each function, and after the last.
    gaps: Vec<Vec<u8>>,
}

impl<'r> Layout<'r> {
    /// A function that the compiler made up has no place for new checks, and so counts as data.
    fn all(job: &Job<'_>, readings: &'r [Reading<'r>], spans: &[Span<'_>]) -> Vec<Self> {
        let defined: FxHashSet<&[u8]> = spans.iter().map(|span| &*span.name).collect();
        let has_place = |name: &[u8]| !has_blocks_within(job) || defined.contains(name);
        readings
            .iter()
            .map(|reading| Self::new(reading, has_place))
            .collect()
    }

    fn new(reading: &'r Reading<'r>, has_place: impl Fn(&[u8]) -> bool) -> Self {
        let mut layout = Self {
            reading,
            functions: IndexMap::new(),
            gaps: Vec::new(),
        };
        let mut position = 0;
        let functions = reading
            .units
            .iter()
            .filter(|it| has_place(&it.name))
            .unique_by(|it| &it.name);
        for function in functions.sorted_by_key(|it| it.extent.start) {
            layout.functions.insert(
                &function.name,
                squeezed(&reading.output[function.extent.clone()]),
            );
            layout.gaps.push(squeezed(
                &reading.output[position..function.extent.start.max(position)],
            ));
            position = position.max(function.extent.end);
        }
        layout.gaps.push(squeezed(&reading.output[position..]));
        layout
    }

    fn has_prefix(&self, prefix: &[u8]) -> bool {
        self.reading
            .prefixes
            .iter()
            .any(|listed| listed.as_bytes() == prefix)
    }

    /// The first gap from `start` on that has the longest literal of `check`, if no function has it.
    fn gap_of(&self, check: &CheckLine<'_>, start: usize) -> Option<usize> {
        let literal = squeezed(check.literals().max_by_key(|literal| literal.len())?);
        let finder = Finder::new(&literal);
        // Starting nearby finds most checks at once.
        let from = |start: usize, len: usize| (start..len).chain(0..start);
        let mut functions =
            from(start.saturating_sub(1), self.functions.len()).map(|index| &self.functions[index]);
        // Functions mention the globals of IR, so there only a call tells.
        let names_global = start == 0 && literal.starts_with(b"@") && !literal.contains(&b'(');
        if !names_global && functions.any(|text| finder.find(text).is_some()) {
            return None;
        }
        from(start, self.gaps.len()).find(|&gap| finder.find(&self.gaps[gap]).is_some())
    }
}

/// Whether generated blocks stand within the functions of the test, rather than between them.
fn has_blocks_within(job: &Job<'_>) -> bool {
    job.task.row.layout.is_within_functions() && !job.options.has(Opt::IncludeGeneratedFuncs)
}

/// How far the checks of one prefix have come.
#[derive(Default)]
struct Cursor {
    gap: usize,
    is_on_data: bool,
}

/// The hand-written checks on data: those between functions, and the numbers of those within one.
pub(super) fn find<'a>(
    job: &Job<'a>,
    readings: &[Reading<'_>],
    spans: &[Span<'_>],
) -> (Vec<DataCheck<'a>>, Vec<usize>) {
    let layouts = LazyCell::new(|| Layout::all(job, readings, spans));
    (
        between_functions(job, &layouts, spans),
        within_functions(job, &layouts, spans),
    )
}

fn between_functions<'a, 'r>(
    job: &Job<'a>,
    layouts: &impl Deref<Target = Vec<Layout<'r>>>,
    spans: &[Span<'_>],
) -> Vec<DataCheck<'a>> {
    let names = LazyCell::new(|| {
        Names(
            layouts
                .iter()
                .flat_map(|layout| layout.functions.keys())
                .copied()
                .collect(),
        )
    });
    let is_mark = |line: &Line<'_>| matches!(comment_text(line.text), Some(b"."));
    let is_in_group = |line: &Line<'_>| job.managed.owns(line.text) || is_mark(line);

    let mut data: Vec<DataCheck<'_>> = Vec::new();
    let mut cursors: FxHashMap<usize, Cursor> = FxHashMap::default();
    let starts = [0]
        .into_iter()
        .chain(spans.iter().map(|span| span.lines.end));
    let ends = spans
        .iter()
        .map(|span| span.lines.start)
        .chain([job.lines.len()]);
    for (start, end) in starts.zip(ends) {
        let mut is_below_label = false;
        for group in
            job.lines[start..end].chunk_by(|one, next| is_in_group(one) && is_in_group(next))
        {
            let checks = || {
                group
                    .iter()
                    .filter_map(|line| Some((line, job.managed.find(line.text)?.1)))
            };
            let is_block = || {
                let labels_global = |check: &CheckLine<'_>| {
                    check.directive == Directive::Label && check.pattern().contains_str(" = ")
                };
                checks().nth(2).is_some()
                    && !checks().any(|(_, check)| labels_global(&check))
                    && look_generated(checks().map(|(_, check)| check))
            };
            if is_mark(&group[0])
                || !job.rules.sweeps_old_checks && !has_blocks_within(job) && is_block()
            {
                continue;
            }
            for (&line, check) in checks() {
                let found = layouts
                    .iter()
                    .find_position(|layout| layout.has_prefix(check.prefix));
                let Some((run, layout)) = found else { continue };
                let cursor = cursors.entry(run).or_default();
                if let Some(name) = names.labelled_by(&check) {
                    let gap = layout
                        .functions
                        .get_index_of(name)
                        .map_or(cursor.gap, |index| index + 1);
                    (*cursor, is_below_label) = (
                        Cursor {
                            gap,
                            is_on_data: false,
                        },
                        true,
                    );
                    // The comment above a function is that function's.
                    data.pop_if(|above| {
                        above.line.number + 1 == line.number
                            && above.line.text.contains_str("Function Attrs")
                    });
                } else if check.directive == Directive::Not {
                    // One that needs a function's variable goes with that function's checks.
                    cursor.is_on_data |= !is_below_label && !check.pattern().contains_str("[[");
                } else if !check.directive.follows_on() {
                    let gap = layout.gap_of(&check, cursor.gap);
                    *cursor = Cursor {
                        gap: gap.unwrap_or(cursor.gap),
                        is_on_data: gap.is_some(),
                    };
                }
                let follows = layout.functions.as_slice()
                    [cursor.gap.saturating_sub(ANCHORS)..cursor.gap]
                    .keys()
                    .map(|&name| name.into());
                data.extend(cursor.is_on_data.then(|| DataCheck {
                    line,
                    follows: follows.collect(),
                }));
            }
        }
        cursors
            .values_mut()
            .for_each(|cursor| cursor.is_on_data = false);
    }
    data
}

/// The numbers of the checks on made-up functions that stand within another function, as at the end of MIR.
pub(super) fn on_made_up_functions(
    job: &Job<'_>,
    readings: &[Reading<'_>],
    spans: &[Span<'_>],
) -> Vec<usize> {
    let made_up = unit::emitted(readings).without(spans.iter().map(|span| &*span.name));
    if made_up.0.is_empty() || !has_blocks_within(job) {
        return Vec::new();
    }
    let is_check = |line: &Line<'_>| job.managed.owns(line.text);
    let is_label = |line: &Line<'_>| {
        job.managed
            .check(line.text)
            .is_some_and(|it| made_up.labelled_by(&it).is_some())
    };
    // Checks above the function's code are its own, whatever symbol their label names.
    let tails = spans.iter().filter_map(|span| {
        let is_code = |line: &Line<'_>| {
            line.text.iter().any(u8::is_ascii_alphanumeric) && comment_text(line.text).is_none()
        };
        job.lines[span.lines.clone()].rsplit(is_code).next()
    });
    let checks = tails.flat_map(|tail| {
        tail.iter()
            .skip_while(|line| !is_label(line))
            .filter(|line| is_check(line))
    });
    checks.map(|line| line.number).collect()
}

/// These stand where generated checks go, and so are replaced.
fn within_functions<'r>(
    job: &Job<'_>,
    layouts: &impl Deref<Target = Vec<Layout<'r>>>,
    spans: &[Span<'_>],
) -> Vec<usize> {
    let mut numbers = Vec::new();
    for span in spans {
        let checks = || {
            job.lines[span.lines.clone()]
                .iter()
                .filter_map(|it| Some((it, job.managed.check(it.text)?)))
        };
        let is_on_data = |check: &CheckLine<'_>| {
            let layout = layouts
                .iter()
                .find(|layout| layout.has_prefix(check.prefix))?;
            layout.gap_of(check, layout.functions.get_index_of(&*span.name)? + 1)
        };
        if !look_generated(checks().map(|(_, check)| check)) {
            numbers.extend(
                checks()
                    .filter(|(_, check)| is_on_data(check).is_some())
                    .map(|(line, _)| line.number),
            );
        }
    }
    numbers
}
