//! The kinds of generated test, as one table. Nothing else asks which of them is running.

use super::ir::embedded;
use super::job::{Job, Written};
use super::merge::Merging;
use super::reader::Reader;
use super::roles::{self, Shape};
use super::unit::{Reading, Unit};
use super::{analyze, asm, clang, declared, ir, llubi, mc, mca, mir, transcript};
use crate::settings::options::Opt;
use crate::settings::release::Conventions;
use crate::syntax::layout::Placement;
use crate::syntax::test::Test;
use crate::{Error, Run, ToolCall};

/// All that sets one generator apart.
pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) script: &'static str,
    pub(crate) tool: &'static str,
    /// Its own options, in the order that the header records them.
    pub(crate) options: &'static [Opt],
    pub(crate) records_options: bool,
    /// The comment marker of the header and the footer, for a file with this extension.
    pub(crate) marker: fn(&str) -> &'static str,

    /// The RUN lines that its script understands.
    pub(crate) shape: fn(&Conventions) -> Shape,
    pub(crate) takes_first_run_only: bool,
    /// Whether its script is one of those that, after LLVM 23, resolve `%if` and escape their output.
    pub(crate) has_general_reader: bool,
    /// Whether this call of the tool prints what the generator checks.
    pub(crate) suits: fn(&ToolCall) -> bool,
    /// The same, for what it checks only beside that.
    pub(crate) also_suits: fn(&ToolCall) -> bool,
    /// Whether its blocks are the same whatever the old ones said. Those of IR keep the old names.
    pub(crate) ignores_old_blocks: bool,
    /// Options by which a tool of another name shows that it is like the usual one.
    pub(crate) telling_options: &'static [&'static str],
    pub(crate) loan: Option<Loan>,
    /// Whether `--tool` takes the place of the usual tool, rather than adding to it.
    pub(crate) tool_option_replaces: bool,
    /// Programs that may follow the tool, besides those that filter any text.
    pub(crate) later_tools: &'static [&'static str],
    /// A later program that makes any call of the tool suit.
    pub(crate) printer: Option<&'static str>,

    /// Whether it reads what FileCheck is given, rather than running the tool on input of its own.
    pub(crate) reads_whole_output: bool,
    /// Whether a run's output is of its kind, where the RUN line alone cannot tell.
    pub(crate) recognises: fn(&Test<'_>, &Run, &[u8]) -> bool,
    /// Finds what is to be checked in one run's output.
    pub(crate) read: fn(&Reader<'_>) -> Result<Vec<Unit>, Error>,
    /// Makes the units of different runs correspond, where their names do not.
    pub(crate) align: fn(&mut [Reading<'_>]),
    /// How many lines at the top of a unit no filter can remove.
    pub(crate) unfiltered_lines: usize,
    /// Whether two variants of a unit that differ can share a block all the same.
    pub(crate) nearly_equal: fn(&Unit, &Unit) -> bool,
    pub(crate) merging: Merging,

    pub(crate) placement: Placement,
    /// Writes the test with new blocks.
    pub(crate) write: for<'a> fn(&Job<'a>, &[Reading<'a>]) -> Result<Written, Error>,
    /// Whether its script lists the idle prefixes of this run in the footer.
    pub(crate) lists_idle_prefixes: fn(&Run) -> bool,
    /// Whether its script leaves an old footer where it is.
    pub(crate) keeps_footer: bool,
    /// Whether it checks IR, whose globals and attributes have options of their own.
    pub(crate) checks_ir: bool,
    /// Whether a label holds a symbol, which need not be the function's name.
    pub(crate) labels_symbols: bool,
    /// Whether a hand-written test that names no target is meant to hold for every target.
    pub(crate) may_suit_any_target: bool,
}

/// Calls of another generator's tool, whose output may turn out to be of this one's kind.
pub(crate) struct Loan {
    pub(crate) tool: &'static str,
    pub(crate) suits: fn(&ToolCall) -> bool,
}

impl Row {
    /// The options that it takes, in the order recorded.
    pub(crate) fn accepted(&self) -> Vec<Opt> {
        [self.options, Opt::SHARED].concat()
    }

    /// Whether two runs can share one block for a unit.
    pub(crate) fn agree(&self, one: &Unit, other: &Unit) -> bool {
        one.body == other.body && one.heading == other.heading || (self.nearly_equal)(one, other)
    }
}

macro_rules! generators {
    ($($(#[$doc:meta])* $variant:ident => $row:ident,)*) => {
        /// A kind of generated test. Each stands for one of LLVM's scripts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Generator { $($(#[$doc])* $variant,)* }

        impl Generator {
            /// Every generator, in the order in which they are tried on a new test.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn row(self) -> &'static Row {
                match self { $(Self::$variant => &$row,)* }
            }
        }
    };
}

generators! {
    /// IR from Clang.
    Cc => CC,
    /// Assembly from llc, and any MIR beside it.
    Llc => LLC,
    /// Known bits from llc's GlobalISel.
    GiValueTracking => GI_VALUE_TRACKING,
    /// MIR from llc.
    Mir => MIR,
    /// IR from opt.
    Opt => OPT,
    /// Analyses printed by opt.
    Analyze => ANALYZE,
    /// Reports from llvm-mca.
    Mca => MCA,
    /// Encodings and diagnostics from llvm-mc.
    Mc => MC,
    /// Traces from the llubi interpreter.
    Llubi => LLUBI,
}

impl Generator {
    /// Its short name, such as `llc`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The file name of the script that it stands for, which the header names.
    pub fn script(self) -> &'static str {
        self.row().script
    }

    /// The program whose output it checks.
    pub fn tool(self) -> &'static str {
        self.row().tool
    }

    /// The generator that stands for the script at `path`, with or without its `.py`.
    pub fn for_script(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?.trim_end_matches(".py");
        Self::ALL
            .iter()
            .copied()
            .find(|it| it.script().trim_end_matches(".py") == name)
    }
}

fn marker_by_extension(extension: &str, usual: &'static str) -> &'static str {
    match &*extension.to_ascii_lowercase() {
        "mir" | "txt" => "#",
        "s" => "//",
        _ => usual,
    }
}

/// What the rows below have unless they say otherwise.
const USUAL: Row = Row {
    name: "",
    script: "",
    tool: "",
    options: &[],
    records_options: true,
    marker: |extension| marker_by_extension(extension, ";"),
    shape: |_| Shape::Alone,
    takes_first_run_only: false,
    has_general_reader: false,
    suits: |call| !call.must_fail,
    also_suits: |_| false,
    ignores_old_blocks: false,
    telling_options: &[],
    loan: None,
    tool_option_replaces: false,
    later_tools: &[],
    printer: None,
    reads_whole_output: true,
    recognises: |_, _, _| true,
    read: analyze::read,
    align: |_| {},
    unfiltered_lines: 0,
    nearly_equal: |_, _| false,
    merging: Merging::AsWritten,
    placement: Placement::InIrFunctions,
    write: analyze::write,
    lists_idle_prefixes: |_| true,
    keeps_footer: false,
    checks_ir: false,
    labels_symbols: false,
    may_suit_any_target: false,
};

const LLC: Row = Row {
    name: "llc",
    script: "update_llc_test_checks.py",
    tool: "llc",
    options: &[
        Opt::Function,
        Opt::ExtraScrub,
        Opt::ScrubSp,
        Opt::NoScrubSp,
        Opt::ScrubRip,
        Opt::NoScrubRip,
        Opt::NoScrubMemShuffle,
        Opt::Tool,
        Opt::DefaultMarch,
    ],
    shape: |_| Shape::Last,
    has_general_reader: true,
    suits: roles::prints_assembly,
    also_suits: asm::stops_early,
    ignores_old_blocks: true,
    recognises: |test, run, output| !embedded::is_all(test, run, output),
    read: asm::read,
    nearly_equal: asm::nearly_equal,
    write: asm::write,
    lists_idle_prefixes: |run| !asm::is_mir_run(run),
    labels_symbols: true,
    ..USUAL
};

const MIR: Row = Row {
    name: "mir",
    script: "update_mir_test_checks.py",
    tool: "llc",
    options: &[Opt::PrintFixedStack],
    suits: roles::prints_mir,
    ignores_old_blocks: true,
    recognises: |test, run, output| !embedded::is_all(test, run, output),
    read: mir::read,
    unfiltered_lines: 1,
    merging: Merging::WidestFirst,
    placement: Placement::InMachineFunctions,
    write: mir::write,
    lists_idle_prefixes: |_| false,
    keeps_footer: true,
    may_suit_any_target: true,
    ..USUAL
};

const GI_VALUE_TRACKING: Row = Row {
    name: "givaluetracking",
    script: "update_givaluetracking_test_checks.py",
    tool: "llc",
    suits: roles::prints_known_bits,
    read: mir::tracking::read,
    merging: Merging::FirstUsable,
    placement: Placement::InMachineFunctions,
    write: mir::tracking::write,
    lists_idle_prefixes: |_| false,
    ..USUAL
};

const OPT: Row = Row {
    name: "opt",
    script: "update_test_checks.py",
    tool: "opt",
    options: &[
        Opt::Tool,
        Opt::Function,
        Opt::PreserveNames,
        Opt::FunctionSignature,
        Opt::ScrubAttributes,
        Opt::CheckAttributes,
        Opt::CheckGlobals,
        Opt::CheckInstComments,
        Opt::ResetVariableNames,
    ],
    shape: |_| Shape::LastWithIf,
    has_general_reader: true,
    suits: roles::prints_ir,
    telling_options: &["S"],
    loan: Some(Loan {
        tool: "llc",
        suits: embedded::may_be_all,
    }),
    recognises: |test, run, output| {
        !embedded::is_yaml(output) || embedded::is_all(test, run, output)
    },
    tool_option_replaces: true,
    printer: Some("llvm-dis"),
    read: ir::read,
    checks_ir: true,
    nearly_equal: ir::nearly_equal,
    write: ir::write,
    ..USUAL
};

const ANALYZE: Row = Row {
    name: "analyze",
    script: "update_analyze_test_checks.py",
    tool: "opt",
    options: &[Opt::Function],
    shape: |release| {
        if release.preprocesses_analyses {
            Shape::Last
        } else {
            Shape::Alone
        }
    },
    has_general_reader: true,
    suits: roles::prints_analysis,
    read: analyze::read,
    nearly_equal: analyze::nearly_equal,
    write: analyze::write,
    ..USUAL
};

const CC: Row = Row {
    name: "cc",
    script: "update_cc_test_checks.py",
    tool: "clang",
    options: &[
        Opt::ClangArgs,
        Opt::Functions,
        Opt::X86ExtraScrub,
        Opt::FunctionSignature,
        Opt::CheckAttributes,
        Opt::CheckGlobals,
    ],
    marker: |_| "//",
    shape: |_| Shape::First,
    has_general_reader: true,
    suits: roles::emits_llvm,
    later_tools: &["opt"],
    read: ir::read,
    checks_ir: true,
    nearly_equal: ir::nearly_equal,
    placement: Placement::AboveFunctions,
    write: clang::write,
    ..USUAL
};

const MC: Row = Row {
    name: "mc",
    script: "update_mc_test_checks.py",
    tool: "llvm-mc",
    options: &[Opt::Tool, Opt::DefaultMarch, Opt::Unique, Opt::Sort],
    marker: |extension| marker_by_extension(extension, "//"),
    shape: |_| Shape::First,
    suits: roles::prints_text_or_diagnostics,
    telling_options: &["show-encoding", "show-inst", "disassemble", "triple"],
    reads_whole_output: false,
    read: mc::read,
    merging: Merging::WidestFirst,
    placement: Placement::BelowLines,
    write: mc::write,
    ..USUAL
};

const MCA: Row = Row {
    name: "mca",
    script: "update_mca_test_checks.py",
    tool: "llvm-mca",
    records_options: false,
    marker: |_| "#",
    read: mca::read,
    align: mca::align,
    placement: Placement::Report,
    write: mca::write,
    lists_idle_prefixes: |_| false,
    ..USUAL
};

const LLUBI: Row = Row {
    name: "llubi",
    script: "update_llubi_test_checks.py",
    tool: "llubi",
    options: &[Opt::Tool],
    shape: |_| Shape::First,
    takes_first_run_only: true,
    suits: |_| true,
    read: llubi::read,
    placement: Placement::Transcript,
    write: transcript::write,
    lists_idle_prefixes: |_| false,
    ..USUAL
};

/// For a declaration with patterns for functions. That has the script, the tool and the marker.
pub(super) const DECLARED_BY_FUNCTION: Row = Row {
    shape: |_| Shape::Any,
    suits: |_| true,
    read: declared::read,
    unfiltered_lines: 1,
    placement: Placement::AboveFunctions,
    write: declared::write,
    lists_idle_prefixes: |_| false,
    ..USUAL
};

/// For one without.
pub(super) const DECLARED_WHOLE: Row = Row {
    unfiltered_lines: 0,
    placement: Placement::Transcript,
    write: transcript::write,
    ..DECLARED_BY_FUNCTION
};
