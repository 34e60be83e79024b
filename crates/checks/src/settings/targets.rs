//! How each back end's assembly marks a function, as one table.

pub(crate) mod idiom;
pub mod operands;

use End::*;
use Preamble::*;
use recheck_base::scan::{Scan, is_word};

use crate::settings::release::Conventions;
use idiom::Idiom;

/// The line that starts a function.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Start {
    /// `f: # @f`, with this comment marker. A leading `_` that the comment lacks is not part of the name.
    Label(&'static str),
    /// `f: # @f` or `f:` alone, if the name suits. A leading `_` is part of the name.
    BareLabel(&'static str, NameRule),
    /// `_f: ; @f`
    Underscored(&'static str),
    /// `_f: ; @f` or `_f:` alone.
    BareUnderscored(&'static str),
    /// `.globl _f @ -- Begin function f`, up to the label.
    Exported,
    /// `.type f,@function`, and then the label.
    Typed,
    /// `# -- Begin function f`, up to the label.
    Announced,
    /// `.visible .func f(…)`
    Prototype,
    /// The `OpFunction` of the first `OpName` that has one.
    NamedOp,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum NameRule {
    /// A letter, after at most one `_`.
    StartsWithLetter,
    /// A letter, after any number of `_`.
    HasLetterFirst,
    /// Only word characters and `$`.
    Plain,
    Any,
}

impl NameRule {
    pub(crate) fn allows(self, name: &[u8]) -> bool {
        match self {
            Self::StartsWithLetter => name
                .after("_")
                .unwrap_or(name)
                .first()
                .is_some_and(u8::is_ascii_alphabetic),
            Self::HasLetterFirst => {
                Self::StartsWithLetter.allows(name.run_of(|byte| byte == b'_').1)
            }
            Self::Any => true,
            Self::Plain => name.is_all(|byte| is_word(byte) || byte == b'$'),
        }
    }
}

/// Lines between the start and the body, which are not checked.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Preamble {
    /// `.Lf$local:` and its `.type`, if there.
    Local,
    /// `.Lfunc_begin0:`, if there.
    Begin,
    /// `.cfi_startproc`, if there.
    Cfi,
    /// `.cfi_startproc`, if there, and with it the next line's indentation.
    CfiAndIndent,
    /// Any run of these directives.
    Any(&'static [&'static str]),
    /// This directive, which must be there.
    Required(&'static str),
    /// Nothing, but `# %bb.0:` must be next, with this comment marker.
    AtBlock(&'static str),
    /// Nothing, but this directive must come before the next symbol.
    Expecting(&'static str),
    /// All before `# %bb.0:`, if there is no other label on the way.
    ToBlock,
    /// All through the first run of these directives, if there is no other label on the way.
    Through(&'static [&'static str]),
    /// All before the first comment.
    ToComment,
}

/// A line that follows the body.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum End {
    /// `.Lfunc_end0:` or `$func_end0:`
    Closing,
    /// One that starts so, after any indentation.
    Starting(&'static str),
    /// One that is just this, after any indentation.
    Exactly(&'static str),
    /// A label whose next line is `.size`.
    SizedLabel,
    /// `# -- End function`, with any comment marker.
    Marker,
    /// `L..f0:`, which opens AIX's traceback table.
    Traceback,
    /// The line after `OpFunctionEnd`.
    PastOpFunction,
}

/// Which empty lines at the end of the body are dropped.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Tail {
    Keep,
    DropOne,
    DropAll,
}

/// What is generalised besides whitespace.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Scrub {
    Nothing,
    /// A `# kill:` comment on the first line.
    Kill,
    /// That, and x86's offsets and shuffles.
    X86,
    LoopComments,
}

/// How a back end's assembly marks a function.
///
/// A back end needs no row if it prints the `-- Begin function` and `-- End function` comments.
///
/// ```
/// const TOY: recheck_checks::Target = recheck_checks::Target::new(&["toy"], "#").skipping(&[".prologue"]);
/// ```
#[derive(Clone, Copy, Debug, Hash)]
pub struct Target {
    triples: &'static [&'static str],
    /// Whether a release has this row.
    when: fn(&Conventions) -> bool,
    pub(crate) start: Start,
    pub(crate) skips: &'static [Preamble],
    /// Directives that are skipped after those.
    pub(crate) preamble: &'static [&'static str],
    pub(crate) ends: &'static [End],
    /// Directives that are dropped from the end of the body.
    pub(crate) trailers: &'static [&'static str],
    pub(crate) tail: Tail,
    pub(crate) scrub: Scrub,
    idiom: Idiom,
}

