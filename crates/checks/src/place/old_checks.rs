//! Decides, before blocks are placed, which of the user's lines must stay and which checks must go.

use std::cell::LazyCell;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check_line::{CheckLine, Directive, comment_text, is_separator, look_generated};
use crate::function::{Found, Reading};
use crate::job::Job;
use crate::options::{Globals, Opt};
use crate::outline::{self, Names, Span};
use crate::scan::{pattern, push_squeezed, squeezed};
use crate::source::Line;
use crate::{Error, Generator, Strategy};

/// Freezes and removes lines of `job`. Returns the numbers of the lines that check data.
pub(crate) fn prepare<'a>(job: &mut Job<'a>, readings: &[Reading<'a>]) -> Result<Vec<usize>, Error> {
    // The assembler generators check lines rather than functions, and know no regions.
    if job.generator == Generator::Mca {
        return Ok(Vec::new());
    }
    if !job.regions.is_empty() || job.options.has(Opt::Disable) {
        let disabled = job.lines.iter().filter(|line| job.options_at(line).has(Opt::Disable));
        job.frozen = disabled.map(|line| line.number).collect();
    }
    if job.generator == Generator::Mc {
        return Ok(Vec::new());
    }

    let spans = outline::functions(&job.lines);
    let kept = functions_to_keep(job, readings, &spans)?;
    job.frozen.extend(kept.iter().flat_map(|span| &job.lines[span.lines.clone()]).map(|line| line.number));

    let data = data_checks(job, readings, &spans);
    if job.strategy == Strategy::Swept {
        job.lines = sweep(job, &spans, &data);
    }
    if job.extends() {
        let is_replaced = |line: &Line<'_>| {
            (job.options.globals() == Globals::All || job.options.globals() == Globals::Smart && job.is_all_adopted()) && pattern!(r":\s*(?:@|!|\[\[|attributes )").is_match(line.text)
        };
        let kept: Vec<_> =
            data.iter().filter(|(line, _)| !is_replaced(line)).map(|(line, _)| line.number).collect();
        job.frozen.extend(kept);
    }
    Ok(data.iter().map(|(line, _)| line.number).collect())
}

/// Functions that `--function` leaves out, and those whose checks were written to get round the scripts.
fn functions_to_keep<'s, 'a>(
    job: &Job<'a>,
    readings: &[Reading<'a>],
    spans: &'s [Span<'a>],
) -> Result<Vec<&'s Span<'a>>, Error> {
    if job.options.has(Opt::IncludeGeneratedFuncs) {
        return Ok(Vec::new());
    }
    let checks = |span: &Span<'_>| {
        job.lines[span.lines.clone()].iter().filter_map(|line| job.managed.check(line.text))
    };
    let (selected, mut kept): (Vec<_>, Vec<_>) =
        spans.iter().partition(|span| job.selects(&job.lines[span.lines.start], &span.name));
    if !matches!(job.generator, Generator::Mir | Generator::GiValueTracking) {
        kept.retain(|span| checks(span).next().is_some());
    }

    let may_keep = job.extends() && !job.plan.is_conversion();
    let hand_written =
        selected.into_iter().filter(|span| may_keep && !look_generated(checks(span))).collect_vec();
    if !hand_written.is_empty() {
        let as_scripts = Job { strategy: Strategy::Scripts, ..job.clone() };
        let placed: FxHashSet<Vec<u8>> =
            (job.generator.row().write)(&as_scripts, &[])?.placed.into_iter().collect();
        let mut is_found = FxHashMap::default();
        for function in readings.iter().flat_map(|reading| &reading.functions) {
            *is_found.entry(&function.name[..]).or_insert(false) |= function.found == Found::ByScripts;
        }
        let is_skipped =
            |span: &&Span<'_>| !placed.contains(&*span.name) || is_found.get(&*span.name) == Some(&false);
        kept.extend(hand_written.into_iter().filter(is_skipped));
    }
    Ok(kept)
}

