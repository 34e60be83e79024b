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
    let mut written = Written::default();
    for line in &job.lines {
        let is_ours =
            || line.text.trim_ascii_start().after(marker).is_some() && job.managed.owns(line.text);
        if job.is_frozen(line) || !(is_separator(line.text, marker) || is_ours()) {
            written.text.line(line.text);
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
