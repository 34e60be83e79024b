//! Renames the locals of a body so that as many of its old check lines as possible stay as they are.

mod align;

use indexmap::IndexSet;
use itertools::Itertools;
use recheck_base::scan::{Scan, is_digit};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::variables::{Scanned, Variables};
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Block;
use crate::syntax::label::IrLabel;
use crate::syntax::test::Test;
use align::{Aligner, Shaped};

/// Stands for a variable in the shape of a line.
const HOLE: u8 = 0;

/// The patterns of the old checks, by function and prefix.
#[derive(Default)]
pub(super) struct OldChecks<'a>(Blocks<'a>);

type Blocks<'a> = FxHashMap<(Vec<u8>, &'a [u8]), Vec<&'a [u8]>>;

impl<'a> OldChecks<'a> {
    pub(super) fn new(test: &Test<'a>) -> Self {
        let read = |block: &Block<'a>| {
            let IrLabel { head, name, rest } = IrLabel::parse(block.label?.pattern())?;
            // Parity: a block whose label ends before the `(`, as in format 1, does not pass on its
            // variables' names.
            if !rest.trim_ascii_start().starts_with(b"(") || head.ends_with(b"}}") {
                return None;
            }
            // Parity: nor do the checks below any other line within a block.
            let checks = test
                .checks
                .of(block)
                .skip_while(|check| check.directive != Directive::Label);
            let body = checks
                .tuple_windows()
                .map_while(|(above, check)| (check.index == above.index + 1).then_some(check));
            let body = body
                .filter(|check| check.directive != Directive::Same)
                .map(|check| check.pattern());
            (head.is_empty() || head.starts_with(b"define "))
                .then(|| ((name.into_owned(), block.prefix), body.collect()))
        };
        Self(test.checks.blocks.iter().filter_map(read).collect())
    }

    pub(super) fn of<'s>(&'s self, function: &[u8], prefix: &'s str) -> &'s [&'s [u8]] {
        let blocks: &'s Blocks<'s> = &self.0;
        blocks
            .get(&(function.into(), prefix.as_bytes()))
            .map_or(&[], Vec::as_slice)
    }
}

type Interner = IndexSet<Vec<u8>, FxBuildHasher>;

fn intern(interner: &mut Interner, text: &[u8]) -> usize {
    interner
        .get_index_of(text)
        .unwrap_or_else(|| interner.insert_full(text.into()).0)
}

/// The first `fixed` values, which are those of the signature, keep their names, as do all but locals.
pub(super) fn rename(
    variables: &mut Variables<'_, '_>,
    fixed: usize,
    body: &[Scanned<'_>],
    old: &[&[u8]],
) {
    if old.is_empty() {
        return;
    }
    let (mut shapes, mut names) = (Interner::default(), Interner::default());
    let name_of: Vec<usize> = variables
        .values
        .iter()
        .map(|value| intern(&mut names, &value.name))
        .collect();
    let new_count = names.len();
    let mut shape = Vec::new();
    let new: Vec<Shaped> = body
        .iter()
        .map(|line| shape_of_new(line, &name_of, &mut shape, &mut shapes))
        .collect();
    let old: Vec<Shaped> = old
        .iter()
        .map(|line| shape_of_old(line, &mut names, &mut shape, &mut shapes))
        .collect();

    let mut is_taken: Vec<bool> = names
        .iter()
        .map(|name| variables.is_visible(name))
        .collect();
    for (index, value) in variables.values.iter().enumerate() {
        is_taken[name_of[index]] |= index < fixed || !value.is_local();
    }
    let (mut settled, mut is_taken) = Aligner::new(&old, &new, is_taken).run();

    for name in 0..new_count {
        if settled[name].is_none() && !is_taken[name] {
            (settled[name], is_taken[name]) = (Some(name), true);
        }
    }
    let mut numberer = Numberer::default();
    for name in 0..new_count {
        if settled[name].is_some() {
            continue;
        }
        let free = numberer.next_free(&names[name], |candidate| {
            match names.get_index_of(candidate) {
                Some(known) => is_taken[known],
                None => variables.is_visible(candidate),
            }
        });
        let free = intern(&mut names, &free);
        is_taken.resize(names.len(), false);
        (settled[name], is_taken[free]) = (Some(free), true);
    }

    for (value, &name) in variables.values.iter_mut().zip(&name_of) {
        if let Some(other) = settled[name].filter(|&settled| settled != name) {
            value.name = names[other].clone();
        }
    }
}

/// Finds free names by counting up.
#[derive(Default)]
struct Numberer {
    /// Where the search last ended, from each name that it passed.
    shortcuts: FxHashMap<(Vec<u8>, u64), u64>,
}

impl Numberer {
    fn next_free(&mut self, name: &[u8], is_taken: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let digits = name
            .iter()
            .rev()
            .take(18)
            .take_while(|&&byte| is_digit(byte))
            .count();
        let (base, digits) = name.split_at(name.len() - digits);
        let mut number = digits.leading_number().map_or(1, |number| number as u64);
        let mut passed = Vec::new();
        loop {
            let candidate = [base, number.to_string().as_bytes()].concat();
            if !is_taken(&candidate) {
                self.shortcuts
                    .extend(passed.into_iter().map(|key| (key, number + 1)));
                return candidate;
            }
            let key = (base.to_vec(), number);
            number = self.shortcuts.get(&key).map_or(number + 1, |&next| next);
            passed.push(key);
        }
    }
}

fn shape_of_new(
    line: &Scanned<'_>,
    name_of: &[usize],
    shape: &mut Vec<u8>,
    shapes: &mut Interner,
) -> Shaped {
    shape.clear();
    let mut copied = 0;
    for (token, _) in &line.tokens {
        shape.extend(&line.text[copied..token.span.start]);
        shape.push(HOLE);
        copied = token.span.end;
    }
    shape.extend(&line.text[copied..]);
    Shaped {
        shape: intern(shapes, shape.trim_ascii()),
        holes: line
            .tokens
            .iter()
            .map(|&(_, value)| name_of[value])
            .collect(),
    }
}

/// Parity: the `#` or `@` before a variable is kept here, so lines that have one never pass on their names.
fn shape_of_old(
    mut line: &[u8],
    names: &mut Interner,
    shape: &mut Vec<u8>,
    shapes: &mut Interner,
) -> Shaped {
    shape.clear();
    let mut holes = Vec::new();
    let mut searched = 0;
    while let Some(at) = memchr::memchr(b'[', &line[searched..]).map(|at| searched + at) {
        let Some((name, mut rest)) = split_variable(&line[at..]) else {
            searched = at + 1;
            continue;
        };
        shape.extend(line[..at].trim_suffix(b"label %"));
        shape.push(HOLE);
        holes.push(intern(names, name));
        if at == 0 {
            rest = rest.after(":").unwrap_or(rest);
        }
        (line, searched) = (rest, 0);
    }
    shape.extend(line);
    Shaped {
        shape: intern(shapes, shape),
        holes,
    }
}

/// The name in a leading `[[NAME]]` or `[[NAME:text]]`, and what follows.
fn split_variable(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = text
        .after("[[")?
        .some_of(|byte| byte.is_ascii_uppercase() || is_digit(byte) || byte == b'_')?;
    let rest = rest.after(":").map_or(Some(rest), |pattern| {
        Some(pattern.some_of(|byte| byte != b']')?.1)
    })?;
    Some((name, rest.after("]]")?))
}
