//! What one checked line says: its opcode and its figures.

use std::borrow::Cow;

use std::hash::{Hash, Hasher};

use bstr::ByteSlice;
use recheck_base::scan::{Scan, extent, is_digit};
use recheck_checks::Idiom;
use rustc_hash::{FxHashMap, FxHasher};

use crate::figures::Figures;

use crate::words::{self, Class, Language, Word};

/// The instructions of IR that can stand without a result.
const IR_STATEMENTS: &[&str] = &[
    "store",
    "br",
    "ret",
    "call",
    "switch",
    "unreachable",
    "invoke",
    "fence",
    "resume",
    "indirectbr",
    "callbr",
    "cleanupret",
    "catchret",
];
const IR_CALL_LEADS: &[&str] = &["tail", "musttail", "notail"];

/// `Found costs of 1` is short for the same throughput, size, latency, and size and latency.
const COST_KINDS: i64 = 4;

pub(crate) struct Line<'a> {
    pub(crate) words: Vec<Word<'a>>,
    /// A hash of all but its names and registers.
    pub(crate) shape: u64,
    pub(crate) opcode: Option<Cow<'a, [u8]>>,
    pub(crate) figures: Figures,
    /// Its place in its [`Lexicon`].
    pub(crate) id: usize,
}

impl<'a> Line<'a> {
    fn new(id: usize, text: &'a [u8], language: &Language) -> Self {
        let words = words::split(text, language);
        let mut shape = FxHasher::default();
        for word in &words {
            (word.shape(), word.follows_space).hash(&mut shape);
        }
        let mut figures = Figures::default();
        let opcode = match language {
            Language::Assembly(idiom) => {
                figures = spills(&words, idiom);
                assembly_opcode(text, &words, idiom)
            }
            Language::Mir(_) => mir_opcode(&words).map(Cow::from),
            Language::Ir => ir_opcode(&words).map(Cow::from),
            Language::Globals => None,
            Language::Prose => {
                figures = costs(&words);
                prose_opcode(&words).map(Cow::from)
            }
        };
        figures.instructions = (opcode.is_some() && *language != Language::Prose).into();
        Self {
            words,
            shape: shape.finish(),
            opcode,
            figures,
            id,
        }
    }

    /// The opcode or, since `call` says little, the intrinsic that it calls, less its types.
    pub(crate) fn operation(&self) -> Option<&[u8]> {
        let opcode = self.opcode.as_deref()?;
        let is_intrinsic = |word: &&Word<'_>| word.text.starts_with(b"llvm.");
        let callee = (opcode == b"call").then(|| self.words.iter().find(is_intrinsic));
        let Some(mut name) = callee.flatten().map(|word| word.text) else {
            return Some(opcode);
        };
        while let Some((stem, suffix)) = name.rsplit_once_str(".")
            && suffix.iter().any(u8::is_ascii_digit)
        {
            name = stem;
        }
        Some(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Word<'a>> {
        self.words.iter().filter(|word| word.class == Class::Name)
    }
}

/// Reads each distinct line of one language once: most lines of a test are there many times.
pub(crate) struct Lexicon<'a> {
    pub(crate) language: Language,
    indices: FxHashMap<&'a [u8], usize>,
    lines: Vec<Line<'a>>,
}

impl<'a> Lexicon<'a> {
    pub(crate) fn new(language: Language) -> Self {
        Self {
            language,
            indices: FxHashMap::default(),
            lines: Vec::new(),
        }
    }

    /// The old and the new lines.
    pub(crate) fn read(
        &mut self,
        sides: [impl Iterator<Item = &'a [u8]>; 2],
    ) -> [Vec<&Line<'a>>; 2] {
        let mut index = |text: &'a [u8]| {
            *self.indices.entry(text).or_insert_with(|| {
                self.lines
                    .push(Line::new(self.lines.len(), text, &self.language));
                self.lines.len() - 1
            })
        };
        let sides: [Vec<usize>; 2] = sides.map(|texts| texts.map(&mut index).collect());
        sides.map(|indices| indices.into_iter().map(|at| &self.lines[at]).collect())
    }
}

