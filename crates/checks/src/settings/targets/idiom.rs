//! How each back end spells its instructions, as far as a review must know.

use super::operands::{self, Operands};

/// In a pattern, `#` stands for a number. The first pattern that matches counts, and a `%` may precede it.
type Spellings = &'static [&'static str];

/// How a back end spells its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Idiom {
    /// Its physical registers.
    pub registers: Spellings,
    /// Its virtual registers.
    pub virtual_registers: Spellings,
    /// Words after which the opcode goes on.
    pub opcode_leads: &'static [&'static str],
    /// Opcodes whose operand is a symbol, even if it is spelled like a register.
    pub calls: &'static [&'static str],
    /// The word that ends the comment on a spill.
    pub spill: &'static str,
    /// The word that ends the comment on a reload.
    pub reload: &'static str,
    /// What its instructions read and write, if that is known.
    pub operands: Option<&'static Operands>,
}

/// What LLVM prints for every target.
pub(super) const COMMON: Idiom = Idiom {
    registers: &[],
    virtual_registers: &[],
    opcode_leads: &[],
    calls: &[],
    spill: "Spill",
    reload: "Reload",
    operands: None,
};

pub(super) const fn with_registers(registers: Spellings) -> Idiom {
    Idiom {
        registers,
        ..COMMON
    }
}

pub(super) const X86: Idiom = Idiom {
    operands: Some(&operands::X86),
    opcode_leads: &[
        "lock", "rep", "repne", "notrack", "data16", "rex64", "xacquire", "xrelease",
    ],
    calls: &["calll", "callq"],
    ..with_registers(&[
        "xmm#", "ymm#", "zmm#", "rax", "eax", "rcx", "ecx", "rdx", "edx", "rsi", "esi", "rdi",
        "edi", "rbx", "ebx", "rsp", "esp", "rbp", "ebp", "r#", "r#d", "r#w", "r#b", "k#", "ax",
        "cx", "dx", "bx", "si", "di", "sp", "bp", "al", "cl", "dl", "bl", "ah", "ch", "dh", "bh",
        "sil", "dil", "spl", "bpl", "mm#", "tmm#", "%st(#)", "%st",
    ])
};

pub(super) const AARCH64: Idiom = Idiom {
    operands: Some(&operands::AARCH64),
    calls: &["bl", "b"],
    ..with_registers(&[
        "x#", "w#", "v#", "z#", "q#", "d#", "s#", "h#", "b#", "p#", "pn#", "za#", "sp", "wsp",
        "xzr", "wzr",
    ])
};

pub(super) const ARM: Idiom = Idiom {
    operands: Some(&operands::ARM),
    calls: &["bl", "b"],
    ..with_registers(&["r#", "q#", "d#", "s#", "sp", "lr", "pc"])
};

pub(super) const AMDGPU: Idiom = Idiom {
    operands: Some(&operands::AMDGPU),
    opcode_leads: &["::"],
    ..with_registers(&[
        "v#.l",
        "v#.h",
        "v#",
        "s#",
        "a#",
        "v[#:#]",
        "s[#:#]",
        "a[#:#]",
        "vcc",
        "vcc_lo",
        "vcc_hi",
        "exec",
        "exec_lo",
        "exec_hi",
        "m0",
        "ttmp#",
        "ttmp[#:#]",
        "T#.X",
        "T#.Y",
        "T#.Z",
        "T#.W",
        "T#",
    ])
};

pub(super) const RISCV: Idiom = Idiom {
    operands: Some(&operands::RISCV),
    calls: &["call", "tail"],
    ..with_registers(&[
        "a#", "s#", "t#", "v#", "fa#", "fs#", "ft#", "sp", "ra", "gp", "tp", "zero",
    ])
};

pub(super) const LOONGARCH: Idiom = with_registers(&[
    "$a#", "$s#", "$t#", "$vr#", "$xr#", "$fa#", "$fs#", "$ft#", "$fcc#", "$r#", "$f#", "$sp",
    "$fp", "$ra", "$tp", "$zero",
]);

pub(super) const MIPS: Idiom = with_registers(&[
    "$#", "$f#", "$w#", "$fcc#", "$ac#", "$sp", "$fp", "$gp", "$ra", "$zero",
]);

/// Without `-ppc-asm-full-reg-names`, a register is a bare number, and so reads as a constant.
pub(super) const POWERPC: Idiom = Idiom {
    calls: &["bl", "b"],
    ..with_registers(&[
        "r#", "f#", "v#", "vs#", "vsp#", "cr#", "acc#", "wacc#", "dmr#",
    ])
};

pub(super) const NVPTX: Idiom = Idiom {
    virtual_registers: &["%r#", "%rd#", "%rs#", "%rq#", "%f#", "%fd#", "%p#"],
    ..COMMON
};

pub(super) const WASM: Idiom = Idiom {
    virtual_registers: &["$#", "$push#", "$pop#"],
    ..COMMON
};

pub(super) const SPIRV: Idiom = Idiom {
    virtual_registers: &["%#"],
    ..COMMON
};

pub(super) const AVR: Idiom = with_registers(&["r#"]);
pub(super) const BPF: Idiom = with_registers(&["r#", "w#"]);
pub(super) const CSKY: Idiom = with_registers(&["a#", "l#", "t#", "r#", "vr#", "sp", "lr"]);
pub(super) const HEXAGON: Idiom = with_registers(&["r#:#", "r#", "v#:#", "v#", "p#", "q#"]);
pub(super) const LANAI: Idiom = with_registers(&["%r#", "%rv", "%rca", "%sp", "%fp", "%pc"]);
pub(super) const M68K: Idiom = with_registers(&["%d#", "%a#", "%fp#", "%sp"]);
pub(super) const SPARC: Idiom =
    with_registers(&["%i#", "%o#", "%l#", "%g#", "%f#", "%fcc#", "%sp", "%fp"]);
pub(super) const SYSTEMZ: Idiom = with_registers(&["%r#", "%f#", "%v#", "%a#"]);
pub(super) const VE: Idiom = with_registers(&["%s#", "%v#", "%vm#"]);
pub(super) const XTENSA: Idiom = with_registers(&["a#", "f#", "b#"]);
