//! The header and the footer, which frame what the generators write.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::generate::generator::{Job, Property, Reading, Task};
use crate::settings::options::Opt;
use crate::settings::rules::Rules;
use crate::syntax::check_line::Prefixes;
use crate::syntax::header::{self, Header};
use crate::syntax::layout::Placement;
use crate::syntax::source::{self, Line};
use crate::syntax::test::Test;
use crate::syntax::text::Text;

/// The lines between the headers and the footer.
pub(super) fn body<'a>(test: &Test<'a>, task: &Task, rules: &Rules) -> Vec<Line<'a>> {
    let mut lines = test.below_headers().to_vec();
    if task.row.placement != Placement::InMachineFunctions {
        lines.retain(|line| !header::is_written_with(line.text, &task.marker));
    } else if rules.release.drops_stale_mir_headers {
        lines.retain(|&line| Header::parse(line).is_none());
    } else {
        // Parity: in a MIR test, a further header goes only if it equals the new one.
        lines.retain(|line| line.text != task.new_header);
    }

    let footer = source::footer(&lines);
    let is_needed = |prefix| {
        let prefix = Prefixes(FxHashSet::from_iter([prefix]));
        let mut others = lines[..footer.start].iter().chain(&lines[footer.end..]);
        !others.any(|line| prefix.owns(line.text))
    };
    let mut stubs = lines[footer.clone()].iter().filter_map(Line::stub_prefix);
    let mut is_rewritten = || rules.lists_every_idle_prefix && stubs.any(is_needed);
    // Parity: the footer of a MIR test stays, even if all its prefixes have checks by now.
    if !task.row.has(Property::KeepsFooter) || is_rewritten() {
        lines.drain(footer);
    }
    lines
}

/// The whole test for `body`, with the headers of `tasks` and a footer for the `idle` prefixes.
pub(super) fn around(
    mut body: Vec<u8>,
    test: &Test<'_>,
    tasks: &[&Task],
    idle: &BTreeSet<String>,
) -> Vec<u8> {
    if !idle.is_empty() {
        let footer = source::footer(&source::lines(&body));
        let lines = source::untrimmed(&body).enumerate();
        let mut text: Text = lines
            .filter(|(at, _)| !footer.contains(at))
            .map(|numbered| numbered.1)
            .collect();
        source::write_footer(&mut text, &tasks[0].marker, idle);
        body = text.into_bytes();
    }
    body.splice(..0, headers(test, tasks));
    source::in_style_of(test.text, body)
}

/// The headers, and whatever stands above them.
fn headers(test: &Test<'_>, tasks: &[&Task]) -> Vec<u8> {
    let mut out = Text::from_iter(source::untrimmed(test.text).take(test.above_headers()));
    for (index, old) in test.headers.iter().enumerate() {
        let Some(task) = tasks.iter().find(|task| task.header == Some(index)) else {
            out.line(old.line.text);
            continue;
        };
        out.line(&task.new_header);
        let is_dropped = task.row.placement == Placement::InMachineFunctions
            && task.release.conventions().drops_stale_mir_headers;
        // Parity: a header with another comment marker stays, below the new one.
        if !(task.new_header.starts_with(&[old.lead, b"NOTE"].concat()) || is_dropped) {
            out.line(old.line.text);
        }
    }
    for task in tasks.iter().filter(|task| task.header.is_none()) {
        out.line(&task.new_header);
    }
    out.into_bytes()
}

/// The prefixes that the footer lists, as FileCheck rejects a prefix that has no check.
pub(super) fn idle_prefixes(
    job: &Job<'_>,
    readings: &[Reading<'_>],
    used: &FxHashSet<String>,
    text: &[u8],
) -> Vec<String> {
    if job.final_options().has(Opt::NoFooter) {
        return Vec::new();
    }
    let present = LazyCell::new(|| -> FxHashSet<&[u8]> {
        let lines = source::lines_without_footer(text);
        lines
            .iter()
            .filter_map(|line| Some(job.managed.find(line.text)?.1.prefix))
            .collect()
    });
    let is_idle = |reading: &Reading<'_>, prefix: &str| {
        let is_absent = || !present.contains(prefix.as_bytes());
        if job.task.generator.lists_idle_prefixes(reading.run) {
            // Parity: a prefix that only hand-written checks use is listed too.
            let lists_all = job.task.functions.is_empty() && !job.rules.lists_only_absent_prefixes;
            lists_all || is_absent()
        } else {
            job.rules.lists_every_idle_prefix
                && !reading.run.checker_has("allow-unused-prefixes")
                && is_absent()
        }
    };
    let mut idle = Vec::new();
    for reading in readings {
        let unused = reading
            .prefixes
            .iter()
            .filter(|prefix| !used.contains(*prefix));
        idle.extend(unused.filter(|prefix| is_idle(reading, prefix)).cloned());
    }
    idle
}
