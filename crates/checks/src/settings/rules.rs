//! Each way in which a draft may depart from what LLVM's scripts write, and the drafts made of them.

use super::release::{Conventions, LLVM_22};

/// One of the drafts that can be made of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// As the scripts write it.
    Scripts,
    /// Checks the functions and RUN lines that the scripts skip too, and avoids what is sure to fail.
    Extended,
    /// Extends the scripts, and avoids even what only sometimes fails.
    Repaired,
    /// Repairs the scripts' text, and removes each function's old checks wherever they stand.
    Swept,
}

impl Strategy {
    pub(crate) fn rules(self) -> Rules {
        match self {
            Self::Scripts => Rules::SCRIPTS,
            Self::Extended => Rules::EXTENDED,
            Self::Repaired => Rules::REPAIRED,
            Self::Swept => Rules::SWEPT,
        }
    }

    /// The strategy that regenerates a text which this one wrote.
    #[must_use]
    pub fn follow_up(self) -> Self {
        if self == Self::Swept {
            Self::Repaired
        } else {
            self
        }
    }
}

/// Which of the RUN lines that the scripts skip get generated checks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Adoption {
    Nothing,
    /// The RUN lines with a prefix of their own, unless it has hand-written checks.
    WithOwnPrefix,
    /// The RUN lines whose own prefixes, if any, have no hand-written checks.
    WithoutHandWritten,
    Everything,
}

/// What is in force for one draft. A field that is off means "as the scripts do".
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// What the scripts do, in the test's release of LLVM.
    pub(crate) release: &'static Conventions,

    pub(crate) adoption: Adoption,
    /// `{{` and `[[` in the output are escaped.
    pub(crate) escapes_patterns: bool,
    /// Functions with unusual names, labels or layout are found, in the test and in the output.
    pub(crate) finds_every_function: bool,
    /// Clang's blocks are ordered as their functions are emitted.
    pub(crate) follows_emission_order: bool,
    /// Checks and comments that nothing generated replaces stay.
    pub(crate) keeps_hand_written: bool,
    /// The footer lists the idle prefixes of every kind of run.
    pub(crate) lists_every_idle_prefix: bool,
    /// No run gets two blocks for one function.
    pub(crate) avoids_double_blocks: bool,
    /// No two live values share a variable, and `--enable-var-scope` clears none that is needed.
    pub(crate) mends_variables: bool,
    /// Filtered MIR has no `-NEXT` after a gap, and no variable without a definition.
    pub(crate) mends_filtered_mir: bool,
    /// Checksums in Clang's debug info are not checked, as every new check changes that of the test.
    pub(crate) hides_own_checksum: bool,

    /// Blank lines of the output are checked only where FileCheck can match them.
    pub(crate) mends_blank_lines: bool,
    /// A label that also matches an earlier line is tied to the start of its line.
    pub(crate) anchors_labels: bool,
    /// Checks in MIR are indented so that the YAML around them still parses.
    pub(crate) follows_yaml_indentation: bool,
    /// TBAA variables are named from the output that is checked, rather than from Clang's own.
    pub(crate) names_tbaa_from_checked_output: bool,
    /// A target's row is passed over if it is known to miss functions.
    pub(crate) distrusts_partial_scanners: bool,
    /// Global checks follow the output's order, and each run gets each of them once.
    pub(crate) mends_globals: bool,
    /// The prefixes of an assembler line or a report are searched for, rather than taken greedily.
    pub(crate) searches_for_cover: bool,
    /// A run that prints something, but no function, keeps its checks.
    pub(crate) leaves_other_output: bool,
    /// The footer omits a prefix that has hand-written checks.
    pub(crate) lists_only_absent_prefixes: bool,
    /// An assembler line gets a check for each of its diagnostics, rather than for the first.
    pub(crate) checks_every_diagnostic: bool,
    /// A function that is regenerated alone defines every variable that it uses.
    pub(crate) isolates_named_functions: bool,
    /// `-p` also holds under `--include-generated-funcs`.
    pub(crate) preserves_names_everywhere: bool,

    /// Old checks go wherever they stand, also above a function or behind code.
    pub(crate) sweeps_old_checks: bool,
}

impl Rules {
    pub(crate) const SCRIPTS: Self = Self {
        release: &LLVM_22,
        adoption: Adoption::Nothing,
        escapes_patterns: false,
        finds_every_function: false,
        follows_emission_order: false,
        keeps_hand_written: false,
        lists_every_idle_prefix: false,
        avoids_double_blocks: false,
        mends_variables: false,
        mends_filtered_mir: false,
        hides_own_checksum: false,
        mends_blank_lines: false,
        anchors_labels: false,
        follows_yaml_indentation: false,
        names_tbaa_from_checked_output: false,
        distrusts_partial_scanners: false,
        mends_globals: false,
        searches_for_cover: false,
        leaves_other_output: false,
        lists_only_absent_prefixes: false,
        checks_every_diagnostic: false,
        isolates_named_functions: false,
        preserves_names_everywhere: false,
        sweeps_old_checks: false,
    };

    const EXTENDED: Self = Self {
        adoption: Adoption::WithOwnPrefix,
        escapes_patterns: true,
        finds_every_function: true,
        follows_emission_order: true,
        keeps_hand_written: true,
        lists_every_idle_prefix: true,
        avoids_double_blocks: true,
        mends_variables: true,
        mends_filtered_mir: true,
        hides_own_checksum: true,
        ..Self::SCRIPTS
    };

    const REPAIRED: Self = Self {
        adoption: Adoption::WithoutHandWritten,
        mends_blank_lines: true,
        anchors_labels: true,
        follows_yaml_indentation: true,
        names_tbaa_from_checked_output: true,
        distrusts_partial_scanners: true,
        mends_globals: true,
        searches_for_cover: true,
        leaves_other_output: true,
        lists_only_absent_prefixes: true,
        checks_every_diagnostic: true,
        isolates_named_functions: true,
        preserves_names_everywhere: true,
        ..Self::EXTENDED
    };

    const SWEPT: Self = Self {
        adoption: Adoption::Everything,
        sweeps_old_checks: true,
        ..Self::REPAIRED
    };
}
