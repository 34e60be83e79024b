//! What one line of assembly or MIR reads and writes.

use std::hash::BuildHasher;
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::{Scan, is_digit};
use recheck_checks::operands::{COMMUTATIVE, CONSTANT_OF_EQUALS, ORDERED, Operands, Results};
use rustc_hash::FxBuildHasher;

use crate::line::Line;
use crate::renaming::mix;
use crate::words::{Class, Language, Word, first_match};

/// The smallest part of a register that has a name, or a spill slot.
pub(super) type Cell = u64;

/// No register is made of more cells than this.
const MAX_CELLS: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Register {
    first: Cell,
    count: u64,
    /// It tells `w0` from `x0`, and not from `w1`.
    pub(super) width: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Control {
    #[default]
    Continues,
    Label,
    Call,
    /// The next line is not reached from here.
    Jump,
}

#[derive(Default)]
pub(super) struct Operation {
    /// A hash of the opcode, the constants and the widths of the results.
    pub(super) shape: u64,
    pub(super) sources: Vec<Register>,
    pub(super) results: Vec<Register>,
    pub(super) is_commutative: bool,
    pub(super) is_copy: bool,
}

#[derive(Default)]
pub(super) struct Effect {
    pub(super) operations: Vec<Operation>,
    pub(super) control: Control,
    /// If it may be a return, the registers that can hold the result.
    pub(super) returned: Vec<Register>,
    /// A hash of the label that it defines, or may jump to.
    pub(super) label: Option<u64>,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    mix(FxBuildHasher.hash_one(value), 0)
}

impl Register {
    fn named(name: &[u8], target: Option<&Operands>) -> Self {
        let name = name.trim_start_with(|sigil| sigil == '%' || sigil == '$');
        let groups = target.map_or_default(|target| target.overlaps);
        for (group, views) in groups.iter().enumerate() {
            let Some((position, view)) = views
                .iter()
                .find_position(|view| first_match(&[view.spelling], name) == Some(name.len()))
            else {
                continue;
            };
            let numbers = name
                .split(|&byte| !is_digit(byte))
                .filter_map(<[u8]>::leading_number);
            let (low, high) = numbers
                .map(|number| number as u64 % (1 << 16))
                .minmax()
                .into_option()
                .unwrap_or_default();
            let size = u64::from(view.size);
            let count = view
                .part
                .map_or((high - low + 1) * size, |_| 1)
                .min(MAX_CELLS);
            return Self {
                first: hash(group).wrapping_add(low * size + view.part.map_or(0, u64::from)),
                count,
                // The two halves of a register are as wide as each other.
                width: hash((view.part.map_or(position, |_| 0), count)),
            };
        }
        Self::single(hash(name))
    }

    /// `$vgpr0_vgpr1` is two registers, and `$f10_d` and `$vgpr0_lo16` are one.
    fn in_mir(name: &[u8], target: Option<&Operands>) -> impl Iterator<Item = Self> {
        let is_register = |part: &&[u8]| {
            part.last().is_some_and(u8::is_ascii_digit) && !part.starts_with_any(&["lo", "hi"])
        };
        let parts = name
            .split_str("_")
            .filter(is_register)
            .pad_using(1, move |_| name);
        parts.map(move |part| Self::named(part, target))
    }

    fn returned(target: &Operands) -> Vec<Self> {
        target
            .returned
            .iter()
            .map(|name| Self::named(name.as_bytes(), Some(target)))
            .collect()
    }

    fn single(first: Cell) -> Self {
        Self {
            first,
            count: 1,
            width: 0,
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.count).map(|index| self.first.wrapping_add(index))
    }
}

impl Effect {
    pub(super) fn of(line: &Line<'_>, language: &Language) -> Self {
        let label = || {
            line.names()
                .find(|name| !name.is_in_comment && name.text.contains_str("BB"))
                .map(|name| hash(name.text))
        };
        match (language, &line.opcode) {
            (Language::Assembly(idiom), Some(opcode)) if let Some(target) = idiom.operands => {
                let halves = line.words.split(|word| word.is("::"));
                let opcode = [opcode, &b" "[..]].concat();
                let control = if opcode.starts_with_any(target.calls) {
                    Control::Call
                } else if opcode.starts_with_any(target.jumps) {
                    Control::Jump
                } else {
                    Control::Continues
                };
                Self {
                    operations: halves.map(|words| assembly(line, words, target)).collect(),
                    returned: if control == Control::Jump {
                        Register::returned(target)
                    } else {
                        Vec::new()
                    },
                    control,
                    label: label(),
                }
            }
            (Language::Mir(idiom), Some(opcode)) => Self {
                operations: vec![mir(line, opcode, idiom.operands)],
                ..Self::default()
            },
            (Language::Assembly(_), None)
                if line.words.get(1).is_some_and(|word| word.is(":")) && label().is_some() =>
            {
                Self {
                    control: Control::Label,
                    label: label(),
                    ..Self::default()
                }
            }
            // After `# implicit-def: $xmm1`, what the register held before makes no difference.
            (Language::Assembly(idiom), None)
                if let [_, first, .., name] = line.words[..]
                    && first.is("implicit") =>
            {
                let results = Register::in_mir(name.text, idiom.operands).collect();
                Self {
                    operations: vec![Operation {
                        results,
                        ..Operation::default()
                    }],
                    ..Self::default()
                }
            }
            _ => Self::default(),
        }
    }
}

impl Operation {
    fn new(opcode: &[u8], shape: u64, [results, mut sources]: [Vec<Register>; 2]) -> Self {
        let opcode = opcode.to_ascii_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| opcode.contains_str(part));
        if has(CONSTANT_OF_EQUALS) && sources.len() > 1 && sources.iter().all_equal() {
            sources.clear();
        }
        Self {
            shape: results.iter().map(|result| result.width).fold(shape, mix),
            is_commutative: has(COMMUTATIVE) && !has(ORDERED),
            is_copy: false,
            results,
            sources,
        }
    }

    fn copying_if(self, condition: bool) -> Self {
        let size =
            |registers: &[Register]| registers.iter().map(|register| register.count).sum::<u64>();
        Self {
            is_copy: condition
                && self.results.len() == self.sources.len()
                && size(&self.results) == size(&self.sources),
            ..self
        }
    }
}

