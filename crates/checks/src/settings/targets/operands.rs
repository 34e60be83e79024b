//! What each back end's instructions read and write, as far as a review must know to follow values.
//!
//! An opcode that is missing here costs a missed or a false suspicion, and nothing else.

use recheck_base::scan::Scan;

/// Opcodes, each given by its start, or in full with a space at its end.
type Opcodes = &'static [&'static str];

/// Which operands of an instruction are its results.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Results {
    /// As in a store.
    None,
    /// As in `add a0, a1, a2`.
    First,
    /// As in `ldp x0, x1, [sp]`.
    FirstTwo,
    /// The first two if they are of one size, as in `vmov r0, r1, d0`, and otherwise the first.
    FirstOrPair,
    /// All but the last two, as in `v_add_u32 v0, vcc, v1, v2`.
    AllButTwo,
    /// It only saves or restores registers, so which ones makes no difference.
    Ignored,
    /// As in `addl %esi, %eax`.
    Last,
    /// Those in [`Operands::returned`], which no operand names.
    Returned,
}

/// One way to name a register, or several, such as `w#` or `v[#:#]`.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct View {
    /// `#` stands for a number.
    pub spelling: &'static str,
    /// How many of the smallest registers it covers. On ARM, `q1` is `s4` to `s7`.
    pub size: u32,
    /// The only one of those that it names, as `v1.h` does on AMDGPU.
    pub part: Option<u32>,
}

/// How a back end's instructions use their operands.
#[derive(Debug, PartialEq, Hash)]
pub struct Operands {
    /// The views in each group overlap, where their numbers agree.
    pub overlaps: &'static [&'static [View]],
    /// The first row with the opcode counts. An empty opcode stands for all the others.
    pub results: &'static [(Results, Opcodes)],
    /// Instructions that also read their result's old value, unless they have more than two operands.
    pub update: Opcodes,
    /// Instructions that always do.
    pub accumulate: Opcodes,
    /// Instructions that copy, if their operands are two registers.
    pub copies: Opcodes,
    /// Calls, whose arguments are in registers that no operand names.
    pub calls: Opcodes,
    /// Returns and other jumps after which the next line is not reached.
    pub jumps: Opcodes,
    /// The registers that a call leaves its result in.
    pub returned: &'static [&'static str],
    /// The registers that keep their value when they are written.
    pub constants: &'static [&'static str],
}

impl Operands {
    /// The results of an `opcode`, which ends in a space.
    pub fn results_of(&self, opcode: &[u8]) -> Results {
        let rows = [(Results::Returned, self.calls)]
            .into_iter()
            .chain(self.results.iter().copied());
        let mut rows = rows.filter(|(_, opcodes)| opcode.starts_with_any(opcodes));
        rows.next().map_or(Results::None, |(results, _)| results)
    }
}

/// Parts of the opcodes whose sources may trade places, in lower case.
pub const COMMUTATIVE: &[&str] = &[
    "add", "and", "or", "mul", "min", "max", "eq", "ne", "test", "tst", "avg", "fma", "mad", "mac",
    "mla", "mls", "msub", "abd", "cmp_lg", "cmp_o_", "cmp_u_",
];

/// Parts that make an exception to [`COMMUTATIVE`].
pub const ORDERED: &[&str] = &[
    "andn", "orn", "ror", "1add", "2add", "3add", "phadd", "store",
];

/// Parts of the opcodes whose result is a constant if all their operands are one register.
pub const CONSTANT_OF_EQUALS: &[&str] = &["xor", "pcmpeq", "sbb", "pternlog", "kxnor"];

const fn sized(spelling: &'static str, size: u32) -> View {
    View {
        spelling,
        size,
        part: None,
    }
}

const fn half(spelling: &'static str, part: u32) -> View {
    View {
        spelling,
        size: 2,
        part: Some(part),
    }
}

/// A group of views that each cover the whole register.
macro_rules! same {
    ($($spelling:literal)*) => { &[$(sized($spelling, 1)),*] };
}

