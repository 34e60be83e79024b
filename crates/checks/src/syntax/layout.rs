//! Which checks a generator could have written: that directive, in that layout, at that place.
//!
//! This goes by shape alone, and never by what a pattern is about. In the block below, the last two
//! checks are hand-written. One is not padded, and the other skips ahead in a listing of assembly.
//!
//! ```text
//! ; CHECK-LABEL: f:
//! ; CHECK:       # %bb.0:
//! ; CHECK-NEXT:    ret
//! ; CHECK-NEXT: .Lfunc_end0:
//! ; CHECK:         .size f, .Lfunc_end0-f
//! ```

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::check_line::Directive;
use super::checks::{Block, Check, Checks};
use super::label::{self, Language};

/// What gets a block of checks, and where that stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// At the top of each IR function.
    InIrFunctions,
    /// At the top of each machine function, or of its IR function if it has none.
    InMachineFunctions,
    /// Above each function of a source file.
    AboveFunctions,
    /// Below each line of the test.
    BelowLines,
    /// The parts of llvm-mca's report, aligned in a column at the end of the test.
    Report,
    /// The whole output, at the end of the test.
    Transcript,
}

impl Placement {
    /// Whether the units are functions, each checked under a label.
    pub fn has_labels(self) -> bool {
        self.is_within_functions() || self == Self::AboveFunctions
    }

    pub(crate) fn is_within_functions(self) -> bool {
        matches!(self, Self::InIrFunctions | Self::InMachineFunctions)
    }

    pub fn is_at_end(self) -> bool {
        matches!(self, Self::Report | Self::Transcript)
    }
}

/// Which lines of IR outside functions get checks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Globals {
    None,
    /// The metadata that the functions lead to.
    Smart,
    All,
}

/// How one generator lays out its checks, with the options of one test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) placement: Placement,
    /// Whether blocks may also stand at the end, as with `--include-generated-funcs`.
    pub(crate) appends_blocks: bool,
    /// Whether a filter leaves gaps, so that a plain check may stand anywhere in a block.
    pub(crate) is_filtered: bool,
    pub(crate) checks_attributes: bool,
    pub(crate) globals: Globals,
    /// Whether checks on globals stand between `;.` lines.
    pub(crate) fences_globals: bool,
}

impl Layout {
    /// Marks the checks that the generator could have written, if it `serves` their prefix.
    pub(crate) fn mark(&self, checks: &mut Checks<'_>, serves: impl Fn(&[u8]) -> bool) {
        let mut generated = Vec::new();
        // The first label of each prefix in each function.
        let mut first_labels = FxHashMap::default();
        for block in checks.blocks.iter().filter(|block| serves(block.prefix)) {
            let members = block.checks.iter().map(|&id| (id, &checks.all[id]));
            let members = members
                .filter(|(_, check)| check.code.is_empty() && check.directive != Directive::Not)
                .collect_vec();
            match (self.placement, block.label) {
                (Placement::BelowLines, None) => generated.extend(below_line(block, &members)),
                (Placement::Report | Placement::Transcript, None) if block.place.is_at_end => {
                    generated.extend(ids(&members, |check| self.fits_at_end(check)));
                }
                (placement, _) if !placement.has_labels() => {}
                (_, None) => {
                    generated.extend(ids(&members, |check| self.fits_globals(block, check)))
                }
                (_, Some(label)) => {
                    let is_in_place = match block.place.function {
                        _ if self.placement == Placement::AboveFunctions => true,
                        Some(function) => {
                            let name = label::name(label.pattern());
                            *first_labels
                                .entry((function, block.prefix))
                                .or_insert(name.clone())
                                == name
                        }
                        None => false,
                    };
                    if is_in_place || self.appends_blocks && block.place.is_at_end {
                        generated.extend(self.listing(
                            block,
                            Language::of(label.pattern()),
                            &members,
                        ));
                    }
                }
            }
        }
        for id in generated {
            checks.all[id].is_generated = true;
        }
    }

    fn fits_at_end(&self, check: &Check<'_>) -> bool {
        match check.directive {
            Directive::Plain => check.is_padded() || self.placement == Placement::Transcript,
            Directive::Next | Directive::Empty => true,
            _ => false,
        }
    }

    fn fits_globals(&self, block: &Block<'_>, check: &Check<'_>) -> bool {
        let pattern = check.pattern();
        let is_listed = match pattern.first() {
            Some(b'[' | b'!') => self.globals != Globals::None,
            _ => self.globals == Globals::All,
        };
        is_listed
            && check.directive == Directive::Plain
            && pattern.contains_str(" = ")
            && (block.place.is_fenced || !self.fences_globals && block.place.function.is_none())
    }

    /// The generated checks of a block that has a label, and stands where the generator puts blocks.
    fn listing(
        &self,
        block: &Block<'_>,
        language: Language,
        members: &[Member<'_, '_>],
    ) -> Vec<usize> {
        let (heading, body) = members.split_at(
            members
                .iter()
                .take_while(|(_, check)| check.is_heading())
                .count(),
        );
        let fits = |check: &Check<'_>| match check.directive {
            Directive::Plain | Directive::Next => language == Language::Mir || check.is_padded(),
            directive => directive == Directive::Empty,
        };

