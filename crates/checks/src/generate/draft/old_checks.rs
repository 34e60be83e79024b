//! Decides, before blocks are placed, which of the user's lines must stay and which checks must go.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::generate::generator::{Found, Job, Property, Reading, emitted};
use crate::generate::shared::place;
use crate::settings::options::Opt;
use crate::settings::rules::Rules;
use crate::syntax::check_line::{Directive, comment_text, is_any_separator};
use crate::syntax::layout::Placement;
use crate::syntax::outline::{self, Span};
use crate::syntax::source::Line;

/// Freezes and removes lines of `job`. The guards later put back the checks that must not go.
pub(crate) fn prepare<'a>(job: &mut Job<'a>, readings: &[Reading<'a>]) {
    let layout = job.task.row.placement;
    if layout.is_at_end() {
        return;
    }
    if !job.regions.is_empty() || job.options.has(Opt::Disable) {
        let disabled = job
            .lines
            .iter()
            .filter(|line| job.options_at(line).has(Opt::Disable));
        job.frozen = disabled.map(|line| line.number).collect();
    }
    if !layout.has_labels() {
        return;
    }

    if layout.is_within_functions() && !job.test.is_mir_file() {
        freeze_strings(job);
    }
    let spans = outline::functions(&job.lines);
    let kept = functions_to_keep(job, readings, &spans);
    job.frozen.extend(
        kept.iter()
            .flat_map(|span| &job.lines[span.lines.clone()])
            .map(|line| line.number),
    );

    if job.rules.sweeps_old_checks {
        job.lines = without_checks(job);
    }
}

/// A string of IR may run over several lines, and then their whitespace is part of the program.
fn freeze_strings(job: &mut Job<'_>) {
    let untrimmed = std::cell::LazyCell::new(|| job.text.lines().collect_vec());
    let mut is_open = false;
    for line in &mut job.lines {
        let was_open = is_open;
        if was_open || comment_text(line.text).is_none() {
            for at in memchr::memchr2_iter(b'"', b';', line.text) {
                if line.text[at] == b';' && !is_open {
                    break;
                }
                is_open ^= line.text[at] == b'"';
            }
        }
        job.frozen.extend(was_open.then_some(line.number));
        if let Some(whole) = is_open
            .then(|| untrimmed.get(line.number - 1))
            .flatten()
            .filter(|whole| whole.trim_end() == line.text)
        {
            line.text = whole;
        }
    }
}

/// Functions that `--function` leaves out, and those whose checks were written to get round the scripts.
fn functions_to_keep<'s, 'a>(
    job: &Job<'a>,
    readings: &[Reading<'a>],
    spans: &'s [Span<'a>],
) -> Vec<&'s Span<'a>> {
    if job.options.has(Opt::IncludeGeneratedFuncs) {
        return Vec::new();
    }
    let checks = |span: &Span<'_>| {
        job.lines[span.lines.clone()]
            .iter()
            .filter_map(|line| job.managed.check(line.text))
    };
    let (selected, mut kept): (Vec<_>, Vec<_>) = spans
        .iter()
        .partition(|span| job.selects(&job.lines[span.lines.start], &span.name));
    if job.task.row.placement != Placement::InMachineFunctions {
        kept.retain(|span| checks(span).next().is_some());
    }

    // A symbol such as `__unnamed_1` does not tell which function it is, but its old label does.
    let printed = emitted(readings);
    let has_other_symbol = |span: &&&Span<'_>| {
        let is_printed = |label: &[u8]| {
            readings
                .iter()
                .any(|reading| reading.output.contains_str(label))
        };
        let mut labels = checks(span)
            .filter(|check| check.directive == Directive::Label)
            .map(|check| check.pattern());
        job.task.row.has(Property::LabelsSymbols)
            && !printed.0.contains(&*span.name)
            && labels.any(|label| {
                !label.contains_str([&span.name[..], b":"].concat()) && is_printed(label)
            })
    };
    kept.extend(selected.iter().filter(has_other_symbol));

    let (test, may_keep) = (
        job.test,
        job.rules.keeps_hand_written && !job.test.is_conversion(),
    );
    let blocks = test.checks.blocks.iter().filter(|block| {
        may_keep && job.managed.contains(block.prefix) && !test.checks.is_generated(block)
    });
    let names: FxHashSet<&[u8]> = blocks
        .filter_map(|block| Some(&*test.functions[block.place.function?].name))
        .collect();
    let hand_written = selected
        .into_iter()
        .filter(|span| names.contains(&*span.name))
        .collect_vec();
    if !hand_written.is_empty() {
        let placed = seen_by_scripts(job);
        let mut is_found = FxHashMap::default();
        for function in readings.iter().flat_map(|reading| &reading.units) {
            *is_found.entry(&function.name[..]).or_insert(false) |=
                function.found == Found::ByScripts;
        }
        let is_skipped = |span: &&Span<'_>| {
            !placed.contains(&*span.name) || is_found.get(&*span.name) == Some(&false)
        };
        kept.extend(hand_written.into_iter().filter(is_skipped));
    }
    kept
}

/// The functions in which the scripts would find a place for checks.
fn seen_by_scripts(job: &Job<'_>) -> FxHashSet<Vec<u8>> {
    let job = Job {
        rules: Rules {
            finds_every_function: false,
            ..job.rules
        },
        ..job.clone()
    };
    let walked = match job.task.row.placement {
        Placement::InMachineFunctions => place::mir::place(&job, |_, _| {}),
        _ => place::ir::place(&job, place::ir::Style::Verbatim, |_, _, _| {}),
    };
    walked.placed.into_iter().collect()
}

/// The lines without the old checks, wherever those stand.
fn without_checks<'a>(job: &Job<'a>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut was_check = false;
    for line in &job.lines {
        let check = job.managed.find(line.text).filter(|_| !job.is_frozen(line));
        match check {
            Some((b"", _)) => {}
            Some((before, _)) => lines.push(Line {
                text: before,
                ..*line
            }),
            None if was_check && is_any_separator(line.text) => {}
            None => lines.push(*line),
        }
        was_check = check.is_some();
    }
    lines
}
