//! Applies a declaration's replacements and variables to the lines of one unit.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_blank, push_squeezed};

use super::parts::{Replacement, Variable};
use crate::Declaration;
use crate::generate::shared::numbering::Numbering;
use crate::syntax::text::escape;

pub(super) struct Replacer<'d> {
    scrubs: &'d [Replacement],
    variables: &'d [Variable],
    /// One for each name, at the index of the first variable that has it.
    numberings: Vec<Numbering>,
}

impl<'d> Replacer<'d> {
    pub(super) fn new(Declaration { table }: &'d Declaration) -> Self {
        Self {
            scrubs: &table.scrub,
            variables: &table.variables,
            numberings: table
                .variables
                .iter()
                .map(|_| Numbering::default())
                .collect(),
        }
    }

    /// The text with its escapes and replacements.
    pub(super) fn scrub(&self, text: &[u8]) -> Vec<u8> {
        let mut text = escape(text).into_owned();
        for Replacement { pattern, with } in self.scrubs {
            text = pattern.0.replace_all(&text, with.as_bytes()).into_owned();
        }
        // A brace of the output must not join those of a replacement.
        text.replace("{{{", r"{{\{}}{{")
    }

    /// The line as it is checked.
    pub(super) fn pattern(&mut self, line: &[u8]) -> Vec<u8> {
        let line = self.scrub(line);
        let named = self.with_variables(&line);
        let (indent, text) = named.trim_ascii_end().run_of(is_blank);
        let mut pattern = indent.replace("\t", "  ");
        push_squeezed(&mut pattern, text);
        pattern
    }

    fn with_variables(&mut self, line: &[u8]) -> Vec<u8> {
        // Each stretch of the line that is, or is to be, more than text. The second part is its variable.
        let mut stretches: Vec<(Range<usize>, Option<&Variable>)> =
            pattern!(r"\{\{.*?\}\}|\[\[.*?\]\]")
                .find_iter(line)
                .map(|found| (found.range(), None))
                .collect_vec();
        for variable in self.variables {
            let found = variable.pattern.ours.0.find_iter(line);
            stretches.extend(found.map(|found| (found.range(), Some(variable))));
        }
        stretches.sort_by_key(|(range, _)| range.start);

        let (mut out, mut copied) = (Vec::new(), 0);
        for (range, variable) in stretches {
            let text = &line[range.clone()];
            if range.start < copied || variable.is_some() && text.contains_str("{{") {
                continue;
            }
            out.extend(&line[copied..range.start]);
            match variable {
                Some(variable) => out.extend(self.mention(variable, text).bytes()),
                None => out.extend(text),
            }
            copied = range.end;
        }
        out.extend(&line[copied..]);
        out
    }

    fn mention(&mut self, variable: &Variable, value: &[u8]) -> String {
        let name = &variable.name.0;
        let first = self
            .variables
            .iter()
            .position(|variable| variable.name.0 == *name);
        match self.numberings[first.unwrap_or_default()].mention(value, &[""]) {
            (number, true) => format!("[[{name}{number}:{}]]", variable.pattern.for_file_check),
            (number, false) => format!("[[{name}{number}]]"),
        }
    }
}