/// The hand-written checks between functions that match something outside every function of the output.
/// With each comes the function whose label check it follows, if that stands in the same gap.
fn data_checks<'a>(
    job: &Job<'a>,
    readings: &[Reading<'_>],
    spans: &[Span<'_>],
) -> Vec<(Line<'a>, Option<Vec<u8>>)> {
    let texts = LazyCell::new(|| split_outputs(readings));
    let names = LazyCell::new(|| {
        Names(readings.iter().flat_map(|it| &it.functions).map(|it| &it.name[..]).collect())
    });
    let matches_only_data = |check: &CheckLine<'_>| {
        let literal = squeezed(check.literals().max_by_key(|literal| literal.len()).unwrap_or_default());
        let [in_functions, elsewhere] = &*texts;
        elsewhere.contains_str(&literal) && !in_functions.contains_str(&literal)
    };

    let mut data = Vec::new();
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.lines.end));
    for (start, end) in starts.zip(spans.iter().map(|span| span.lines.start).chain([job.lines.len()])) {
        let mut label = None;
        let mut is_data = false;
        let is_in_group =
            |line: &Line<'_>| job.managed.owns(line.text) || matches!(comment_text(line.text), Some(b"."));
        for group in job.lines[start..end].chunk_by(|one, next| is_in_group(one) && is_in_group(next)) {
            let checks = || group.iter().filter_map(|line| Some((line, job.managed.find(line.text)?.1)));
            let is_globals = matches!(comment_text(group[0].text), Some(b"."));
            let is_block = checks().nth(2).is_some() && look_generated(checks().map(|(_, check)| check));
            for (line, check) in
                checks().filter(|_| !is_globals && !(is_block && job.strategy < Strategy::Swept))
            {
                if let Some(name) = names.labelled_by(&check) {
                    (label, is_data) = (Some(name), false);
                    // The comment above a function is that function's.
                    data.pop_if(|(above, _): &mut (Line<'_>, _)| {
                        above.number + 1 == line.number && above.text.contains_str("Function Attrs")
                    });
                } else if check.directive == Directive::Not {
                    is_data |= label.is_none();
                } else if !check.directive.follows_on() {
                    is_data = matches_only_data(&check);
                }
                data.extend(is_data.then(|| (*line, label.map(Vec::from))));
            }
        }
    }
    data
}

/// All that the runs printed within functions, and all the rest, with blanks squeezed.
fn split_outputs(readings: &[Reading<'_>]) -> [Vec<u8>; 2] {
    let [mut inside, mut outside] = [Vec::new(), Vec::new()];
    for reading in readings {
        let mut position = 0;
        for extent in
            reading.functions.iter().map(|function| &function.extent).sorted_by_key(|extent| extent.start)
        {
            push_squeezed(&mut outside, &reading.output[position..extent.start.max(position)]);
            push_squeezed(&mut inside, &reading.output[extent.clone()]);
            position = position.max(extent.end);
        }
        push_squeezed(&mut outside, &reading.output[position..]);
    }
    [inside, outside]
}

/// The lines without any old check but those on data, which move below the function that they follow.
fn sweep<'a>(job: &Job<'a>, spans: &[Span<'_>], data: &[(Line<'a>, Option<Vec<u8>>)]) -> Vec<Line<'a>> {
    let ends: FxHashMap<&[u8], usize> =
        spans.iter().map(|span| (&*span.name, job.lines[span.lines.end - 1].number)).collect();
    let destination = |line: &Line<'_>, label: &Option<Vec<u8>>| {
        label.as_deref().and_then(|name| ends.get(name)).map_or(line.number, |&end| end.max(line.number))
    };
    let mut moved = data.iter().map(|(line, label)| (destination(line, label), *line)).into_group_map();
    let is_data: FxHashSet<usize> = data.iter().map(|(line, _)| line.number).collect();

    let mut lines = Vec::new();
    let mut was_check = false;
    for line in &job.lines {
        let check = job.managed.find(line.text).filter(|_| !job.is_frozen(line));
        match check {
            Some((before, _)) if before.is_empty() || is_data.contains(&line.number) => {}
            Some((before, _)) => lines.push(Line { text: before, ..*line }),
            None if was_check && [";", "//"].iter().any(|marker| is_separator(line.text, marker)) => {}
            None => lines.push(*line),
        }
        was_check = check.is_some();
        lines.extend(moved.remove(&line.number).unwrap_or_default());
    }
    lines
}