impl Target {
    /// For triples that start with one of `triples`: functions run from `f: # @f`, where `#` stands for
    /// `comment`, to `.Lfunc_end0:`.
    pub const fn new(triples: &'static [&'static str], comment: &'static str) -> Self {
        let start = Start::Label(comment);
        Self {
            triples,
            when: |_| true,
            start,
            skips: &[],
            preamble: &[],
            ends: &[Closing],
            trailers: &[],
            tail: Tail::DropAll,
            scrub: Scrub::Nothing,
            idiom: idiom::COMMON,
        }
    }

    /// Leaves these directives unchecked at the top of a function.
    #[must_use]
    pub const fn skipping(self, directives: &'static [&'static str]) -> Self {
        Self {
            preamble: directives,
            ..self
        }
    }

    /// Leaves these directives unchecked at the bottom of a function.
    #[must_use]
    pub const fn trimming(self, directives: &'static [&'static str]) -> Self {
        Self {
            trailers: directives,
            ..self
        }
    }

    /// Names its physical registers, for reviews. `#` stands for a number, as in `r#`.
    #[must_use]
    pub const fn with_registers(self, patterns: &'static [&'static str]) -> Self {
        Self {
            idiom: idiom::with_registers(patterns),
            ..self
        }
    }

    /// Whether its rule finds at most one function, and often the wrong one.
    pub(crate) fn finds_one_function(&self) -> bool {
        matches!(self.start, Start::NamedOp)
    }

    /// The last row with the longest match, from `extra` if any of those matches.
    pub(crate) fn for_triple<'t>(
        triple: &str,
        extra: &'t [Self],
        release: &Conventions,
    ) -> Option<&'t Self> {
        Self::best_match(triple, extra, |row| (row.when)(release))
    }

    /// How the target's instructions are spelled, which no release changes.
    #[doc(hidden)]
    pub fn idiom_for(triple: &str, extra: &[Self]) -> Idiom {
        Self::best_match(triple, extra, |_| true).map_or(idiom::COMMON, |row| row.idiom)
    }

    fn best_match<'t>(
        triple: &str,
        extra: &'t [Self],
        applies: impl Fn(&Self) -> bool,
    ) -> Option<&'t Self> {
        let longest = |rows: &'t [Self]| {
            let starts = rows
                .iter()
                .filter(|row| applies(row))
                .flat_map(|row| row.triples.iter().map(move |start| (start, row)));
            starts
                .filter(|(start, _)| triple.starts_with(**start))
                .max_by_key(|(start, _)| start.len())
        };
        longest(extra)
            .or_else(|| longest(TARGETS))
            .map(|(_, row)| row)
    }
}

const fn row(
    triples: &'static [&'static str],
    comment: &'static str,
    skips: &'static [Preamble],
    tail: Tail,
    idiom: Idiom,
) -> Target {
    Target {
        skips,
        tail,
        idiom,
        ..Target::new(triples, comment)
    }
}

/// A row for 32-bit ARM on Apple's systems.
const fn apple_arm(triples: &'static [&'static str], ends: &'static [End], tail: Tail) -> Target {
    Target {
        start: Start::BareUnderscored("@"),
        ends,
        scrub: Scrub::Kill,
        ..row(triples, "@", &[], tail, idiom::ARM)
    }
}

const X86_FRAME: &[&str] = &[
    ".cfi_startproc",
    ".cfi_personality",
    ".cfi_lsda",
    ".seh_proc",
    ".seh_handler",
];
const DARWIN_ARM64: &[&str] = &[
    "arm64_32",
    "arm64e",
    "aarch64-apple-darwin",
    "aarch64-apple-ios",
    "aarch64-apple-macosx",
    "arm64-apple-darwin",
    "arm64-apple-ios",
    "arm64-apple-macosx",
];

// The rows of which later releases have variants.

const AARCH64: Target = Target {
    start: Start::BareLabel("//", NameRule::StartsWithLetter),
    ends: &[Closing, Starting("// -- End function")],
    scrub: Scrub::Kill,
    ..row(
        &["aarch64", "arm64", "arm64ec"],
        "//",
        &[Cfi],
        Tail::DropAll,
        idiom::AARCH64,
    )
};
const THUMB_MACHO: Target = Target {
    skips: &[CfiAndIndent],
    ..apple_arm(
        &["thumb-macho", "thumbv5-macho"],
        &[Starting(".cfi_endproc")],
        Tail::DropOne,
    )
};
const AMDGCN: Target = Target {
    start: Start::Typed,
    ends: &[Closing, Starting(".section")],
    idiom: idiom::AMDGPU,
    ..Target::new(&["amdgcn", "r600"], ";")
};
const WASM: Target = Target {
    ends: &[Closing, Starting("end_function")],
    idiom: idiom::WASM,
    ..Target::new(&["wasm32", "wasm64"], "#")
};

