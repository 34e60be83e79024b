//! The words that each target's tests use for their RUN lines.
//!
//! In the tables, a key that ends in `*` stands for all that start so, and the first row that fits
//! counts. Where a row has several words, all are true, and the usual one is first.

/// What a word of a name is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Aspect {
    Architecture,
    /// How far the instruction set goes, as `AVX2` or `GFX9`.
    Generation,
    Selector,
    /// A feature with a name of one word.
    Extension,
    Processor,
    System,
    /// Any other feature or option.
    Setting,
}

type Table = &'static [(&'static str, &'static [&'static str])];

pub(super) struct Habits {
    /// By the start of the triple.
    pub(super) architectures: Table,
    /// By processor, or by `+feature`.
    pub(super) generations: Table,
    /// The generation of a run that has none from the above, by the start of the triple.
    pub(super) baselines: Table,
    /// By processor, `+feature` or `-feature`, where the word is not simply that name.
    pub(super) nicknames: Table,
    /// The words for SelectionDAG, GlobalISel and FastISel.
    pub(super) selectors: [&'static [&'static str]; 3],
    /// The kinds, from the one that best tells runs apart.
    pub(super) order: [Aspect; 7],
    /// What is said even if all runs have it in common.
    pub(super) always: &'static [Aspect],
    /// What is said unless all runs have it in common.
    pub(super) whenever_varied: &'static [Aspect],
    /// What goes without saying if most runs have it, and the name has another word.
    pub(super) tacit: &'static [Aspect],
    /// For a word that is true of some run, the other words that such a test prefers.
    pub(super) dialects: Table,
    /// What goes to the front of a name.
    pub(super) leading: &'static [Aspect],
    /// What follows the architecture without a hyphen.
    pub(super) glued: &'static [Aspect],
    /// Words that are true of every run.
    pub(super) fillers: &'static [&'static str],
    /// Whether a run is named for a feature that it lacks, as in `SD-NOFP16` beside `SD-FP16`.
    pub(super) says_absence: bool,
    /// Whether names start with `CHECK-`.
    pub(super) says_check: bool,
}

impl Habits {
    pub(super) fn of(triple: &str) -> &'static Self {
        let mut targets = [
            &X86, &RISCV, &LOONGARCH, &AMDGPU, &AARCH64, &ARM, &POWERPC, &MIPS, &SPARC,
        ]
        .into_iter();
        targets
            .find(|habits| look_up(habits.architectures, &[triple]).is_some())
            .unwrap_or(&USUAL)
    }
}

/// The words of the first row that fits any of `keys`.
pub(super) fn look_up(table: Table, keys: &[&str]) -> Option<&'static [&'static str]> {
    let fits = |pattern: &str, key: &str| match pattern.strip_suffix('*') {
        Some(start) => key.starts_with(start),
        None => key == pattern,
    };
    let mut rows = table.iter();
    let row = rows.find(|(pattern, _)| keys.iter().any(|key| fits(pattern, key)))?;
    Some(row.1)
}

/// By a later part of the triple. Any other part is its own word.
pub(super) const SYSTEMS: Table = &[
    ("unknown", &[]),
    ("none", &[]),
    ("pc", &[]),
    ("apple", &[]),
    ("amd", &[]),
    ("ibm", &[]),
    ("gnu", &[]),
    ("xcoff", &[]),
    ("gnux32", &["X32"]),
    ("windows", &["WIN", "WINDOWS"]),
    ("win32", &["WIN", "WINDOWS"]),
    ("macos*", &["DARWIN", "MACOS"]),
];

/// By option, where its name says more than its value.
pub(super) const SETTINGS: Table = &[
    ("fp-contract", &["CONTRACT"]),
    ("denormal-fp-math*", &["DENORM"]),
    ("frame-pointer", &["FP"]),
];

/// Options that do not affect what is checked.
pub(super) const NOISE: &[&str] = &[
    "o",
    "S",
    "x",
    "e",
    "verify-machineinstrs",
    "global-isel-abort",
    "fast-isel-abort",
    "internal-isystem",
];

use Aspect::{Architecture, Extension, Generation, Processor, Selector, Setting, System};

const USUAL: Habits = Habits {
    architectures: &[],
    generations: &[],
    baselines: &[],
    nicknames: &[],
    selectors: [&["SDAG"], &["GISEL"], &["FASTISEL", "FAST"]],
    order: [
        Processor,
        Architecture,
        Generation,
        Selector,
        Extension,
        System,
        Setting,
    ],
    always: &[],
    whenever_varied: &[],
    tacit: &[],
    dialects: &[],
    leading: &[],
    glued: &[],
    fillers: &[],
    says_absence: false,
    says_check: false,
};

