//! The header and the footer, which frame what the generators write.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::check_line::CheckLine;
use crate::function::Reading;
use crate::job::Job;
use crate::options::Opt;
use crate::plan::Part;
use crate::source::{self, Line};
use crate::text::Text;
use crate::{Generator, Plan, Strategy, asm, header};

impl Plan<'_> {
    /// The lines between the headers and the footer.
    pub(crate) fn body(&self, strategy: Strategy) -> Vec<Line<'_>> {
        let Part { generator, options, .. } = &self.parts[0];
        let marker = generator.marker(self.extension);
        let mut lines = self.lines[self.headers.len()..].to_vec();
        // Parity: the MIR script only removes a further header if it equals the new one.
        if matches!(generator, Generator::Mir | Generator::GiValueTracking) {
            let new = header::render(*generator, marker, options);
            lines.retain(|line| line.text != new.as_bytes());
        } else {
            lines.retain(|line| !header::is_written_with(line.text, marker));
        }

        let mut above = lines.clone();
        let footer = source::remove_footer(&mut above);
        let is_needed = |stub: CheckLine<'_>| {
            !above
                .iter()
                .filter_map(|line| CheckLine::parse(line.text))
                .any(|check| check.prefix == stub.prefix)
        };
        let mut stubs =
            footer.iter().filter_map(|line| CheckLine::parse(line.text)).filter(CheckLine::is_stub);
        // Parity: it also leaves a footer alone, so one that serves no purpose stays.
        let stays = *generator == Generator::Mir && (strategy == Strategy::Scripts || !stubs.any(is_needed));
        if stays { lines } else { above }
    }

    /// The whole test for `body`, with a footer for the `idle` prefixes.
    pub(crate) fn framed(&self, mut body: Vec<u8>, idle: &BTreeSet<String>) -> Vec<u8> {
        if !idle.is_empty() {
            let mut lines = source::lines(&body);
            source::remove_footer(&mut lines);
            let mut text = Text::from_iter(lines.iter().map(|line| line.text));
            source::write_footer(&mut text, self.parts[0].generator.marker(self.extension), idle);
            body = text.into_bytes();
        }
        source::in_style_of(self.text, [self.new_headers(), body].concat())
    }

    fn new_headers(&self) -> Vec<u8> {
        let mut out = Text::default();
        let marker = |part: &Part| part.generator.marker(self.extension);
        let render = |part: &Part| header::render(part.generator, marker(part), &part.options);
        if self.is_conversion() {
            out.line(render(&self.parts[0]));
        }
        for (index, old) in self.headers.iter().enumerate() {
            let part = self.parts.iter().find(|part| part.header == Some(index));
            part.into_iter().for_each(|part| out.line(render(part)));
            // Parity: a header with another comment marker stays, below the new one.
            if part.is_none_or(|part| !header::is_written_with(old.line.text, marker(part))) {
                out.line(old.line.text);
            }
        }
        out.into_bytes()
    }
}

/// The prefixes that the footer lists, as FileCheck rejects a prefix that has no check.
pub(crate) fn idle_prefixes(
    job: &Job<'_>,
    readings: &[Reading<'_>],
    used: &FxHashSet<String>,
    text: &[u8],
) -> Vec<String> {
    let present = std::cell::LazyCell::new(|| -> FxHashSet<&[u8]> {
        let mut lines = source::lines(text);
        source::remove_footer(&mut lines);
        lines.iter().filter_map(|line| job.managed.find(line.text)).map(|(_, check)| check.prefix).collect()
    });
    let is_idle = |reading: &Reading<'_>, prefix: &str| {
        let is_absent = || !present.contains(prefix.as_bytes());
        let script_lists = match job.generator {
            Generator::Mir | Generator::GiValueTracking | Generator::Mca => false,
            Generator::Llc => !asm::is_mir_run(reading.run),
            _ => true,
        };
        if script_lists {
            // Parity: a prefix that only hand-written checks use is listed too.
            !(job.part.function.is_some() || job.repairs()) || is_absent()
        } else {
            job.extends() && !reading.run.checker_has("allow-unused-prefixes") && is_absent()
        }
    };
    let mut idle = Vec::new();
    for reading in readings.iter().filter(|_| !job.final_options().has(Opt::NoFooter)) {
        idle.extend(
            reading.prefixes.iter().filter(|it| !used.contains(*it) && is_idle(reading, it)).cloned(),
        );
    }
    idle
}