pub(super) const X86: Operands = Operands {
    overlaps: &[
        same!("xmm#" "ymm#" "zmm#"),
        same!("r#" "r#d" "r#w" "r#b"),
        same!("rax" "eax" "ax" "al" "ah"),
        same!("rbx" "ebx" "bx" "bl" "bh"),
        same!("rcx" "ecx" "cx" "cl" "ch"),
        same!("rdx" "edx" "dx" "dl" "dh"),
        same!("rsi" "esi" "si" "sil"),
        same!("rdi" "edi" "di" "dil"),
        same!("rbp" "ebp" "bp" "bpl"),
        same!("rsp" "esp" "sp" "spl"),
    ],
    results: &[
        (Results::FirstTwo, &["xchg"]),
        (
            Results::Returned,
            &[
                "mulb", "mulw", "mull", "mulq", "divb", "divw", "divl", "divq", "idiv",
            ],
        ),
        (
            Results::Last,
            &[
                "cmpeq", "cmpneq", "cmplt", "cmple", "cmpn", "cmpord", "cmpunord",
            ],
        ),
        (
            Results::None,
            &[
                "cmp", "test", "push", "j", "btl", "btq", "ucomi", "vucomi", "comi", "vcomi",
                "ptest", "vptest", "vtest", "kortest", "ktest",
            ],
        ),
        (Results::Last, &[""]),
    ],
    update: &[
        "ad", "sub", "sbb", "and", "or", "xor", "imul", "mul", "div", "min", "max", "sh", "sa",
        "rol", "neg", "not", "inc", "dec", "cmov", "cmp", "bswap", "padd", "psub", "pand", "por",
        "pxor", "pmul", "pmadd", "pmin", "pmax", "pavg", "pcmp", "psl", "psr", "pack", "punpck",
        "unpck",
    ],
    accumulate: &["vfm", "vfnm", "vpdp"],
    copies: &[
        "movb", "movw", "movl", "movq", "movap", "movdq", "vmovap", "vmovdq",
    ],
    calls: &["call"],
    jumps: &["jmp", "ret"],
    returned: &["rax", "rdx", "xmm0", "xmm1"],
    constants: &[],
};

pub(super) const AARCH64: Operands = Operands {
    overlaps: &[
        same!("x#" "w#"),
        same!("v#" "q#" "d#" "s#" "h#" "b#" "z#"),
        same!("p#" "pn#"),
        same!("xzr" "wzr"),
    ],
    results: &[
        (Results::First, &["stxr", "stlxr", "stxp", "stlxp"]),
        (Results::FirstTwo, &["ldp", "ldnp", "ldxp", "ldaxp"]),
        (
            Results::None,
            &[
                "st", "cmp ", "cmn", "tst", "ccm", "fcmp", "fccmp", "cb", "tbz", "tbnz", "br ",
                "ptest", "prf",
            ],
        ),
        (Results::First, &[""]),
    ],
    update: &[],
    accumulate: &[
        "movk", "bfi", "bfxil", "bsl", "bit", "bif", "mla", "mls", "fmla", "fmls", "mad ", "msb",
        "fmad ", "fmsb", "fnmad ", "fnmsb",
    ],
    copies: &["mov ", "fmov"],
    calls: &["bl"],
    jumps: &["b ", "br ", "ret"],
    returned: &["x0", "x1", "v0", "v1"],
    constants: &["xzr", "wzr"],
};

