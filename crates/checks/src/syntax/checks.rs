//! The checks of a test, parsed once and grouped into blocks.
//!
//! This function has two blocks, one for each prefix:
//!
//! ```text
//! define void @f() {
//! ; RV32-LABEL: f:
//! ; RV32:         ret
//! ;
//! ; RV64-LABEL: f:
//! ; RV64:         ret
//! ```

use std::ops::Deref;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::{Scan, push_squeezed, squeezed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::check_line::{CheckLine, Directive, Prefixes, comment_text};
use super::outline::Span;
use super::pattern::literals;
use super::source::Line;

/// A check, and where it stands.
#[derive(Clone, Copy, Debug)]
pub struct Check<'a> {
    line: CheckLine<'a>,
    /// The index of its line.
    pub index: usize,
    /// The code before it on its line, as in `ret void ; CHECK: ret`.
    pub(crate) code: &'a [u8],
    /// The index of its block.
    pub block: usize,
    /// Whether the test's generator could have written it: this directive, in this layout, at this
    /// place. `Layout::mark` sets it.
    pub is_generated: bool,
}

impl<'a> Deref for Check<'a> {
    type Target = CheckLine<'a>;

    fn deref(&self) -> &Self::Target {
        &self.line
    }
}

/// Checks with one prefix that no code, separator or further label comes between.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub(crate) prefix: &'a [u8],
    /// Indices into [`Checks::all`]. There is at least one.
    pub(crate) checks: Vec<usize>,
    /// Its `-LABEL` check, which only a check on `Function Attrs:` may precede.
    pub label: Option<CheckLine<'a>>,
    pub place: Place,
}

/// Where a block stands among the code of the test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// The index of the function that it stands in, among those of the test.
    pub function: Option<usize>,
    /// The index of the last line of code above it.
    pub(crate) code_above: Option<usize>,
    /// Whether an empty line lies between that code and the block.
    pub(crate) is_detached: bool,
    /// Whether no code follows it.
    pub is_at_end: bool,
    /// Whether it stands between two `;.` lines, as generated checks on globals do.
    pub(crate) is_fenced: bool,
}

#[derive(Default)]
pub struct Checks<'a> {
    /// In the order of the text, without the stubs.
    pub all: Vec<Check<'a>>,
    pub blocks: Vec<Block<'a>>,
    /// The prefixes of the checks that match anything, as those of the footer do.
    pub(crate) stubs: Vec<&'a [u8]>,
}

impl<'a> Checks<'a> {
    /// Reads the checks with these `prefixes`, in a test whose comments start with `marker`.
    pub(crate) fn parse(
        lines: &[Line<'a>],
        functions: &[Span<'_>],
        prefixes: &Prefixes<'_>,
        marker: &[u8],
    ) -> Self {
        let mut parser = Parser::default();
        let mut functions = functions.iter().enumerate().peekable();
        // Most checks start just like the one above, and are then quick to read.
        let mut previous: Option<(&[u8], CheckLine<'a>)> = None;
        for (index, line) in lines.iter().enumerate() {
            let alike = previous.and_then(|(lead, check)| {
                let padded_pattern = line.text.strip_prefix(lead)?;
                Some((
                    &b""[..],
                    CheckLine {
                        padded_pattern,
                        ..check
                    },
                ))
            });
            let found = alike.or_else(|| prefixes.find(line.text));
            let text = found.map_or(line.text, |(code, _)| code).trim_ascii_start();
            match comment_text(text).or(text.after(marker)) {
                _ if found.is_some_and(|(code, _)| code.is_empty()) => {}
                _ if text.is_empty() => parser.place.is_detached = true,
                Some(comment) => parser.pass_comment(comment),
                None => {
                    while functions
                        .next_if(|(_, span)| span.lines.end <= index)
                        .is_some()
                    {}
                    let function = functions
                        .peek()
                        .filter(|(_, span)| span.holds_checks_below(index));
                    parser.pass_code(index, function.map(|(number, _)| *number));
                }
            }
            if let Some((code, check)) = found {
                let lead = &line.text[..line.text.len() - check.padded_pattern.len()];
                previous = code.is_empty().then_some((lead, check));
                parser.push(index, code, check);
            }
        }
        parser.finish()
    }

    pub(crate) fn of<'s>(
        &'s self,
        block: &'s Block<'a>,
    ) -> impl Iterator<Item = &'s Check<'a>> + Clone {
        block.checks.iter().map(|&check| &self.all[check])
    }

    /// The checks that a RUN line with these prefixes reads, in order.
    pub(crate) fn for_run<'s>(
        &'s self,
        prefixes: &'s [String],
    ) -> impl Iterator<Item = &'s Check<'a>> + Clone {
        self.all.iter().filter(|check| check.is_for(prefixes))
    }

    /// The check in the line with this index.
    pub fn at(&self, index: usize) -> Option<&Check<'a>> {
        let found = self.all.binary_search_by_key(&index, |check| check.index);
        found.ok().map(|check| &self.all[check])
    }

    /// Whether the generator could have written all of `block`.
    pub(crate) fn is_generated(&self, block: &Block<'a>) -> bool {
        self.of(block).all(|check| check.is_generated)
    }
}

