//! Names the values in IR, and spells them as FileCheck variables.

use std::borrow::Cow;

use recheck_base::scan::{Scan, is_digit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tbaa::TypeNames;
use super::tokens::{Form, Space, ValueToken};

const NAMED_GLOBAL: &str = r#":[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*]]"#;

/// The values other than locals that the checks of one prefix have defined.
#[derive(Default)]
pub(super) struct GlobalVariables {
    /// The stem of each, and the number of the function whose checks define it.
    values: FxHashMap<(Space, Vec<u8>), (&'static str, usize)>,
    names: FxHashSet<Vec<u8>>,
}

impl GlobalVariables {
    pub(super) fn metadata(&self) -> impl Iterator<Item = &[u8]> {
        self.values
            .keys()
            .filter(|(space, _)| *space == Space::Metadata)
            .map(|(_, id)| &id[..])
    }
}

pub(super) struct Value<'a> {
    space: Space,
    id: Cow<'a, [u8]>,
    stem: &'static str,
    pub(super) name: Vec<u8>,
    /// The set of [`Form`]s that it has been met in.
    forms: u8,
    /// The number of the function whose checks defined it, if some already have.
    defined_in: Option<usize>,
}

impl Value<'_> {
    pub(super) fn is_local(&self) -> bool {
        self.space == Space::Local
    }
}

/// A line, and its tokens with the indices of their values.
pub(super) struct Scanned<'a> {
    pub(super) text: &'a [u8],
    pub(super) tokens: Vec<(ValueToken<'a>, usize)>,
}

/// What is the same for every variable of a block.
#[derive(Clone, Copy)]
pub(super) struct Spelling<'a> {
    /// Goes before a name that looks like that of a numbered value.
    pub(super) name_prefix: &'a str,
    pub(super) type_names: &'a TypeNames,
    /// Whether variables for all but locals must outlive a label under `--enable-var-scope`.
    pub(super) uses_dollar_names: bool,
    /// The number of the function being written.
    pub(super) function: usize,
    pub(super) keeps_leading_dots: bool,
}

/// The values of one block.
pub(super) struct Variables<'a, 't> {
    visible: Vec<&'t GlobalVariables>,
    spelling: Spelling<'t>,
    indices: FxHashMap<(Space, Cow<'a, [u8]>), usize>,
    pub(super) values: Vec<Value<'a>>,
    /// Whether the block uses a variable that another function's checks define.
    pub(super) crosses_label: bool,
}

impl<'a, 't> Variables<'a, 't> {
    pub(super) fn new(visible: Vec<&'t GlobalVariables>, spelling: Spelling<'t>) -> Self {
        Self {
            visible,
            spelling,
            indices: FxHashMap::default(),
            values: Vec::new(),
            crosses_label: false,
        }
    }

    pub(super) fn scan(
        &mut self,
        text: &'a [u8],
        tokens: impl Iterator<Item = ValueToken<'a>>,
    ) -> Scanned<'a> {
        Scanned {
            text,
            tokens: tokens
                .map(|token| (token.clone(), self.meet(&token)))
                .collect(),
        }
    }

    fn meet(&mut self, token: &ValueToken<'a>) -> usize {
        let spelled_out = token.id.after(".").map(|rest| [b"dot", rest].concat());
        let (id, word): (Cow<'a, [u8]>, _) = match &spelled_out {
            Some(word) if self.spelling.keeps_leading_dots => (token.id.into(), &word[..]),
            // Parity: `%.x` is taken for `%dotx`, although the block `.x:` is not.
            Some(word) if token.lead.ends_with(b"%") => (word.clone().into(), &word[..]),
            _ => (token.id.into(), token.id),
        };
        let index = *self
            .indices
            .entry((token.space, id.clone()))
            .or_insert(self.values.len());
        if index == self.values.len() {
            let key = (token.space != Space::Local).then(|| (token.space, id.to_vec()));
            let known = key.and_then(|key| {
                self.visible
                    .iter()
                    .rev()
                    .find_map(|table| table.values.get(&key))
            });
            let stem = known.map_or(token.stem, |&(stem, _)| stem);
            let (name, defined_in) = (
                default_name(word, stem, self.spelling.name_prefix),
                known.map(|&(_, function)| function),
            );
            self.crosses_label |=
                defined_in.is_some_and(|function| function != self.spelling.function);
            self.values.push(Value {
                space: token.space,
                id,
                stem,
                name,
                forms: 0,
                defined_in,
            });
        }
        index
    }

    /// Whether a visible value that is not a local has this name.
    pub(super) fn is_visible(&self, name: &[u8]) -> bool {
        self.visible.iter().any(|table| table.names.contains(name))
    }

