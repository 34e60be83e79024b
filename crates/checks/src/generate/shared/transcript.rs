//! Output that is checked line by line, with no knowledge of its language.

use bstr::ByteSlice;
use recheck_base::scan::to_string;

use super::merge::Merged;
use crate::generate::generator::{Job, Reading, Unit, Written};
use crate::settings::options::Opt;
use crate::syntax::check_line::is_separator;
use crate::syntax::text::{BlockWriter, Text};
use crate::{Error, Loss, NoBlock, Unchecked};

/// The name of the unit that is a whole output.
const WHOLE: &[u8] = b"the output";

/// Stands in a body for lines that get no check. It is never a pattern, as FileCheck cannot match a line of blanks.
const GAP: &[u8] = b" ";

/// The body of a unit, as it is read.
#[derive(Default)]
pub(crate) struct Transcript(Text);

impl Transcript {
    pub(crate) fn push(&mut self, pattern: &[u8]) {
        if pattern.is_empty() || !pattern.trim_ascii().is_empty() {
            self.0.line(pattern);
        } else {
            self.skip();
        }
    }

    /// Notes that a line of the output gets no check.
    pub(crate) fn skip(&mut self) {
        if self.0.last_line() != Some(GAP) {
            self.0.line(GAP);
        }
    }

    pub(crate) fn into_body(mut self) -> Vec<u8> {
        self.0.pop_while(|line| line.trim_ascii().is_empty());
        self.0.into_bytes()
    }

    /// The one unit of `output`, unless that is blank.
    pub(crate) fn into_whole(self, output: &[u8]) -> Vec<Unit> {
        let unit = Unit {
            name: WHOLE.into(),
            body: self.into_body(),
            ..Unit::default()
        };
        Vec::from_iter((!output.trim_ascii().is_empty()).then_some(unit))
    }
}

/// Writes a check for each line of a body that can have one. `plain` is the directive after a gap, and
/// for the first line unless that `follows_on`.
pub(crate) fn check<'l>(
    lines: impl Iterator<Item = &'l [u8]>,
    mut follows_on: bool,
    [plain, next]: [&str; 2],
    block: &mut BlockWriter<'_>,
) {
    for line in lines {
        match line {
            GAP => follows_on = false,
            b"" if follows_on => block.check(BlockWriter::EMPTY, b""),
            b"" => {}
            _ => {
                block.check(if follows_on { next } else { plain }, line);
                follows_on = true;
            }
        }
    }
}

/// Whether the line holds only a check that the job replaces, whatever its comment marker.
pub(crate) fn is_old_check(job: &Job<'_>, line: &[u8]) -> bool {
    job.managed.find(line).is_some_and(|(before, _)| {
        before.is_empty() || before.trim_ascii() == job.task.marker.as_bytes()
    })
}

/// Writes the test, and after it the checks on each whole output.
pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let (mut written, marker) = (Written::default(), &*job.task.marker);
    for (line, verbatim) in job.verbatim_lines() {
        let is_kept = job.is_frozen(line) || job.options_at(line).has(Opt::Disable);
        // Parity: llubi's script also drops each bare `;`.
        let is_bare = !job.task.is_declared && is_separator(line.text, marker);
        if is_kept || !(is_bare || is_old_check(job, line.text)) {
            written.text.line(if job.task.is_declared {
                verbatim
            } else {
                line.text
            });
        }
    }

    let merged = Merged::new(job, job.task.row.merging, readings);
    for chosen in merged
        .blocks(WHOLE)
        .iter()
        .filter(|chosen| !chosen.body.is_empty())
    {
        let mut block = BlockWriter {
            out: &mut written.text,
            leader: marker,
            prefix: chosen.prefix(),
        };
        check(chosen.body.lines(), false, [": ", "-NEXT: "], &mut block);
        written.mark_used(chosen.prefix());
    }

    let is_unchecked = |reading: &&Reading<'_>| {
        reading.units.iter().any(|unit| !unit.body.is_empty())
            && !reading
                .prefixes
                .iter()
                .any(|prefix| written.used.contains(prefix))
    };
    let mut unchecked = readings
        .iter()
        .filter(is_unchecked)
        .map(|reading| reading.run.line);
    match unchecked.next() {
        Some(line) => Err(Error::Loss(Loss::Function(Unchecked {
            function: to_string(WHOLE),
            line,
            reason: NoBlock::Disagreement(unchecked.collect()),
        }))),
        None => Ok(written),
    }
}
