//! One function whose checked lines differ.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::{squeezed, to_string};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

use crate::edit::{self, Edit, OpcodeGrowth};
use crate::figures::{Figure, Figures};
use crate::flow::{Effects, Flow};
use crate::kind::Kind;
use crate::line::{Lexicon, Line};
use crate::multiset::surplus;
use crate::rows::{self, LinePair};
use crate::words::Language;

/// A function whose checked lines differ, for all the RUN lines that share its old and its new lines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The function, the line of an llvm-mc test, the region of a report, `(report)`, `(globals)` or `(data)`.
    pub function: String,
    /// The prefixes of the new checks, or of the old if there are no new ones.
    pub prefixes: Vec<String>,
    /// The number of the first of those checks' lines in their test, from 1.
    pub line: usize,
    /// What differs.
    pub kind: Kind,
    /// Whether its instructions still read the same values.
    pub flow: Flow,
    /// The comment that stands above the function in the test, without its markers.
    pub comment: Option<String>,
    /// The figures of the old lines.
    pub before: Figures,
    /// The figures of the new lines.
    pub after: Figures,
    /// How many old and new lines differ in more than registers, names and order.
    pub size: usize,
    /// The figures of the old and the new lines whose cost becomes `Invalid`, or stops being so.
    flipped: [Figures; 2],
    pub(crate) edit: Edit,
    pub(crate) opcode_growth: OpcodeGrowth,
    /// The old and the new lines, joined.
    pub(crate) texts: [Vec<u8>; 2],
    /// The number of each of those lines.
    numbers: [Vec<u32>; 2],
    pub(crate) language: Language,
}

/// A check of a test, or a line of a tool's output.
#[derive(Clone, Copy)]
pub(crate) struct Numbered<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) number: u32,
    /// Whether it must be on the line after the one before it.
    pub(crate) is_adjacent: bool,
}