    /// Renames each local that would take over the variable of a value that is still needed.
    pub(super) fn part_namesakes(&mut self, lines: &[&Scanned<'_>]) {
        let mentions = || {
            lines
                .iter()
                .flat_map(|line| &line.tokens)
                .map(|&(_, value)| value)
                .enumerate()
        };
        let mut lives = vec![(usize::MAX, 0); self.values.len()];
        mentions().for_each(|(at, value)| lives[value] = (lives[value].0.min(at), at));

        let mut needed_until: FxHashMap<&[u8], usize> = FxHashMap::default();
        let mut clashing = Vec::new();
        for (index, value) in self.values.iter().enumerate() {
            match needed_until.get(&value.name[..]) {
                Some(&until) if until > lives[index].0 && value.is_local() => clashing.push(index),
                _ => drop(needed_until.insert(&value.name, lives[index].1)),
            }
        }
        let mut taken: FxHashSet<Vec<u8>> = needed_until
            .keys()
            .filter(|_| !clashing.is_empty())
            .map(|&name| name.into())
            .collect();
        for index in clashing {
            let name = &mut self.values[index].name;
            while !taken.insert(name.clone()) {
                name.push(b'_');
            }
        }
    }

    /// Takes in the forms of the locals in `lines`, which decide how they are spelled from then on.
    pub(super) fn note_forms(&mut self, lines: &[Scanned<'_>]) {
        for (token, value) in lines.iter().flat_map(|line| &line.tokens) {
            self.values[*value].forms |= token.form as u8;
        }
    }

    pub(super) fn spell(&mut self, line: &Scanned<'_>) -> Vec<u8> {
        let mut out = Vec::with_capacity(2 * line.text.len());
        let mut copied = 0;
        for (token, index) in &line.tokens {
            let value = &mut self.values[*index];
            let has_one_form = value.forms.count_ones() == 1;
            let definition = match (value.space, token.form) {
                _ if value.defined_in.is_some() => "]]",
                (Space::Local, _) if !has_one_form => ":.*]]",
                (Space::Local, Form::Value) => ":%.*]]",
                (Space::Local, Form::Target) => ":label %.*]]",
                (Space::Local, Form::Block) => ":.*:]]",
                (Space::Metadata, _) => ":![0-9]+]]",
                _ if value.id.is_all(is_digit) => ":[0-9]+]]",
                _ => NAMED_GLOBAL,
            };
            value.defined_in.get_or_insert(self.spelling.function);

            let is_swallowed = value.is_local() && has_one_form;
            out.extend(
                &line.text
                    [copied..token.span.start + if is_swallowed { 0 } else { token.lead.len() }],
            );
            out.extend(if self.spelling.uses_dollar_names && !value.is_local() {
                &b"[[$"[..]
            } else {
                b"[["
            });
            out.extend(
                self.spelling
                    .type_names
                    .get(&*value.id)
                    .filter(|_| value.stem == "TBAA")
                    .into_iter()
                    .flatten(),
            );
            out.extend(&value.name);
            out.extend(definition.as_bytes());
            copied = token.span.end - usize::from(token.form == Form::Block && !is_swallowed);
        }
        out.extend(&line.text[copied..]);
        out
    }

    /// The values that this block added, for its prefix's table.
    pub(super) fn into_new_values(self) -> impl FnOnce(&mut GlobalVariables) + use<> {
        let is_known = |key: &(Space, Vec<u8>)| {
            self.visible
                .iter()
                .any(|table| table.values.contains_key(key))
        };
        let entries = self
            .values
            .iter()
            .filter(|value| !value.is_local())
            .map(|value| {
                (
                    (value.space, value.id.to_vec()),
                    value.stem,
                    value.name.clone(),
                )
            });
        let (new, function) = (
            entries
                .filter(|(key, ..)| !is_known(key))
                .collect::<Vec<_>>(),
            self.spelling.function,
        );
        move |table| {
            for (key, stem, name) in new {
                table.values.insert(key, (stem, function));
                table.names.insert(name);
            }
        }
    }
}

fn default_name(id: &[u8], stem: &str, name_prefix: &str) -> Vec<u8> {
    let id = id.after("!").unwrap_or(id);
    let start = match id.split_at_checked(stem.len()) {
        _ if id.is_all(is_digit) => stem,
        Some((word, number))
            if word.eq_ignore_ascii_case(stem.as_bytes()) && number.is_all(is_digit) =>
        {
            name_prefix
        }
        _ => "",
    };
    variable_name(start.bytes().chain(id.iter().copied()))
}

/// The bytes in upper case, with `_` for each that FileCheck would not take.
pub(super) fn variable_name(bytes: impl Iterator<Item = u8>) -> Vec<u8> {
    let fold = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            byte.to_ascii_uppercase()
        } else {
            b'_'
        }
    };
    bytes.map(fold).collect()
}
