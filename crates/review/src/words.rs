//! Cuts a checked line into words, and tells names and registers from the rest.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_blank, is_digit, is_word};
use recheck_checks::Idiom;
use recheck_checks::syntax::label;
use recheck_checks::syntax::pattern::variable_len;

/// What the lines of a block are written in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Assembly(Idiom),
    Mir(Idiom),
    Ir,
    /// The variables, attributes and metadata of IR.
    Globals,
    /// What an analysis, llvm-mca or any other tool reports.
    Prose,
}

impl Language {
    pub(crate) fn new(listed: label::Language, idiom: Idiom) -> Self {
        match listed {
            label::Language::Assembly => Self::Assembly(idiom),
            label::Language::Mir => Self::Mir(idiom),
            label::Language::Ir => Self::Ir,
            label::Language::Analysis | label::Language::Other => Self::Prose,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Class {
    /// A FileCheck variable, an IR value, a virtual register or a local label.
    Name,
    /// A physical register.
    Register,
    Number,
    Punctuation,
    Plain,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) class: Class,
    pub(crate) follows_space: bool,
    pub(crate) is_in_comment: bool,
}

impl<'a> Word<'a> {
    /// What is left of it when names and registers do not count.
    pub(crate) fn shape(&self) -> (Class, &'a [u8]) {
        match self.class {
            Class::Name | Class::Register => (self.class, b""),
            _ => (self.class, self.text),
        }
    }

    /// A name, spelled the same where it is defined and where it is used.
    pub(crate) fn name(&self) -> &'a [u8] {
        let text = self.text.after("%").unwrap_or(self.text);
        match text.strip_suffix(b"]]") {
            Some(variable) => variable.run_of(|byte| byte != b':').0,
            None => text,
        }
    }

    /// Whether it defines a FileCheck variable or uses one, if it does either.
    pub(crate) fn defines_variable(&self) -> Option<bool> {
        (self.class == Class::Name && self.text.ends_with(b"]]")).then(|| self.text.contains(&b':'))
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub(crate) fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }
}

/// What follows the `.L`, `L`, `$` or the like of a label that the compiler numbers.
const LOCAL_LABELS: &[&str] = &[
    "BB#_#",
    "CPI#_#",
    "JTI#_#",
    "tmp#",
    "pcrel_hi#",
    "tlsdesc_hi#",
    "loh#",
    "PC#_#",
    "#$pb",
    "C#",
    "post_getpc#",
    "post_addpc#",
    "func_begin#",
    "func_end#",
    "exception#",
];

/// Operands of MIR that start with `%`, and are neither registers nor labels.
const MIR_SYMBOLS: &[&str] = &[
    "%stack.",
    "%fixed-stack.",
    "%const.",
    "%jump-table.",
    "%subreg.",
];

/// How far the end of a `{{…}}` is looked for.
const MAX_REGEX_BYTES: usize = 1000;

/// x86's checks spell the start of a shuffle comment so.
const SCRUBBED_MARKER: &str = "{{.*#+}}";

pub(crate) fn split<'a>(line: &'a [u8], language: &Language) -> Vec<Word<'a>> {
    let mut words: Vec<Word<'a>> = Vec::with_capacity(line.len() / 3 + 1);
    let (mut rest, mut is_in_comment) = (line, false);
    loop {
        let (space, text) = rest.run_of(is_blank);
        if text.is_empty() {
            return words;
        }
        let follows_space = !space.is_empty();
        let (len, class) = match language {
            Language::Assembly(idiom) => {
                is_in_comment |= (follows_space || words.is_empty()) && starts_comment(text);
                let is_callee = matches!(&words[..], [opcode] if opcode.is_any(idiom.calls));
                match assembly_word(text, idiom, is_in_comment) {
                    (len, Class::Register) if is_callee => (len, Class::Plain),
                    word => word,
                }
            }
            Language::Mir(_) => mir_word(text),
            Language::Ir if words.is_empty() && is_ir_label(text) => (text.len() - 1, Class::Name),
            Language::Ir | Language::Globals | Language::Prose => ir_word(text),
        };
        words.push(Word {
            text: &text[..len],
            class,
            follows_space,
            is_in_comment,
        });
        rest = &text[len..];
    }
}

fn starts_comment(text: &[u8]) -> bool {
    match text {
        [b'#' | b'@' | b'!', b' ', ..] | [b';', ..] | [b'/', b'/', ..] => true,
        _ => text.after(SCRUBBED_MARKER).is_some(),
    }
}