pub(super) const ARM: Operands = Operands {
    overlaps: &[&[sized("s#", 1), sized("d#", 2), sized("q#", 4)]],
    results: &[
        (Results::Ignored, &["push", "pop", "vpush", "vpop"]),
        (Results::FirstOrPair, &["vmov "]),
        (Results::First, &["strex"]),
        (Results::Last, &["ldm", "vldm"]),
        (
            Results::FirstTwo,
            &[
                "ldrd", "ldrexd", "umull", "smull", "umlal", "smlal", "umaal", "lsll", "asrl",
                "lsrl", "vzip", "vuzp", "vtrn",
            ],
        ),
        (
            Results::None,
            &[
                "st", "vst", "cmp", "cmn", "tst", "teq", "vcmp", "vpt", "vctp", "cb", "bx", "tb",
            ],
        ),
        (Results::First, &[""]),
    ],
    update: &[
        "add", "adc", "sub", "sbc", "and", "orr", "eor", "bic", "lsl", "lsr", "asr", "mul",
    ],
    accumulate: &[
        "movt", "bfi", "vmla", "vmls", "vfma", "vfms", "vbsl", "vbit", "vbif", "vins",
    ],
    copies: &["mov ", "movs ", "vmov ", "vmov.f"],
    calls: &["bl ", "blx"],
    jumps: &["b ", "b.w", "bx ", "pop ", "pop.w"],
    returned: &["r0", "r1", "r2", "r3", "q0"],
    constants: &[],
};

pub(super) const RISCV: Operands = Operands {
    overlaps: &[],
    results: &[
        (
            Results::None,
            &[
                "sb ", "sh ", "sw ", "sd ", "fsh", "fsw", "fsd", "beq", "bne", "blt", "bge", "ble",
                "bgt", "jr", "csrw", "csrs", "csrc", "fsrm ", "fsflags ", "vssseg", "vse8", "vse1",
                "vse3", "vse6", "vs1r", "vs2r", "vs4r", "vs8r", "vsm.", "vsse", "vsox", "vsux",
            ],
        ),
        (Results::First, &[""]),
    ],
    update: &[],
    accumulate: &["vmacc", "vmadd", "vfmacc", "vfmadd", "vslideup"],
    copies: &[
        "mv ", "fmv.s", "fmv.d ", "vmv1r", "vmv2r", "vmv4r", "vmv8r", "vmv.v.v",
    ],
    calls: &["call", "jalr"],
    jumps: &["j ", "jr", "ret", "tail"],
    returned: &["a0", "a1", "fa0", "fa1", "v8"],
    constants: &["zero"],
};

pub(super) const AMDGPU: Operands = Operands {
    overlaps: &[
        &[
            half("v#.l", 0),
            half("v#.h", 1),
            sized("v#", 2),
            sized("v[#:#]", 2),
            sized("vgpr#", 2),
        ],
        same!("s#" "s[#:#]" "sgpr#"),
        same!("a#" "a[#:#]" "agpr#"),
        same!("vcc" "vcc_lo"),
        same!("exec" "exec_lo"),
    ],
    results: &[
        (
            Results::AllButTwo,
            &[
                "v_add_u32",
                "v_sub_u32",
                "v_subrev_u32",
                "v_add_i32",
                "v_sub_i32",
                "v_subrev_i32",
            ],
        ),
        (
            Results::FirstTwo,
            &[
                "v_add_co",
                "v_sub_co",
                "v_subrev_co",
                "v_addc",
                "v_subb",
                "v_mad_u64",
                "v_mad_i64",
                "v_mad_co",
                "v_div_scale",
                "v_swap",
            ],
        ),
        (
            Results::None,
            &[
                "buffer_store",
                "global_store",
                "flat_store",
                "scratch_store",
                "image_store",
                "tbuffer_store",
                "ds_write",
                "ds_store",
                "s_store",
                "s_cmp",
                "s_bitcmp",
                "s_setpc",
                "s_set_pc",
                "s_setreg",
                "exp ",
            ],
        ),
        (Results::First, &[""]),
    ],
    update: &["s_addk", "s_mulk"],
    accumulate: &["v_mac", "v_fmac", "v_dual_fmac", "v_writelane"],
    copies: &["s_mov_b", "v_mov_b", "v_dual_mov", "v_accvgpr"],
    calls: &["s_swappc", "s_swap_pc"],
    jumps: &["s_branch", "s_setpc", "s_set_pc", "s_endpgm"],
    returned: &["v0", "v1", "v2", "v3"],
    constants: &[],
};