const SSE2: &[&str] = &["SSE", "SSE2"];
const SSE42: &[&str] = &["SSE", "SSE42", "SSE4"];
const AVX1: &[&str] = &["AVX", "AVX1"];
const AVX2: &[&str] = &["AVX2", "AVX"];
const AVX512: &[&str] = &["AVX512", "AVX"];

const X86: Habits = Habits {
    architectures: &[
        ("x86_64*", &["X64"]),
        ("x86-64*", &["X64"]),
        ("x86*", &["X86"]),
        ("i386*", &["X86", "X32"]),
        ("i486*", &["X86", "X32"]),
        ("i586*", &["X86", "X32"]),
        ("i686*", &["X86", "X32"]),
    ],
    generations: &[
        ("+avx10*", &["AVX10", "AVX512", "AVX"]),
        ("+avx512*", AVX512),
        ("x86-64-v4", AVX512),
        ("skylake-avx512", AVX512),
        ("+xop", &["XOP"]),
        ("+avx2", AVX2),
        ("x86-64-v3", AVX2),
        ("core-avx2", AVX2),
        ("haswell", AVX2),
        ("+avx", AVX1),
        ("corei7-avx", AVX1),
        ("sandybridge", AVX1),
        ("+sse4.2", SSE42),
        ("x86-64-v2", SSE42),
        ("+sse4.1", &["SSE", "SSE41", "SSE4"]),
        ("+sse4a", &["SSE4A", "SSE4", "SSE"]),
        ("+ssse3", &["SSSE3", "SSE"]),
        ("+sse3", &["SSE3", "SSE"]),
        ("+sse2", SSE2),
        ("x86-64", SSE2),
        ("+sse", &["SSE", "SSE1"]),
    ],
    baselines: &[("x86_64*", SSE2)],
    nicknames: &[
        ("+fast-variable-crosslane-shuffle", &["CROSSLANE"]),
        ("+fast-variable-perlane-shuffle", &["FAST", "PERLANE"]),
    ],
    order: [
        Architecture,
        Generation,
        Selector,
        Processor,
        Extension,
        System,
        Setting,
    ],
    whenever_varied: &[Architecture, Generation],
    tacit: &[Architecture],
    leading: &[Selector],
    ..USUAL
};

const RISCV: Habits = Habits {
    architectures: &[("riscv32*", &["RV32"]), ("riscv64*", &["RV64"])],
    generations: &[
        ("+v", &[]),
        ("+zv*", &[]),
        ("+zfbfmin", &["IZFBFMIN"]),
        ("+zhinxmin", &["IZHINXMIN"]),
        ("+zhinx", &["IZHINX"]),
        ("+zfhmin", &["IZFHMIN"]),
        ("+zfh", &["IZFH"]),
        ("+zdinx", &["IZFINXZDINX"]),
        ("+zfinx", &["IZFINX"]),
        ("+d", &["IFD"]),
        ("+f", &["IF"]),
        ("+a", &["IA"]),
        ("+z*", &[]),
        ("+x*", &[]),
    ],
    baselines: &[("riscv*", &["I"])],
    order: [
        Architecture,
        Generation,
        Extension,
        Selector,
        Processor,
        System,
        Setting,
    ],
    always: &[Architecture, Generation],
    glued: &[Generation, Extension],
    fillers: &["I"],
    ..USUAL
};

const LOONGARCH: Habits = Habits {
    architectures: &[("loongarch32*", &["LA32"]), ("loongarch64*", &["LA64"])],
    nicknames: &[("+32s", &["S"]), ("-32s", &["R"])],
    order: RISCV.order,
    always: &[Architecture],
    glued: &[Extension],
    ..USUAL
};

const GFX6: &[&str] = &["GFX6", "SI"];
const GFX7: &[&str] = &["GFX7", "CI"];
const GFX8: &[&str] = &["GFX8", "VI"];

