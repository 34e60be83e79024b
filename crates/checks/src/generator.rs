//! The kinds of generated test, as one table.

use crate::function::{Function, Reading};
use crate::job::{Job, Written};
use crate::options::Opt;
use crate::roles::{self, Shape};
use crate::{Error, Stage, analyze, asm, clang, ir, mc, mca, mir};

/// A kind of generated test. Each stands for one of LLVM's scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Generator {
    /// Assembly from llc.
    Llc,
    /// MIR from llc.
    Mir,
    /// Known bits from llc's GlobalISel.
    GiValueTracking,
    /// IR from opt.
    Opt,
    /// Analyses printed by opt.
    Analyze,
    /// IR from Clang.
    Cc,
    /// Encodings and diagnostics from llvm-mc.
    Mc,
    /// Reports from llvm-mca.
    Mca,
}

/// All that sets one generator apart.
pub(crate) struct Row {
    name: &'static str,
    script: &'static str,
    tool: &'static str,
    /// Its own options, in the order that the header records them.
    pub(crate) options: &'static [Opt],
    /// The RUN lines that its script understands.
    pub(crate) shape: Shape,
    /// Whether this call of the tool prints what the generator checks.
    pub(crate) suits: fn(&Stage) -> bool,
    /// Finds the functions in each run's output.
    pub(crate) read: for<'a> fn(&Job<'a>) -> Result<Vec<Reading<'a>>, Error>,
    /// Whether two versions of a function that differ can share a block all the same.
    pub(crate) nearly_equal: fn(&Function, &Function) -> bool,
    /// Writes the test with new blocks.
    pub(crate) write: for<'a> fn(&Job<'a>, &[Reading<'a>]) -> Result<Written, Error>,
}

const fn never(_: &Function, _: &Function) -> bool {
    false
}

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
    shape: Shape::Last,
    suits: roles::prints_assembly,
    read: asm::read,
    nearly_equal: asm::nearly_equal,
    write: asm::write,
};

const MIR: Row = Row {
    name: "mir",
    script: "update_mir_test_checks.py",
    tool: "llc",
    options: &[Opt::PrintFixedStack],
    shape: Shape::Alone,
    suits: roles::prints_mir,
    read: mir::read,
    nearly_equal: never,
    write: mir::write,
};

const GI_VALUE_TRACKING: Row = Row {
    name: "givaluetracking",
    script: "update_givaluetracking_test_checks.py",
    options: &[],
    suits: roles::prints_known_bits,
    read: mir::tracking::read,
    write: mir::tracking::write,
    ..MIR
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
    shape: Shape::LastWithIf,
    suits: roles::prints_ir,
    read: ir::read,
    nearly_equal: ir::nearly_equal,
    write: ir::write,
};

const ANALYZE: Row = Row {
    name: "analyze",
    script: "update_analyze_test_checks.py",
    tool: "opt",
    options: &[Opt::Function],
    shape: Shape::Alone,
    suits: roles::prints_analysis,
    read: analyze::read,
    nearly_equal: analyze::nearly_equal,
    write: analyze::write,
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
    shape: Shape::First,
    suits: roles::emits_llvm,
    write: clang::write,
    ..OPT
};

const MC: Row = Row {
    name: "mc",
    script: "update_mc_test_checks.py",
    tool: "llvm-mc",
    options: &[Opt::Tool, Opt::DefaultMarch, Opt::Unique, Opt::Sort],
    shape: Shape::First,
    suits: roles::prints_text,
    read: mc::read,
    nearly_equal: never,
    write: mc::write,
};

const MCA: Row = Row {
    name: "mca",
    script: "update_mca_test_checks.py",
    tool: "llvm-mca",
    options: &[],
    shape: Shape::Alone,
    suits: |stage| !stage.must_fail,
    read: mca::read,
    nearly_equal: never,
    write: mca::write,
};

impl Generator {
    /// Every generator.
    pub const ALL: [Self; 8] = [
        Self::Llc,
        Self::Mir,
        Self::GiValueTracking,
        Self::Opt,
        Self::Analyze,
        Self::Cc,
        Self::Mc,
        Self::Mca,
    ];

    pub(crate) fn row(self) -> &'static Row {
        &[LLC, MIR, GI_VALUE_TRACKING, OPT, ANALYZE, CC, MC, MCA][self as usize]
    }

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
        Self::ALL.into_iter().find(|generator| generator.script().trim_end_matches(".py") == name)
    }

    /// The comment marker of the header and the footer.
    pub(crate) fn marker(self, extension: &str) -> &'static str {
        match (self, &*extension.to_ascii_lowercase()) {
            (Self::Cc, _) => "//",
            (Self::Mca, _) | (_, "mir" | "txt") => "#",
            (Self::Mc, _) | (_, "s") => "//",
            _ => ";",
        }
    }
}
