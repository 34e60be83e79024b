//! The releases of LLVM whose scripts are followed, as one table.

use std::fmt;

/// What the scripts of one release do differently. A field that is off means "as in LLVM 22".
#[derive(Debug)]
pub(crate) struct Conventions {
    /// `DEFINE` and `%if` hide no RUN line.
    pub(crate) expands_run_lines: bool,
    /// `{{` and `[[` are escaped in the whole output, before filters see it, and `}}` is not.
    pub(crate) escapes_output: bool,

    /// Of a `!DIFile`, the fields after the directory stay, and the directory may be empty.
    pub(crate) hides_only_directory: bool,
    /// `%.x` is the same value as the block `.x:`, and another than `%dotx`.
    pub(crate) keeps_leading_dots: bool,

    /// `amdgpu` is another name for `amdgcn`.
    pub(crate) knows_amdgpu_triples: bool,
    /// Apple's bare-metal RISC-V and Thumb have scanners of their own.
    pub(crate) knows_embedded_macho: bool,
    /// An AArch64 function may start with several `_`.
    pub(crate) finds_reserved_aarch64_names: bool,
    /// A WebAssembly label needs no comment.
    pub(crate) finds_bare_wasm_labels: bool,
    /// `--no_x86_scrub_sp` also keeps the offsets of spills.
    pub(crate) keeps_spill_offsets: bool,

    /// VPlan dumps are checked, and their numbered values become variables.
    pub(crate) knows_vplans: bool,
    /// An address in an analysis becomes a variable only after the word `group`.
    pub(crate) names_only_groups: bool,
    /// Other commands may stand before an analysis in its RUN line.
    pub(crate) preprocesses_analyses: bool,

    /// More flags that may stand before a MIR opcode.
    pub(crate) mir_flags: &'static [&'static str],
    /// MIR is filtered after its registers are named, and keeps its usual layout.
    pub(crate) filters_named_mir: bool,
    /// A filter spares MIR's block labels, and the line after a gap is not checked with `-NEXT`.
    pub(crate) marks_mir_gaps: bool,
    /// A MIR test loses any old header, rather than one that equals the new.
    pub(crate) drops_stale_mir_headers: bool,
    /// Value tracking also reports whether a value is never zero, and floating-point classes.
    pub(crate) tracks_more_facts: bool,

    /// An assembler's result keeps its trailing whitespace.
    pub(crate) keeps_trailing_whitespace: bool,
    /// The numbers that `llvm-mc -show-inst` prints become variables.
    pub(crate) names_inst_numbers: bool,
}

pub(crate) const LLVM_22: Conventions = Conventions {
    expands_run_lines: false,
    escapes_output: false,
    hides_only_directory: false,
    keeps_leading_dots: false,
    knows_amdgpu_triples: false,
    knows_embedded_macho: false,
    finds_reserved_aarch64_names: false,
    finds_bare_wasm_labels: false,
    keeps_spill_offsets: false,
    knows_vplans: false,
    names_only_groups: false,
    preprocesses_analyses: false,
    mir_flags: &[],
    filters_named_mir: false,
    marks_mir_gaps: false,
    drops_stale_mir_headers: false,
    tracks_more_facts: false,
    keeps_trailing_whitespace: false,
    names_inst_numbers: false,
};

const LLVM_23: Conventions = Conventions {
    hides_only_directory: true,
    knows_amdgpu_triples: true,
    knows_embedded_macho: true,
    knows_vplans: true,
    names_only_groups: true,
    mir_flags: &["lr-split"],
    filters_named_mir: true,
    keeps_trailing_whitespace: true,
    names_inst_numbers: true,
    ..LLVM_22
};

const LLVM_24: Conventions = Conventions {
    expands_run_lines: true,
    escapes_output: true,
    keeps_leading_dots: true,
    finds_reserved_aarch64_names: true,
    finds_bare_wasm_labels: true,
    keeps_spill_offsets: true,
    preprocesses_analyses: true,
    mir_flags: &["lr-split", "nonnull"],
    marks_mir_gaps: true,
    drops_stale_mir_headers: true,
    tracks_more_facts: true,
    ..LLVM_23
};

/// By major version, oldest first.
const RELEASES: &[(u32, Conventions)] = &[(22, LLVM_22), (23, LLVM_23), (24, LLVM_24)];

/// A release of LLVM, whose scripts' bytes are to be written. The default is the oldest, 22.
///
/// ```
/// use recheck_checks::Release;
///
/// assert_eq!(Release::serving(23).to_string(), "23");
/// assert_eq!(Release::serving(17), Release::default());
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Release {
    row: usize,
}

impl Release {
    /// The followed release that is nearest to the one with this major version.
    pub fn serving(major: u32) -> Self {
        let row = RELEASES.iter().rposition(|row| row.0 <= major);
        Self {
            row: row.unwrap_or(0),
        }
    }

    /// Its major version.
    pub fn major(self) -> u32 {
        RELEASES[self.row].0
    }

    pub(crate) fn conventions(self) -> &'static Conventions {
        &RELEASES[self.row].1
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.major().fmt(f)
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {self}")
    }
}
