//! What one run printed, cut into the units that get a block of checks each.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use recheck_base::Bytes;

use crate::Run;
use crate::syntax::label::Names;

/// Whether LLVM's update scripts would find a function too. They miss `define void @"a b"()`, for example.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Found {
    #[default]
    ByScripts,
    OnlyByUs,
}

impl Found {
    pub(crate) fn by_scripts_if(condition: bool) -> Self {
        if condition {
            Self::ByScripts
        } else {
            Self::OnlyByUs
        }
    }
}

/// What is checked of a function besides its body.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Heading {
    #[default]
    None,
    /// The text of the label.
    Label {
        text: Vec<u8>,
        /// Parity: whether the scripts would count a line break at the body's end. Bodies that differ
        /// only in that get separate blocks.
        has_final_newline: bool,
    },
    /// The text of the label, and the lines under `fixedStack:` if there is such a key.
    Mir {
        label: Vec<u8>,
        fixed_stack: Option<Vec<u8>>,
        /// The indices of the body lines that follow a filtered-out line, and so cannot use `-NEXT`.
        gaps: Vec<usize>,
    },
    Ir(IrHeading),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct IrHeading {
    pub(crate) attributes: Vec<u8>,
    /// What stands between `define` and the `@`.
    pub(crate) head: Vec<u8>,
    /// The name as printed, in quotes if need be.
    pub(crate) name: Vec<u8>,
    pub(crate) signature: Vec<u8>,
}

/// What gets one block of checks: a function, a line of an assembler test, or a part of a report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    /// The name as the test has it, without quotes or escapes.
    pub(crate) name: Vec<u8>,
    pub(crate) heading: Heading,
    /// The filtered and scrubbed lines, each ended by LF.
    pub(crate) body: Vec<u8>,
    /// The body to check instead when RUN lines share a prefix despite a small difference, if there is one.
    /// On x86 it has `ret{{[l|q]}}`, which matches both `retl` and `retq`.
    pub(crate) loose_body: Option<Vec<u8>>,
    /// The offset in the output at which a function in assembly starts.
    pub(crate) start: usize,
    /// The bytes of the output that the block of a function is made from.
    pub(crate) body_range: Range<usize>,
    pub(crate) found: Found,
}

impl Unit {
    /// Whether the two get the same checks.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.body == other.body && self.heading == other.heading
    }

    pub(crate) fn loose_body(&self) -> &[u8] {
        self.loose_body.as_deref().unwrap_or(&self.body)
    }

    /// Parity: of a function named `stress…`, only the last line is checked.
    pub(crate) fn shorten_if_stress(mut self) -> Self {
        if self.name.starts_with(b"stress") {
            let last_line = self
                .body
                .lines_with_terminator()
                .next_back()
                .unwrap_or_default()
                .to_vec();
            let whole = std::mem::replace(&mut self.body, last_line);
            self.loose_body.get_or_insert(whole);
        }
        self
    }
}

/// The parsed output of one RUN line: its text, and the [`Unit`]s (usually functions) found in it.
#[derive(Clone)]
pub(crate) struct Reading<'a> {
    /// Its index among all the runs of the test.
    pub(crate) index: usize,
    pub(crate) run: &'a Run,
    pub(crate) prefixes: &'a [String],
    pub(crate) output: Bytes,
    pub(crate) units: Vec<Arc<Unit>>,
}

/// The units that any run prints.
pub(crate) fn emitted<'a>(readings: &'a [Reading<'_>]) -> Names<'a> {
    Names(
        readings
            .iter()
            .flat_map(|reading| &reading.units)
            .map(|unit| &unit.name[..])
            .collect(),
    )
}