/// Cuts at the commas that stand in no brackets.
fn operands<'w, 'a>(words: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    let mut depth = 0_i32;
    let is_separator = |word: &Word<'_>| {
        depth +=
            i32::from(word.is_any(&["(", "[", "{"])) - i32::from(word.is_any(&[")", "]", "}"]));
        depth == 0 && word.is(",")
    };
    words
        .split(is_separator)
        .filter(|operand| !operand.is_empty())
        .collect()
}

/// The indices of the operands that are written, or `None` if the results are in registers that none names.
fn result_operands(
    opcode: &[u8],
    operands: &[&[Word<'_>]],
    target: &Operands,
) -> Option<Range<usize>> {
    let width = |operand: &[Word<'_>]| Register::named(operand[0].text, Some(target)).width;
    Some(match (target.results_of(opcode), operands) {
        (Results::Returned, _) => return None,
        (Results::None | Results::Ignored, _) => 0..0,
        (Results::FirstOrPair, [first, second, _, ..]) if width(first) == width(second) => 0..2,
        (Results::First | Results::FirstOrPair, _) => 0..1,
        (Results::FirstTwo, _) => 0..2,
        (Results::AllButTwo, _) => 0..operands.len().saturating_sub(2),
        (Results::Last, _) => operands.len().saturating_sub(1)..operands.len(),
    })
}

fn registers(words: &[Word<'_>], target: &Operands) -> Vec<Register> {
    let names = words.iter().filter(|word| word.class == Class::Register);
    names
        .map(|word| Register::named(word.text, Some(target)))
        .collect()
}

/// Whether an operand is a register or a list of them, and not an address or a constant.
fn is_register(operand: &[Word<'_>]) -> bool {
    operand[0].class == Class::Register || operand[0].is("{")
}

/// The spill slots at the address among the `operands`, one for each of the `spilled` registers.
fn slots(operands: &[&[Word<'_>]], spilled: &[Register]) -> Vec<Register> {
    let address = operands
        .iter()
        .filter(|operand| !is_register(operand))
        .flat_map(|operand| *operand);
    let address = hash(address.map(|word| word.text).collect_vec());
    let slot = |(index, like): (u64, &Register)| Register {
        first: mix(address, index),
        ..*like
    };
    (0..).zip(spilled).map(slot).collect()
}

/// The registers that an instruction writes, and those that it reads.
fn results_and_sources(
    opcode: &[u8],
    operands: &[&[Word<'_>]],
    target: &Operands,
) -> [Vec<Register>; 2] {
    let reads_result = opcode.starts_with_any(target.accumulate)
        || operands.len() <= 2 && opcode.starts_with_any(target.update);
    let (written, mut results) = match result_operands(opcode, operands, target) {
        Some(written) => (written, Vec::new()),
        None => (0..0, Register::returned(target)),
    };
    let mut sources = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        let named = registers(operand, target);
        let count = match operand[0] {
            _ if !written.contains(&index) || !is_register(operand) => 0,
            first if first.is("{") => named.len(),
            // What follows a single register is a mask, as in `%zmm0 {%k1}`.
            _ => 1,
        };
        if !operand[0].is_any(target.constants) {
            results.extend(&named[..count]);
        }
        sources.extend(&named[if reads_result { 0 } else { count }..]);
    }
    [results, sources]
}

fn assembly(line: &Line<'_>, words: &[Word<'_>], target: &Operands) -> Operation {
    let (code, comment) = words.split_at(words.partition_point(|word| !word.is_in_comment));
    let Some((opcode, rest)) = code.split_first() else {
        return Operation::default();
    };
    // The checks of an x86 shuffle have only its comment: `pshufd {{.*#+}} xmm0 = xmm1[1,0,3,2]`.
    if rest.is_empty()
        && let Some(equals) = comment.iter().position(|word| word.is("="))
    {
        let [mut results, sources] =
            [&comment[..equals], &comment[equals..]].map(|side| registers(side, target));
        results.truncate(1);
        return Operation::new(b"", line.shape, [results, sources]);
    }

    let (opcode, operands) = ([opcode.text, b" "].concat(), operands(rest));
    let shape = hash(code.iter().map(Word::shape).collect_vec());
    // A spill or a reload is a copy, so which slot a value goes to makes no difference.
    let copy = |registers| Operation::new(b"", shape, registers).copying_if(true);
    let [results, sources] = results_and_sources(&opcode, &operands, target);
    let is_load = operands.len() == results.len() + 1 && !opcode.starts_with_any(target.update);
    if target.results_of(&opcode) == Results::Ignored {
        Operation::default()
    } else if line.figures.spills > 0 {
        let spilled = operands.iter().filter(|operand| is_register(operand));
        let spilled = spilled
            .flat_map(|operand| registers(operand, target))
            .collect_vec();
        copy([slots(&operands, &spilled), spilled])
    } else if line.figures.reloads > 0 && is_load {
        let slots = slots(&operands, &results);
        copy([results, slots])
    } else {
        let is_whole = |operand: &&[Word<'_>]| {
            operand[0].class == Class::Register && !operand.iter().any(|word| word.is("["))
        };
        let is_copy = opcode.starts_with_any(target.copies)
            && operands.len() == 2
            && operands.iter().all(is_whole);
        Operation::new(&opcode, shape, [results, sources]).copying_if(is_copy)
    }
}

/// In MIR, results stand before `=` or after `implicit-def`.
fn mir(line: &Line<'_>, opcode: &[u8], target: Option<&Operands>) -> Operation {
    let equals = line.words.iter().position(|word| word.is("=")).unwrap_or(0);
    let (mut results, mut sources, mut follows_def) = (Vec::new(), Vec::new(), false);
    for (index, word) in line.words.iter().enumerate() {
        follows_def = word.is("implicit-def") || follows_def && !word.is(",");
        let side = if index < equals || follows_def {
            &mut results
        } else {
            &mut sources
        };
        match word.class {
            Class::Register => side.extend(Register::in_mir(word.text, target)),
            Class::Name if !word.text.contains_str("bb.") => {
                side.push(Register::single(hash(word.name())))
            }
            _ => {}
        }
    }
    Operation::new(opcode, line.shape, [results, sources]).copying_if(opcode == b"COPY")
}