#[derive(Default)]
struct Parser<'a> {
    checks: Checks<'a>,
    place: Place,
    /// For each prefix, its last block since the last line of code.
    open: FxHashMap<&'a [u8], usize>,
    /// The first block after the last line of code.
    after_code: usize,
    /// The first block after the last separator.
    after_separator: usize,
    /// The first block after the last `;.`, unless code has followed that.
    after_fence: Option<usize>,
}

impl<'a> Parser<'a> {
    fn pass_code(&mut self, index: usize, function: Option<usize>) {
        self.place = Place {
            function,
            code_above: Some(index),
            ..Place::default()
        };
        self.open.clear();
        (self.after_code, self.after_fence) = (self.checks.blocks.len(), None);
    }

    /// Takes in what follows the marker of a comment.
    fn pass_comment(&mut self, comment: &[u8]) {
        let blocks = &mut self.checks.blocks;
        if matches!(comment, b"" | b".") {
            self.after_separator = blocks.len();
        }
        if comment == b"." {
            let first = self
                .after_fence
                .replace(blocks.len())
                .unwrap_or(blocks.len());
            for block in &mut blocks[first..] {
                block.place.is_fenced = true;
            }
        }
    }

    fn push(&mut self, index: usize, code: &'a [u8], line: CheckLine<'a>) {
        if line.is_stub() {
            return self.checks.stubs.push(line.prefix);
        }
        let open = self.open.get(line.prefix).copied();
        let block = open
            .filter(|&block| self.continues(block, &line))
            .unwrap_or_else(|| {
                self.open.insert(line.prefix, self.checks.blocks.len());
                self.checks.blocks.push(Block {
                    prefix: line.prefix,
                    checks: Vec::new(),
                    label: None,
                    place: self.place,
                });
                self.checks.blocks.len() - 1
            });
        let Checks { all, blocks, .. } = &mut self.checks;
        blocks[block].checks.push(all.len());
        if line.directive == Directive::Label {
            blocks[block].label = Some(line);
        }
        all.push(Check {
            line,
            index,
            code,
            block,
            is_generated: false,
        });
    }

    fn continues(&self, block: usize, check: &CheckLine<'_>) -> bool {
        match check.directive {
            Directive::Next | Directive::Same | Directive::Empty | Directive::Not => true,
            Directive::Label => {
                matches!(self.checks.blocks[block].checks[..], [only] if self.checks.all[only].is_on_attributes())
            }
            _ => block >= self.after_separator && !check.is_on_attributes(),
        }
    }

    fn finish(mut self) -> Checks<'a> {
        for block in &mut self.checks.blocks[self.after_code..] {
            block.place.is_at_end = true;
        }
        self.checks
    }
}

/// The indices of the `checks` whose literal text all occurs in one of `lines`.
pub fn may_match<'l>(
    checks: &[&Check<'_>],
    lines: impl Iterator<Item = &'l [u8]>,
) -> FxHashSet<usize> {
    let texts = checks
        .iter()
        .map(|check| literals(check.pattern()).map(squeezed).collect_vec())
        .collect_vec();
    let longest = |(check, texts): (usize, &Vec<Vec<u8>>)| {
        Some((texts.iter().max_by_key(|text| text.len())?.clone(), check))
    };
    let by_needle = texts
        .iter()
        .enumerate()
        .filter_map(longest)
        .into_group_map();
    let (needles, mut owners): (Vec<_>, Vec<_>) = by_needle.into_iter().unzip();
    let Ok(searcher) = AhoCorasick::new(needles) else {
        return checks.iter().map(|check| check.index).collect();
    };

    let (mut found, mut line) = (FxHashSet::default(), Vec::new());
    for raw in lines {
        line.clear();
        push_squeezed(&mut line, raw);
        for hit in searcher.find_overlapping_iter(&line) {
            let is_there =
                |check: &mut usize| texts[*check].iter().all(|text| line.contains_str(text));
            found.extend(
                owners[hit.pattern()]
                    .extract_if(.., is_there)
                    .map(|check| checks[check].index),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;
    use itertools::Itertools;

    use crate::Run;
    use crate::syntax::test::Test;

    #[test]
    fn blocks_end_at_code_labels_and_separators() {
        let text = "\
;.
; A: @g = global
;.
define void @f() {
; A: Function Attrs: cold
; A-LABEL: @f(
; B-NOT: call
; A remark.
; A-NEXT:  ret
;
; A: extra
  ret void ; B: ret
}
; A-LABEL: table:
; B: {{.*}}
";
        let runs = [Run::new(1, &[], &["--check-prefixes=A,B"])];
        let test = Test::new("ll", text.as_bytes(), &runs);
        let blocks = test.checks.blocks.iter().map(|block| {
            let lines = test.checks.of(block).map(|check| check.index + 1).join(",");
            let place = match block.place {
                place if place.is_fenced => "fenced",
                place if place.is_at_end => "last",
                place if place.function == Some(0) => "inside",
                _ => "outside",
            };
            format!("{} {lines} {place}", block.prefix.as_bstr())
        });
        assert_eq!(
            blocks.collect_vec(),
            [
                "A 2 fenced",
                "A 5,6,9 inside",
                "B 7 inside",
                "A 11 inside",
                "B 12 inside",
                "A 14 last"
            ]
        );
        assert_eq!(test.checks.stubs, [b"B"]);
    }
}
