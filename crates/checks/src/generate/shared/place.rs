//! Where blocks go in a test, and which of its old lines make way.

pub(crate) mod anchors;
pub(crate) mod ir;
pub(crate) mod mir;

use recheck_base::scan::Scan;

use super::merge::{Chosen, Merged};
use crate::generate::generator::{Job, Written};
use crate::syntax::check_line::{CheckLine, is_separator};
use crate::syntax::text::Text;

/// For `--include-generated-funcs`: copies the test without its checks, which all go at the end.
pub(crate) fn copy_without_checks(job: &Job<'_>, marker: &str) -> Written {
    let (mut written, mut was_dropped) = (Written::default(), false);
    let is_ir = !job.task.has_other_language;
    for (line, verbatim) in job.verbatim_lines() {
        let is_check =
            line.text.trim_ascii_start().after(marker).is_some() && job.managed.owns(line.text);
        let is_ours = is_check || is_separator(line.text, marker) && (is_ir || was_dropped);
        was_dropped = is_ours && !job.is_frozen(line);
        if !was_dropped {
            written.text.line(if is_ir { line.text } else { verbatim });
        }
    }
    written
}

/// For `--include-generated-funcs`: appends every block of every function.
pub(crate) fn append_all<'m>(
    merged: &'m Merged<'_>,
    leader: &str,
    written: &mut Written,
    mut write: impl FnMut(&Chosen<'m>, &mut Text),
) {
    for block in merged.all_blocks() {
        // Parity: a function on which the runs disagree gets no block, but still the separator line
        // before one.
        if !written.used.is_empty() {
            written.text.line(leader);
        }
        if let Some(block) = block {
            write(&block, &mut written.text);
            written.add_block(&block.unit.name, block.prefix());
            written.placed.push(block.unit.name.clone());
        }
    }
}

/// Whether a separator that is about to be dropped ends a block of the test's other generator.
fn ends_foreign_block(job: &Job<'_>, index: usize) -> bool {
    let is_foreign = |line: &[u8]| CheckLine::parse(line).is_some() && !job.managed.owns(line);
    job.test.headers.len() > 1
        && index
            .checked_sub(1)
            .is_some_and(|previous| is_foreign(job.lines[previous].text))
}
