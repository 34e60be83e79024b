//! The ways in which a draft (a candidate new text of a test) may differ from what LLVM's
//! `update_*_test_checks.py` scripts write. Each is a flag in [`Rules`]; a [`Strategy`] is a set of them.

use super::release::{Conventions, LLVM_22};

/// How closely the generated checks follow LLVM's `update_*_test_checks.py` scripts.
///
/// The scripts can write checks that fail, so strategies are tried in turn until the test passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// As the scripts write it.
    Scripts,
    /// Checks the functions and RUN lines that the scripts skip too, and avoids what is sure to fail.
    Extended,
    /// Like [`Self::Extended`], and also avoids checks that fail only in some tests, such as ambiguous labels.
    Repaired,
    /// Like [`Self::Repaired`], and also removes old checks from places where the scripts leave them.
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

    /// The strategy for regenerating a second time, if the new checks changed what the tools print.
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
    /// Like `WithoutHandWritten`, but only if the RUN line has at least one such unshared prefix.
    WithOwnPrefix,
    /// A skipped RUN line, unless it has hand-written checks under a prefix that it does not share with a
    /// line that the script handles. If the script handles no line, all are adopted.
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
    /// In a Clang test, the functions' checks are in the order of emission, which FileCheck needs.
    pub(crate) follows_emission_order: bool,
    /// Checks and comments that nothing generated replaces stay.
    pub(crate) keeps_hand_written: bool,
    /// A prefix without checks is listed under `NOTE: These prefixes are unused` even where the script would
    /// omit it, as for MIR. FileCheck rejects a prefix that has no check.
    pub(crate) lists_every_idle_prefix: bool,
    /// A RUN line with `--check-prefixes=CHECK,X64` never has a function checked under both prefixes.
    pub(crate) avoids_double_blocks: bool,
    /// Two live values, such as `%x` and `%X`, never share a FileCheck variable, and no variable is used
    /// after `--enable-var-scope` has cleared it.
    pub(crate) fixes_variable_clashes_and_scope: bool,
    /// Filtered MIR has no `-NEXT` after a gap, and no variable without a definition.
    pub(crate) fixes_filtered_mir: bool,
    /// The `checksum:` of Clang's `!DIFile` is not checked, because writing checks changes the test's checksum.
    pub(crate) hides_own_checksum: bool,

    /// Blank lines of the output are checked only where FileCheck can match them.
    pub(crate) fixes_blank_lines: bool,
    /// An assembly label `foo:` is checked as `{{^[_.]?}}foo:` if it would match earlier, as in `my_foo:`.
    pub(crate) anchors_labels: bool,
    /// Checks in MIR are indented so that the YAML around them still parses.
    pub(crate) follows_yaml_indentation: bool,
    /// TBAA variables are named from the output that is checked, rather than from Clang's own.
    pub(crate) names_tbaa_from_checked_output: bool,
    /// Where the script's pattern for a target finds at most one function (SPIR-V), `asm::fallback` is used.
    pub(crate) skips_unreliable_scanners: bool,
    /// Global checks follow the output's order, and each run gets each of them once.
    pub(crate) fixes_global_checks: bool,
    /// For llvm-mc and llvm-mca, searches for prefixes that check as many RUN lines as possible, each once.
    /// The scripts choose greedily.
    pub(crate) searches_prefix_combinations: bool,
    /// A RUN line that prints output but no function keeps its old checks, if another does print functions.
    pub(crate) skips_runs_without_functions: bool,
    /// A prefix that has hand-written checks is not listed under `NOTE: These prefixes are unused`.
    pub(crate) lists_only_absent_prefixes: bool,
    /// An assembler line gets a check for each of its diagnostics, rather than for the first.
    pub(crate) checks_every_diagnostic: bool,
    /// A function that is regenerated alone defines every variable that it uses.
    pub(crate) isolates_named_functions: bool,
    /// `-p` also holds under `--include-generated-funcs`.
    pub(crate) preserves_names_everywhere: bool,

    /// Old checks are removed from anywhere, even above a function or after code: `ret void ; CHECK: ret`.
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
        fixes_variable_clashes_and_scope: false,
        fixes_filtered_mir: false,
        hides_own_checksum: false,
        fixes_blank_lines: false,
        anchors_labels: false,
        follows_yaml_indentation: false,
        names_tbaa_from_checked_output: false,
        skips_unreliable_scanners: false,
        fixes_global_checks: false,
        searches_prefix_combinations: false,
        skips_runs_without_functions: false,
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
        fixes_variable_clashes_and_scope: true,
        fixes_filtered_mir: true,
        hides_own_checksum: true,
        ..Self::SCRIPTS
    };

    const REPAIRED: Self = Self {
        adoption: Adoption::WithoutHandWritten,
        fixes_blank_lines: true,
        anchors_labels: true,
        follows_yaml_indentation: true,
        names_tbaa_from_checked_output: true,
        skips_unreliable_scanners: true,
        fixes_global_checks: true,
        searches_prefix_combinations: true,
        skips_runs_without_functions: true,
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