fn is_ir_label(line: &[u8]) -> bool {
    line.strip_suffix(b":")
        .is_some_and(|name| name.is_all(is_in_ir_word))
}

fn is_in_symbol(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'.' | b'$') || !byte.is_ascii()
}

fn is_in_ir_word(byte: u8) -> bool {
    is_in_symbol(byte) || byte == b'-'
}

/// The length and the class of the first word, whatever the language.
fn any_word(text: &[u8], is_inside: impl Fn(u8) -> bool) -> (usize, Class) {
    let len = || 1 + text[1..].run_of(&is_inside).0.len();
    match text {
        [b'[', b'[', ..] if let Some(len) = variable_len(text) => (len, Class::Name),
        [b'%', b'[', ..] if let Some(len) = variable_len(&text[1..]) => (len + 1, Class::Name),
        [b'{', b'{', ..] if let Some(end) = text[..text.len().min(MAX_REGEX_BYTES)].find("}}") => {
            (end + 2, Class::Plain)
        }
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => (len(), Class::Number),
        [b'$', b'0'..=b'9' | b'-', ..] => (1, Class::Punctuation),
        [b'%' | b'.', next, ..] if is_inside(*next) => (len(), Class::Plain),
        [first, ..] if is_in_symbol(*first) && *first != b'.' => (len(), Class::Plain),
        [b':', b':', ..] => (2, Class::Punctuation),
        _ => (1, Class::Punctuation),
    }
}

fn ir_word(text: &[u8]) -> (usize, Class) {
    if let Some(end) = text.after("%\"").and_then(|name| name.find_byte(b'"')) {
        return (end + 3, Class::Name);
    }
    match any_word(text, is_in_ir_word) {
        (len, Class::Plain) if text[0] == b'%' && !names_type(&text[..len]) => (len, Class::Name),
        word => word,
    }
}

fn names_type(word: &[u8]) -> bool {
    word.starts_with_any(&["%struct.", "%class.", "%union."])
}

fn mir_word(text: &[u8]) -> (usize, Class) {
    // A subregister or a block's name in IR may follow the number.
    if let Some(len) = first_match(&["%#", "%bb.#", "bb.#"], text) {
        return (len, Class::Name);
    }
    match ir_word(text) {
        (len, Class::Name) if text.starts_with_any(MIR_SYMBOLS) => (len, Class::Plain),
        (len, Class::Plain) if text[0] == b'$' && &text[..len] != b"$noreg" => {
            (len, Class::Register)
        }
        word => word,
    }
}

fn assembly_word(text: &[u8], idiom: &Idiom, is_in_comment: bool) -> (usize, Class) {
    let (len, class) = any_word(text, is_in_symbol);
    if class != Class::Plain && text[0] != b'$' {
        return (len, class);
    }
    let register = || {
        let behind_sigil = || first_match(idiom.registers, text.after("%")?).map(|len| len + 1);
        behind_sigil().or_else(|| first_match(idiom.registers, text))
    };
    // Comments name blocks and registers as MIR does.
    match text[0] {
        b'%' if is_in_comment => (len, Class::Name),
        b'$' if is_in_comment && len > 1 => (len, Class::Register),
        _ if let Some(len) = register() => (len, Class::Register),
        _ if let Some(len) = first_match(idiom.virtual_registers, text) => (len, Class::Name),
        _ if is_local_label(&text[..len]) => (len, Class::Name),
        _ => (len, class),
    }
}

fn is_local_label(word: &[u8]) -> bool {
    let (lead, stem) = word.run_of(|byte| matches!(byte, b'.' | b'$' | b'L' | b'_'));
    (!lead.is_empty() || stem.starts_with(b"BB"))
        && first_match(LOCAL_LABELS, stem) == Some(stem.len())
}

/// The length of the word at the start of `text` that one of the patterns matches. `#` stands for a number.
pub(crate) fn first_match(patterns: &[&str], text: &[u8]) -> Option<usize> {
    patterns.iter().find_map(|pattern| {
        let mut rest = text;
        for wanted in pattern.bytes() {
            rest = match wanted {
                b'#' => rest.some_of(is_digit)?.1,
                _ if rest.first() == Some(&wanted) => &rest[1..],
                _ => return None,
            };
        }
        let goes_on = rest
            .first()
            .is_some_and(|&byte| is_word(byte) || byte == b'$');
        (!goes_on).then_some(text.len() - rest.len())
    })
}