fn assembly_opcode<'a>(text: &'a [u8], words: &[Word<'a>], idiom: &Idiom) -> Option<Cow<'a, [u8]>> {
    let code = &words[..words.partition_point(|word| !word.is_in_comment)];
    let mut fields = code.chunk_by(|_, next| !next.follows_space).peekable();
    // NVPTX's `@%p1` and x86's `{evex}` stand before the opcode.
    let is_guard = |field: &&[Word<'_>]| field[0].is_any(&["@", "{"]);
    let first = fields.find(|field| !is_guard(field))?;
    let is_label = first.last()?.is(":") && fields.peek().is_none();
    let is_assignment = code.iter().any(|word| word.is("=") && word.follows_space);
    match first[0].class {
        _ if is_label || first[0].text[0] == b'.' => None,
        Class::Register => Some(formula(code).into()),
        _ if is_assignment => Some(formula(code).into()),
        Class::Plain => {
            let spell = |field: &[Word<'a>]| {
                let spelling = &text[extent(text, field[0].text, field[field.len() - 1].text)];
                spelling.trim_suffix(b";")
            };
            let mut opcode = Cow::from(spell(first));
            let mut previous = first;
            for field in fields {
                if previous[0].is_any(idiom.opcode_leads) {
                    opcode.to_mut().extend([b" ", spell(field)].concat());
                }
                previous = field;
            }
            Some(opcode)
        }
        _ => None,
    }
}

/// Where instructions are written as `r0 = add(r1,#4)`, all but the operands stands for the opcode.
fn formula(code: &[Word<'_>]) -> Vec<u8> {
    let mut formula = Vec::new();
    for word in code {
        formula.extend(word.follows_space.then_some(b' '));
        formula.extend(match word.class {
            Class::Name | Class::Register | Class::Number => b"_",
            Class::Punctuation | Class::Plain => word.text,
        });
    }
    formula
}

fn spills(words: &[Word<'_>], idiom: &Idiom) -> Figures {
    // The comment goes on as `4-byte Folded Spill`; one that starts with the word says something else.
    let count = |mark: &str| {
        let is_marked = |pair: &[Word<'_>]| {
            pair[0].is_in_comment && pair[0].class == Class::Plain && pair[1].is(mark)
        };
        words.windows(2).any(is_marked).into()
    };
    Figures {
        spills: count(idiom.spill),
        reloads: count(idiom.reload),
        ..Figures::default()
    }
}

/// Flags are in lower case, and no opcode is.
fn mir_opcode<'a>(words: &[Word<'a>]) -> Option<&'a [u8]> {
    let is_opcode = |&(at, word): &(usize, &Word<'_>)| {
        word.class == Class::Plain
            && word.text[0].is_ascii_alphabetic()
            && (at == 0 || word.follows_space)
            && word.text.iter().any(u8::is_ascii_uppercase)
    };
    let (at, opcode) = words.iter().enumerate().find(is_opcode)?;
    let is_key = words.get(at + 1).is_some_and(|next| next.is(":"));
    (!is_key && words[0].class != Class::Punctuation).then_some(opcode.text)
}

fn ir_opcode<'a>(words: &[Word<'a>]) -> Option<&'a [u8]> {
    let (has_result, rest) = match words {
        [_, equals, rest @ ..] if equals.is("=") => (true, rest),
        _ => (false, words),
    };
    let opcode = rest.iter().find(|word| !word.is_any(IR_CALL_LEADS))?;
    let is_label = rest.get(1).is_some_and(|next| next.is(":"));
    (has_result || opcode.is_any(IR_STATEMENTS) && !is_label).then_some(opcode.text)
}

/// The opcode of any instruction that the line quotes, or else the word that it starts with.
fn prose_opcode<'a>(words: &[Word<'a>]) -> Option<&'a [u8]> {
    let is_alphabetic = |text: &&[u8]| text[0].is_ascii_alphabetic();
    let after_colons = (1..words.len()).filter(|&at| words[at - 1].is(":"));
    let quoted = [0]
        .into_iter()
        .chain(after_colons)
        .find_map(|at| ir_opcode(&words[at..]));
    quoted
        .or(words.first().map(|word| word.text))
        .filter(is_alphabetic)
}

fn costs(words: &[Word<'_>]) -> Figures {
    let figure = |word: &Word<'_>, times: i64| {
        let digits = word.text.run_of(is_digit).0.to_str().unwrap_or_default();
        Figures {
            cost: digits.parse().unwrap_or(0_i64).saturating_mul(times),
            invalid_costs: word.is("Invalid").into(),
            ..Figures::default()
        }
    };
    for at in 0..words.len() {
        match &words[at..] {
            [total, cycles, _, count] if total.is("Total") && cycles.is("Cycles") => {
                return figure(count, 1);
            }
            [invalid, cost, ..] if invalid.is("Invalid") && cost.is("cost") => {
                return figure(invalid, 1);
            }
            [cost, of, value, ..] if cost.is_any(&["cost", "Cost"]) && of.is("of") => {
                return figure(value, 1);
            }
            [costs, of, rest @ ..] if costs.is("costs") && of.is("of") => {
                let values = rest.split(|word| word.is("for")).next().unwrap_or_default();
                let times = if values.len() == 1 { COST_KINDS } else { 1 };
                let mut sum: Figures = values.iter().map(|value| figure(value, times)).sum();
                sum.invalid_costs = sum.invalid_costs.min(1);
                return sum;
            }
            _ => {}
        }
    }
    Figures::default()
}