const AMDGPU: Habits = Habits {
    architectures: &[("amdgcn*", &["GCN"]), ("r600*", &["R600"])],
    generations: &[
        ("tahiti", GFX6),
        ("verde", GFX6),
        ("pitcairn", GFX6),
        ("gfx6*", GFX6),
        ("bonaire", GFX7),
        ("hawaii", GFX7),
        ("kaveri", GFX7),
        ("gfx7*", GFX7),
        ("tonga", GFX8),
        ("fiji", GFX8),
        ("carrizo", GFX8),
        ("gfx8*", GFX8),
        ("gfx908", &["GFX908", "GFX9"]),
        ("gfx90a", &["GFX90A", "GFX9"]),
        ("gfx942", &["GFX942", "GFX9"]),
        ("gfx950", &["GFX950", "GFX9"]),
        ("gfx9*", &["GFX9"]),
        ("gfx10*", &["GFX10"]),
        ("gfx11*", &["GFX11"]),
        ("gfx1250", &["GFX1250", "GFX12"]),
        ("gfx12*", &["GFX12"]),
        ("gfx13*", &["GFX13"]),
        ("redwood", &["EG"]),
        ("cypress", &["EG"]),
        ("cayman", &["CM"]),
    ],
    baselines: &[("amdgcn*", &["SI", "GFX6", "SOUTHERNISLANDS"])],
    nicknames: &[
        ("+real-true16", &["TRUE16"]),
        ("-real-true16", &["FAKE16"]),
        ("+wavefrontsize32", &["W32"]),
        ("+wavefrontsize64", &["W64"]),
    ],
    order: [
        Generation,
        Processor,
        Selector,
        Extension,
        Architecture,
        System,
        Setting,
    ],
    always: &[Generation],
    // Older tests, which turn off `flat-for-global` or name no processor, use the code names.
    dialects: &[
        ("NOFLATFORGLOBAL", &["SI", "CI", "VI"]),
        ("SOUTHERNISLANDS", &["SI", "CI", "VI"]),
    ],
    ..USUAL
};

const AARCH64: Habits = Habits {
    architectures: &[
        ("aarch64_be*", &["BE"]),
        ("arm64_32*", &["ILP32", "LE"]),
        ("aarch64*", &["LE"]),
        ("arm64*", &["LE"]),
    ],
    nicknames: &[("+fullfp16", &["FP16"]), ("-fullfp16", &["NOFP16"])],
    selectors: [&["SD", "SDAG"], &["GI", "GISEL"], &["FAST", "FASTISEL"]],
    says_absence: true,
    order: [
        Selector,
        Extension,
        Architecture,
        Generation,
        Processor,
        System,
        Setting,
    ],
    says_check: true,
    ..USUAL
};

const ARM: Habits = Habits {
    architectures: &[
        ("armeb*", &["BE", "ARM"]),
        ("thumbeb*", &["BE", "THUMB"]),
        ("armv6*", &["ARM", "LE", "ARMV6"]),
        ("armv7*", &["ARM", "LE", "ARMV7"]),
        ("armv8*", &["ARM", "LE", "ARMV8"]),
        ("arm*", &["ARM", "LE"]),
        ("thumbv6m*", &["THUMB", "LE", "V6M"]),
        ("thumbv7em*", &["THUMB", "LE", "V7EM"]),
        ("thumbv7m*", &["THUMB", "LE", "V7M"]),
        ("thumbv7*", &["THUMB", "LE", "THUMBV7"]),
        ("thumbv8*", &["THUMB", "LE", "THUMBV8"]),
        ("thumb*", &["THUMB", "LE"]),
    ],
    nicknames: AARCH64.nicknames,
    order: [
        Architecture,
        Generation,
        Selector,
        Extension,
        Processor,
        Setting,
        System,
    ],
    says_check: true,
    ..USUAL
};

const POWERPC: Habits = Habits {
    architectures: &[
        ("powerpc-ibm-aix*", &["AIX32", "PPC32", "BE"]),
        ("powerpc64-ibm-aix*", &["AIX64", "PPC64", "BE"]),
        ("powerpc64le*", &["LE", "PPC64LE", "PPC64"]),
        ("ppc64le*", &["LE", "PPC64LE", "PPC64"]),
        ("powerpc64*", &["BE", "PPC64"]),
        ("ppc64*", &["BE", "PPC64"]),
        ("powerpcle*", &["PPC32", "LE"]),
        ("powerpc*", &["PPC32", "BE"]),
        ("ppc*", &["PPC32", "BE"]),
    ],
    nicknames: &[
        ("pwr7", &["P7", "PWR7"]),
        ("pwr8", &["P8", "PWR8"]),
        ("pwr9", &["P9", "PWR9"]),
        ("pwr10", &["P10", "PWR10"]),
    ],
    tacit: &[Architecture],
    says_check: true,
    ..USUAL
};

const MIPS: Habits = Habits {
    architectures: &[
        ("mips64el*", &["MIPS64", "LE"]),
        ("mips64*", &["MIPS64", "BE"]),
        ("mipsel*", &["MIPS32", "LE"]),
        ("mips-*", &["MIPS32", "BE"]),
        ("mips", &["MIPS32", "BE"]),
    ],
    nicknames: &[("+micromips", &["MM"])],
    ..USUAL
};

const SPARC: Habits = Habits {
    architectures: &[("sparcv9*", &["SPARC64", "V9"])],
    ..USUAL
};
