//! Counts the instructions that two versions of a test check.

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::syntax::check_line::{Directive, Prefixes};
use crate::syntax::scan::{Scan, to_string};
use crate::{Run, syntax::label};

/// A block of checks that differs between two versions of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The function.
    pub function: String,
    /// The block's prefix in the new version, or in the old if it has gone.
    pub prefix: String,
    /// How many instructions the same RUN line checked before.
    pub before: usize,
    /// How many it checks now.
    pub after: usize,
}

type Blocks<'a> = IndexMap<String, Vec<(&'a [u8], Vec<&'a [u8]>)>>;

/// The blocks that differ. Each version is a text and its runs.
pub fn changes(old: (&[u8], &[Run]), new: (&[u8], &[Run])) -> Vec<Change> {
    let [old_lists, new_lists] =
        [old.1, new.1].map(|runs| runs.iter().map(Run::prefixes).collect_vec());
    let (old_blocks, new_blocks) = (blocks(old.0, &old_lists), blocks(new.0, &new_lists));
    let functions = new_blocks.keys().chain(old_blocks.keys()).unique();
    let compare = |(function, (old_list, new_list)): (&String, (&Vec<String>, &Vec<String>))| {
        let [before, after] =
            [(&old_blocks, old_list), (&new_blocks, new_list)].map(|(blocks, list)| {
                blocks
                    .get(function)?
                    .iter()
                    .find(|(prefix, _)| list.iter().any(|listed| listed.as_bytes() == *prefix))
            });
        let count = |block: Option<&(_, Vec<&[u8]>)>| {
            block.map_or(0, |(_, lines)| {
                lines.iter().filter(|it| is_instruction(it)).count()
            })
        };
        let prefix = to_string(after.or(before)?.0);
        let change = Change {
            function: function.clone(),
            prefix,
            before: count(before),
            after: count(after),
        };
        (before.map(|block| &block.1) != after.map(|block| &block.1)).then_some(change)
    };
    let changes = functions
        .cartesian_product(old_lists.iter().zip(&new_lists).collect_vec())
        .filter_map(compare);
    changes
        .unique_by(|change| (change.function.clone(), change.prefix.clone()))
        .collect()
}

fn blocks<'a>(text: &'a [u8], lists: &[Vec<String>]) -> Blocks<'a> {
    let prefixes: Prefixes<'_> = lists.iter().flatten().collect();
    let mut blocks = Blocks::new();
    let mut open = None;
    for check in text.lines().map(|line| prefixes.check(line)) {
        match check {
            Some(check) if check.directive == Directive::Label => {
                let entry = blocks.entry(to_string(&label::name(check.pattern())));
                open = Some(entry.index());
                entry.or_default().push((check.prefix, Vec::new()));
            }
            Some(check) if check.directive != Directive::Same => {
                let block = open.and_then(|index| blocks[index].last_mut());
                block
                    .into_iter()
                    .for_each(|(_, lines)| lines.push(check.pattern()));
            }
            Some(_) => {}
            None => open = None,
        }
    }
    blocks
}

/// Whether a checked line is something other than a label, a directive or a comment.
fn is_instruction(line: &[u8]) -> bool {
    const OTHERS: &[&str] = &[
        "#",
        ";",
        "//",
        "@ ",
        "! ",
        ".",
        "{{  $}}",
        "liveins:",
        "successors:",
        "bb.",
    ];
    let first_word = line.fields().next().unwrap_or_default();
    let is_label = first_word.ends_with(b":") || first_word.ends_with(b":]]");
    !(line.starts_with_any(OTHERS) || is_label || matches!(line, b"" | b"{" | b"}"))
}