        // A chain is a plain check and those that follow on from it.
        let mut chains = body
            .chunk_by(|_, (_, next)| next.directive.follows_on())
            .collect_vec();
        chains.retain(|chain| fits(chain[0].1) || chain[0].1.directive.follows_on());
        let has_followers = |chain: &&[Member<'_, '_>]| chain.len() > 1;
        match language {
            _ if self.is_filtered => {}
            // MIR was once checked without `-NEXT`.
            Language::Mir if !chains.iter().any(has_followers) => {}
            Language::Assembly | Language::Mir => {
                let starts = |chain: &[Member<'_, '_>], text: &str| {
                    chain[0].1.pattern().starts_with_str(text)
                };
                let bodies = chains.iter().filter(|chain| !starts(chain, "fixedStack:"));
                let longest = bodies
                    .rev()
                    .max_by_key(|chain| chain.len())
                    .map(|chain| chain[0].0);
                // The label of a function's first basic block is either left out, or followed by `-NEXT`.
                let starts_block = |chain: &[Member<'_, '_>]| {
                    starts(chain, "bb.") && (chain.len() > 1 || chain[0].0 != body[0].0)
                };
                chains.retain(|chain| {
                    Some(chain[0].0) == longest
                        || language == Language::Mir
                            && (starts(chain, "fixedStack:") || starts_block(chain))
                });
            }
            // A plain check starts a basic block, which has at least one instruction.
            Language::Ir => {
                chains.truncate(chains.iter().rposition(has_followers).unwrap_or(0) + 1)
            }
            Language::Analysis | Language::Other => {}
        }

        let mut generated = chains
            .iter()
            .flat_map(|chain| ids(chain, fits))
            .collect_vec();
        if !generated.is_empty() || self.is_filtered || block.place.function.is_some() {
            generated.extend(ids(heading, |check| {
                self.checks_attributes || !check.is_on_attributes()
            }));
        }
        generated
    }
}

/// A check of a block, with its index in [`Checks::all`].
type Member<'c, 'a> = (usize, &'c Check<'a>);

fn ids(
    members: &[Member<'_, '_>],
    fits: impl Fn(&Check<'_>) -> bool,
) -> impl Iterator<Item = usize> {
    members
        .iter()
        .filter(move |(_, check)| fits(check))
        .map(|(id, _)| *id)
}

/// A line of an assembler test gets one plain check and its `-NEXT`s, or a check for each diagnostic.
fn below_line(block: &Block<'_>, members: &[Member<'_, '_>]) -> impl Iterator<Item = usize> {
    let is_in_place = block.place.code_above.is_some() && !block.place.is_detached;
    let fits = move |(position, (_, check)): &(usize, &Member<'_, '_>)| match check.directive {
        Directive::Plain => {
            is_in_place && (*position == 0 || check.pattern().starts_with(b":[[@LINE"))
        }
        directive => is_in_place && directive == Directive::Next,
    };
    members
        .iter()
        .enumerate()
        .take_while(fits)
        .map(|(_, (id, _))| *id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Run;
    use crate::syntax::test::Test;

    /// In `text`, each check that the generator could not have written ends in `!`.
    #[track_caller]
    fn assert_marks(placement: Placement, text: &str) {
        let runs = [Run::new(1, &[], &["--check-prefix=C"])];
        let mut test = Test::new("", text.as_bytes(), &runs);
        let layout = Layout {
            placement,
            appends_blocks: false,
            is_filtered: false,
            checks_attributes: false,
            globals: Globals::Smart,
            fences_globals: true,
        };
        layout.mark(&mut test.checks, |_| true);
        assert!(!test.checks.all.is_empty());
        for check in &test.checks.all {
            assert_eq!(
                check.is_generated,
                !check.pattern().ends_with(b"!"),
                "line {}",
                check.index + 1
            );
        }
    }

    #[test]
    fn assembly_has_one_padded_chain_in_each_function() {
        assert_marks(
            Placement::InIrFunctions,
            "define void @f() {\n; C-LABEL: f:\n; C:  .cfi!\n; C:  entry:\n; C-NOT:  mul!\n; C-NEXT: add!\n\
             ; C-NEXT:  ret\n; C:  .size!\n; C-LABEL: table!\n; C:  .word!\n}\n; C-LABEL: g!\n; C:  ret!\n",
        );
    }

    #[test]
    fn ir_has_a_chain_for_each_basic_block_and_fenced_globals() {
        assert_marks(
            Placement::InIrFunctions,
            "define void @f() {\n; C: Function Attrs: cold!\n; C-LABEL: @f(\n; C-SAME: ) {\n; C-NEXT:  br\n\
             ; C:  exit:\n; C-NEXT:  ret\n; C:  declare!\n}\n\
             ;.\n; C: attributes #0 = !\n; C: [[META0]] = x\n;.\n; C: [[META1]] = !\n",
        );
    }

    #[test]
    fn a_line_of_an_assembler_test_has_one_plain_check() {
        assert_marks(
            Placement::BelowLines,
            "; C: .text!\nnop\n; C: nop\n; C-NEXT: fixup\n; C: .xword!\nbad\n; C: :[[@LINE-1]]:1: a\n\
             ; C: :[[@LINE-2]]:1: b\nret\n\n; C: .word!\n",
        );
    }
}
