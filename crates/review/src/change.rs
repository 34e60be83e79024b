//! One function whose checked lines differ.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::edit::{self, Edit, OpcodeGrowth};
use crate::figures::{Figure, Figures};
use crate::kind::Kind;
use crate::line::{Lexicon, Line};
use crate::multiset::surplus;
use crate::rows::{self, LinePair};
use crate::words::Language;

/// A function whose checked lines differ, for all the RUN lines that share its old and its new lines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The function, the line of an llvm-mc test, the region of a report, `(report)` or `(globals)`.
    pub function: String,
    /// The prefixes of the new checks, or of the old if there are no new ones.
    pub prefixes: Vec<String>,
    /// The number of the first of those checks' lines in their test, from 1.
    pub line: usize,
    /// What differs.
    pub kind: Kind,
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
    pub(crate) language: Language,
}

impl Change {
    /// Compares the old and the new lines, if any. The caller fills in where they stand.
    pub(crate) fn between<'a>(
        texts: [Option<&[&'a [u8]]>; 2],
        lexicon: &mut Lexicon<'a>,
    ) -> Option<Self> {
        let language = lexicon.language;
        let [old, new] = lexicon.read(texts.map(Option::unwrap_or_default));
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
        Some(Self {
            function: String::new(),
            prefixes: Vec::new(),
            line: 0,
            kind,
            before: old.iter().map(|line| line.figures).sum(),
            after: new.iter().map(|line| line.figures).sum(),
            size: gone.len() + come.len(),
            flipped: flipped([&gone, &come]),
            edit: Edit::new(kind, [&gone, &come], &opcode_growth),
            opcode_growth,
            texts: texts.map(|lines| lines.unwrap_or_default().join(&b'\n')),
            language,
        })
    }

    /// The edit in a few words, such as "`` `nsw` is added to `add` ``". Code stands between backticks, and
    /// holds none.
    pub fn title(&self) -> &str {
        self.edit.title.as_str()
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
        let [old, new] = self.texts.each_ref().map(|text| text.lines().collect_vec());
        let mut lexicon = Lexicon::new(self.language);
        let [old, new] = lexicon.read([&old, &new]);
        rows::rows([&old, &new])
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