const TARGETS: &[Target] = &[
    Target {
        ends: &[
            Starting(".cfi_endproc"),
            Starting(".globl"),
            Starting(".comm"),
            Starting(".section"),
            Starting(".subsection"),
            Marker,
            SizedLabel,
        ],
        scrub: Scrub::X86,
        ..row(
            &["x86", "i386", "i486", "i586", "i686", "amd64"],
            "#",
            &[Begin, Local, Any(X86_FRAME), AtBlock("#")],
            Tail::DropAll,
            idiom::X86,
        )
    },
    AARCH64,
    Target {
        when: |release| release.finds_reserved_aarch64_names,
        start: Start::BareLabel("//", NameRule::HasLetterFirst),
        ..AARCH64
    },
    Target {
        start: Start::Underscored(";"),
        ends: &[Marker],
        trailers: &[".cfi_endproc"],
        scrub: Scrub::Kill,
        ..row(
            DARWIN_ARM64,
            ";",
            &[CfiAndIndent],
            Tail::Keep,
            idiom::AARCH64,
        )
    },
    Target {
        start: Start::BareLabel("@", NameRule::Plain),
        scrub: Scrub::Kill,
        ..row(
            &["arm", "thumb"],
            "@",
            &[Local, Required(".fnstart")],
            Tail::Keep,
            idiom::ARM,
        )
    },
    Target {
        start: Start::Exported,
        ..apple_arm(
            &[
                "armv7-apple-darwin",
                "armv7k-apple-watchos",
                "thumbv7k-apple-watchos",
            ],
            &[Marker],
            Tail::Keep,
        )
    },
    apple_arm(
        &["armv7-apple-ios", "thumbv7-apple-ios"],
        &[Marker],
        Tail::Keep,
    ),
    apple_arm(&["thumbv7-apple-darwin"], &[Marker], Tail::DropOne),
    apple_arm(
        &["thumbv7s-apple-darwin"],
        &[Exactly(".data_region")],
        Tail::DropOne,
    ),
    THUMB_MACHO,
    Target {
        triples: &["thumbv7em-apple-none-macho"],
        when: |release| release.knows_embedded_macho,
        ..THUMB_MACHO
    },
    AMDGCN,
    Target {
        triples: &["amdgpu"],
        when: |release| release.knows_amdgpu_triples,
        ..AMDGCN
    },
    row(&["avr", "msp430"], ";", &[], Tail::DropOne, idiom::AVR),
    row(&["bpf"], "#", &[Cfi], Tail::DropAll, idiom::BPF),
    Target {
        scrub: Scrub::Kill,
        ..row(
            &["csky"],
            "#",
            &[Begin, ToBlock],
            Tail::DropAll,
            idiom::CSKY,
        )
    },
    row(&["hexagon"], "//", &[], Tail::DropOne, idiom::HEXAGON),
    row(&["lanai"], "!", &[Cfi], Tail::DropAll, idiom::LANAI),
    row(
        &["loongarch32", "loongarch64"],
        "#",
        &[Begin, ToBlock],
        Tail::DropAll,
        idiom::LOONGARCH,
    ),
    row(&["m68k"], ";", &[Local], Tail::DropAll, idiom::M68K),
    Target {
        ends: &[Starting(".end")],
        trailers: &[".set"],
        ..row(
            &["mips"],
            "#",
            &[Through(&[".frame", ".mask", ".fmask", ".set"])],
            Tail::DropOne,
            idiom::MIPS,
        )
    },
    Target {
        start: Start::Prototype,
        ends: &[Marker],
        idiom: idiom::NVPTX,
        ..Target::new(&["nvptx"], "//")
    },
    Target {
        start: Start::Announced,
        ends: &[Closing, Traceback],
        trailers: &[".long", ".quad", ".byte", ".vbyte"],
        scrub: Scrub::LoopComments,
        ..row(
            &["powerpc", "ppc"],
            "#",
            &[ToComment],
            Tail::DropOne,
            idiom::POWERPC,
        )
    },
    row(
        &["riscv32", "riscv64"],
        "#",
        &[Local, Begin, ToBlock],
        Tail::DropAll,
        idiom::RISCV,
    ),
    Target {
        when: |release| release.knows_embedded_macho,
        ends: &[Marker],
        trailers: &[".cfi_endproc"],
        ..row(
            &["riscv32-apple-none-macho"],
            ";",
            &[Cfi, AtBlock(";")],
            Tail::DropAll,
            idiom::RISCV,
        )
    },
    row(
        &["ve"],
        "#",
        &[Local, Begin, ToBlock],
        Tail::DropAll,
        idiom::VE,
    ),
    row(&["sparc"], "!", &[], Tail::DropAll, idiom::SPARC),
    Target {
        start: Start::NamedOp,
        ends: &[PastOpFunction],
        idiom: idiom::SPIRV,
        ..Target::new(&["spirv"], ";")
    },
    row(
        &["s390x", "systemz"],
        "#",
        &[Cfi],
        Tail::DropOne,
        idiom::SYSTEMZ,
    ),
    WASM,
    Target {
        when: |release| release.finds_bare_wasm_labels,
        start: Start::BareLabel("#", NameRule::Any),
        skips: &[Expecting(".functype")],
        ..WASM
    },
    row(&["xtensa"], "#", &[], Tail::DropOne, idiom::XTENSA),
];
