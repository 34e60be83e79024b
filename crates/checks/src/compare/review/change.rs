//! One function whose checked lines differ.

use bstr::ByteSlice;
use itertools::Itertools;

use super::edit::{self, Edit, OpcodeGrowth};
use super::figures::{Figure, Figures};
use super::kind::Kind;
use super::line::Lexicon;
use super::multiset::surplus;
use super::rows::{self, Row};
use super::words::Language;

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
    pub(super) edit: Edit,
    pub(super) opcode_growth: OpcodeGrowth,
    /// The old and the new lines, joined.
    pub(super) texts: [Vec<u8>; 2],
    pub(super) language: Language,
}

impl Change {
    /// Compares the old and the new lines, if any. The caller fills in where they stand.
    pub(super) fn between<'a>(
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
            edit: Edit::new(kind, [&gone, &come], &opcode_growth),
            opcode_growth,
            texts: texts.map(|lines| lines.unwrap_or_default().join(&b'\n')),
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
    /// Checks that are added or removed are no growth. Nor is a sum of costs comparable when some have
    /// become `Invalid` or stopped being so: that is growth in [`Figure::InvalidCosts`].
    pub fn growth(&self, figure: Figure) -> i64 {
        let is_comparable =
            figure != Figure::Cost || self.before.invalid_costs == self.after.invalid_costs;
        if self.kind.has_both_sides() && is_comparable {
            figure
                .of(&self.after)
                .saturating_sub(figure.of(&self.before))
        } else {
            0
        }
    }

    /// The old and the new lines, side by side. They are aligned anew on each call.
    pub fn rows(&self) -> Vec<Row> {
        let [old, new] = self.texts.each_ref().map(|text| text.lines().collect_vec());
        let mut lexicon = Lexicon::new(self.language);
        let [old, new] = lexicon.read([&old, &new]);
        rows::rows([&old, &new])
    }
}
