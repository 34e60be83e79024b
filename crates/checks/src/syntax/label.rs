//! Which function a label check names.

use std::borrow::Cow;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_name};
use rustc_hash::FxHashSet;

use super::check_line::{CheckLine, Directive};
use super::outline::{machine_function_name, split_ir_name, unquote};
use super::pattern::literals;

/// A label of IR, such as `define i32 @f(`, cut around its name.
pub(crate) struct IrLabel<'a> {
    pub(crate) head: &'a [u8],
    pub(crate) name: Cow<'a, [u8]>,
    pub(crate) rest: &'a [u8],
}

impl<'a> IrLabel<'a> {
    pub(crate) fn parse(pattern: &'a [u8]) -> Option<Self> {
        // The first format writes `define {{[^@]+}}@f`.
        let start = pattern.find("}}@").map_or_default(|at| at + 2);
        let at = start + pattern[start..].find_byte(b'@')?;
        let (spelling, rest) = split_ir_name(&pattern[at + 1..])?;
        Some(Self {
            head: &pattern[..at],
            name: unquote(spelling),
            rest,
        })
    }
}

/// What a block lists, as far as its label tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    /// As under `f:`.
    Assembly,
    /// As under `name: f`.
    Mir,
    /// As under `define void @f(`.
    Ir,
    /// As under `'f'`.
    Analysis,
    Other,
}

impl Language {
    pub fn of(label: &[u8]) -> Self {
        match label {
            _ if label.starts_with(b"name:") => Self::Mir,
            [.., b':'] => Self::Assembly,
            _ if label.starts_with_any(&["define ", "define{", "@"]) => Self::Ir,
            [.., b'\''] => Self::Analysis,
            _ => Self::Other,
        }
    }
}

/// The name in a generated label, as far as the label alone tells.
pub fn name(pattern: &[u8]) -> Cow<'_, [u8]> {
    if let Some(symbol) = pattern.strip_suffix(b":") {
        unquote(symbol)
    } else if let Some(title) = pattern
        .find(" '")
        .filter(|_| Language::of(pattern) == Language::Analysis)
    {
        // A VPlan's label has a title before the quoted name.
        unquote(&pattern[title + 1..])
    } else if let Some(label) = IrLabel::parse(pattern) {
        label.name
    } else {
        let spelling = machine_function_name(pattern);
        unquote(spelling.unwrap_or(pattern.trim_end_with(|c| c == '(')))
    }
}

/// The names of some functions, by which label checks can be told apart.
#[derive(Default)]
pub struct Names<'a>(pub FxHashSet<&'a [u8]>);

impl<'a> Names<'a> {
    pub(crate) fn get(&self, name: &[u8]) -> Option<&'a [u8]> {
        self.0.get(name).copied()
    }

    pub(crate) fn without<'n>(mut self, names: impl Iterator<Item = &'n [u8]>) -> Self {
        for name in names {
            self.0.remove(name);
        }
        self
    }

    /// The function whose start `check` matches, however its label is spelled.
    pub fn labelled_by(&self, check: &CheckLine<'_>) -> Option<&'a [u8]> {
        let whole = check.pattern();
        let is_label = match check.directive {
            Directive::Label => true,
            Directive::Plain => {
                whole.ends_with(b":") || whole.starts_with_any(&["define ", "define{", "name:"])
            }
            _ => false,
        };
        if !is_label {
            return None;
        }
        let known = |name: &[u8]| self.get(name);
        let by_symbol = |symbol: &[u8]| undecorated(symbol).iter().find_map(|name| known(name));
        // A name of `--replace-value-regex` holds a pattern, and runs up to the arguments.
        let with_pattern = || whole.split_once_str("@")?.1.split_str("(").next();
        let first_word = || {
            let mut words = literals(whole).flat_map(|text| text.split(|&byte| !is_name(byte)));
            words.find(|word| !matches!(*word, b"" | b"name" | b"define"))
        };
        // A declared generator's label ends in the name, as `fn f(` does.
        let last_word = || {
            let text = literals(whole).last()?;
            let word = text
                .rsplit(|&byte| !is_name(byte))
                .find(|word| !word.is_empty());
            word.filter(|_| check.directive == Directive::Label && !whole.contains(&b'@'))
        };
        whole
            .strip_suffix(b":")
            .and_then(known)
            .or_else(|| known(with_pattern()?))
            .or_else(|| known(&name(whole)))
            .or_else(|| by_symbol(whole.strip_suffix(b":")?))
            .or_else(|| by_symbol(first_word()?))
            .or_else(|| known(last_word()?))
    }
}

/// The names in IR that a symbol in assembly may stand for, likeliest first.
pub(crate) fn undecorated(symbol: &[u8]) -> Vec<Vec<u8>> {
    const PREFIXES: &[&str] = &[
        "", "_", ".L", ".", "L_", "l_", "L", "$", "#", "@", "L..", ".L..",
    ];
    let symbol = unquote(symbol);
    let without_size = pattern!(r"@@?\d+$").replace(&symbol, &b""[..]);
    let mut names: Vec<Vec<u8>> = Vec::new();
    for stem in [&symbol, &without_size] {
        names.extend(
            PREFIXES
                .iter()
                .filter_map(|prefix| stem.after(prefix))
                .map(Vec::from),
        );
    }
    // A name that starts with byte 1 is exempt from decoration.
    names.push([&[1], &symbol[..]].concat());
    names.extend(symbol.after("?").map(|_| symbol.replace("$$h", "")));
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_generators_label_gives_the_name() {
        let labels = [
            "f:",
            "f(",
            "'f'",
            "VPlan for loop in 'f'",
            "name: f",
            "name: @f",
            "@f(",
            "define {{[^@]+}}@f",
            "define dso_local i32 @\"f\"(",
        ];
        for label in labels {
            assert_eq!(&*super::name(label.as_bytes()), b"f", "{label}");
        }
    }
}
