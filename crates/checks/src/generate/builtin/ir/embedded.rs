//! The IR at the top of the YAML that llc prints when it is stopped early.

use bstr::ByteSlice;
use recheck_base::scan::Scan;

use crate::syntax::test::Test;
use crate::{Run, ToolCall};

const OPENING: &str = "--- |";

/// Whether this call of llc may end before there is any machine code. Only its output can tell.
pub(crate) fn may_be_all(llc: &ToolCall) -> bool {
    !llc.must_fail && llc.has(&["stop-before", "stop-after"])
}

/// Whether the run did end there, so that its machine functions are empty.
pub(crate) fn is_all(test: &Test<'_>, run: &Run, output: &[u8]) -> bool {
    is_yaml(output)
        && !test.is_mir_file()
        && run.stages.iter().any(may_be_all)
        && !output.contains_str("\n  bb.")
}

pub(crate) fn is_yaml(output: &[u8]) -> bool {
    output.starts_with_str(OPENING)
}

/// The lines of IR in an output, as opt would print them.
pub(super) fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let indent = if is_yaml(output) { "  " } else { "" };
    output.lines().filter_map(move |line| line.after(indent))
}