/// Where a line stands is no part of what it says.
impl PartialEq for Numbered<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// The old and the new lines of a function, each if there are any.
pub(crate) type Sides<'a> = [Option<Cow<'a, [Numbered<'a>]>>; 2];

/// Makes one change of all the runs that have the same old and new lines.
#[derive(Default)]
pub(crate) struct Collector<'a> {
    lexicons: Vec<(Lexicon<'a>, Effects)>,
    seen: Vec<(Sides<'a>, Option<Change>)>,
}

impl<'a> Collector<'a> {
    /// The change that one more run has in the current function. The caller fills in where it stands.
    pub(crate) fn add(&mut self, sides: Sides<'a>, language: Language) -> Option<&mut Change> {
        if sides[0] == sides[1] {
            return None;
        }
        let known = self.seen.iter().position(|(known, _)| *known == sides);
        let at = known.unwrap_or_else(|| {
            let (lexicon, effects) = match self
                .lexicons
                .iter()
                .position(|(lexicon, _)| lexicon.language == language)
            {
                Some(at) => &mut self.lexicons[at],
                None => self
                    .lexicons
                    .push_mut((Lexicon::new(language), Effects::default())),
            };
            let change = Change::between(sides.each_ref().map(Option::as_deref), lexicon, effects);
            self.seen.push((sides, change));
            self.seen.len() - 1
        });
        self.seen[at].1.as_mut()
    }

    /// Ends the current function.
    pub(crate) fn take(&mut self) -> impl Iterator<Item = Change> {
        self.seen.drain(..).filter_map(|(_, change)| change)
    }
}

impl Change {
    fn between<'a>(
        texts: [Option<&[Numbered<'a>]>; 2],
        lexicon: &mut Lexicon<'a>,
        effects: &mut Effects,
    ) -> Option<Self> {
        let (language, lines) = (lexicon.language, texts.map(Option::unwrap_or_default));
        let [old, new] = lexicon.read(lines.map(|lines| lines.iter().map(|line| line.text)));
        let [gone, come] = surplus([&old, &new], |line| line.shape);
        let kind = match texts {
            [None, _] => Kind::Added,
            [_, None] => Kind::Removed,
            _ => Kind::of([&old, &new], [&gone, &come], &language)?,
        };
        let opcode_growth = match kind {
            Kind::Instructions => edit::opcode_growth([&gone, &come]),
            _ => Vec::new(),
        };
        let flow = match kind {
            Kind::Registers | Kind::Order => Flow::between([&old, &new], &language, effects),
            _ => Flow::NotCompared,
        };
        Some(Self {
            flow,
            comment: None,
            function: String::new(),
            prefixes: Vec::new(),
            line: 0,
            kind,
            before: old.iter().map(|line| line.figures).sum(),
            after: new.iter().map(|line| line.figures).sum(),
            size: gone.len() + come.len(),
            flipped: flipped([&gone, &come]),
            edit: Edit::new(kind, flow, [&gone, &come], &opcode_growth),
            opcode_growth,
            texts: lines.map(|lines| bstr::join("\n", lines.iter().map(|line| line.text))),
            numbers: lines.map(|lines| lines.iter().map(|line| line.number).collect()),
            language,
        })
    }

    /// The edit in a few words, such as "`` `nsw` is added to `add` ``". Code stands between backticks, and
    /// holds none.
    pub fn title(&self) -> &str {
        &self.edit.title
    }

    /// By how much a figure has grown.
    ///
    /// Checks that are added or removed are no growth. A cost that becomes `Invalid`, or stops being so,
    /// counts only for [`Figure::InvalidCosts`], and there one of the latter does not offset one of the former.
    pub fn growth(&self, figure: Figure) -> i64 {
        let growth = |before, after| figure.of(after).saturating_sub(figure.of(before));
        let [old, new] = &self.flipped;
        match figure {
            _ if !self.kind.has_both_sides() => 0,
            Figure::Cost => growth(&self.before, &self.after).saturating_sub(growth(old, new)),
            Figure::InvalidCosts if new.invalid_costs > 0 => new.invalid_costs,
            _ => growth(&self.before, &self.after),
        }
    }

    /// The old and the new lines, side by side. They are aligned anew on each call.
    pub fn rows(&self) -> Vec<LinePair> {
        let mut lexicon = Lexicon::new(self.language);
        let [old, new] = lexicon.read(self.texts.each_ref().map(|text| text.lines()));
        let suspects = match self.flow {
            Flow::Differs { at, .. } => at,
            _ => [None; 2],
        };
        rows::rows([&old, &new], &self.numbers, suspects)
    }

    /// The old and the new instruction at which the data flow first differs, each if there is one.
    pub fn suspects(&self) -> [Option<String>; 2] {
        let Flow::Differs { at, .. } = self.flow else {
            return [None, None];
        };
        [0, 1].map(|side| {
            Some(to_string(&squeezed(
                self.texts[side].lines().nth(at[side]?)?,
            )))
        })
    }
}

fn flipped<'a>(unmatched: [&[&Line<'a>]; 2]) -> [Figures; 2] {
    let is_invalid = |line: &Line<'_>| line.figures.invalid_costs > 0;
    if !unmatched.into_iter().flatten().any(|line| is_invalid(line)) {
        return Default::default();
    }
    let instruction = |line: &Line<'a>| {
        let words = line
            .words
            .iter()
            .skip_while(|word| !word.is_any(&["for", "For"]));
        words.map(|word| word.text).collect_vec()
    };
    [0, 1].map(|side| {
        let others = unmatched[1 - side].iter();
        let others: FxHashSet<_> = others
            .map(|line| (instruction(line), is_invalid(line)))
            .collect();
        let has_flipped =
            |line: &&&Line<'a>| others.contains(&(instruction(line), !is_invalid(line)));
        unmatched[side]
            .iter()
            .filter(has_flipped)
            .map(|line| line.figures)
            .sum()
    })
}
