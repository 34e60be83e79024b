//! Sorts the checks of one version of a test by what they are about.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::words::Language;
use crate::Generator;
use crate::generate::asm::targets::idiom::Idiom;
use crate::generate::table::Layout;
use crate::syntax::check_line::{CheckLine, Directive, Prefixes};
use crate::syntax::label::{self, Names};
use crate::syntax::outline::Span;
use crate::syntax::scan::Scan;
use crate::syntax::test::Test;

/// What a change is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject<'a> {
    Function(Cow<'a, [u8]>),
    /// A line of the test, and how many equal ones precede it.
    Line(&'a [u8], usize),
    /// A report, or the region of one that has this name.
    Report(&'a [u8]),
    Globals,
}

impl Subject<'_> {
    pub(super) fn name(&self) -> &[u8] {
        match self {
            Self::Function(name) => name,
            Self::Report(b"") => b"(report)",
            Self::Line(name, _) | Self::Report(name) => name,
            Self::Globals => b"(globals)",
        }
    }

    /// The language of its checks, going by their label if they have one.
    pub(super) fn language(&self, label: Option<&[u8]>, idiom: Idiom) -> Language {
        match (self, label) {
            (Self::Globals, _) => Language::Globals,
            (Self::Line(..), _) => Language::Assembly(idiom),
            (_, Some(label)) if label.starts_with(b"name:") => Language::Mir,
            (_, Some(label)) if labels_ir_function(label) => Language::Ir,
            (_, None | Some([.., b'\''])) => Language::Prose,
            _ => Language::Assembly(idiom),
        }
    }
}

fn labels_ir_function(label: &[u8]) -> bool {
    label.starts_with_any(&["define ", "define{", "@"]) && !label.ends_with(b":")
}

/// Checks that follow each other, with one prefix and one subject.
pub(super) struct Block<'a> {
    pub(super) prefix: &'a [u8],
    /// The number of its first line.
    pub(super) line: usize,
    pub(super) label: Option<&'a [u8]>,
    patterns: Range<usize>,
}

#[derive(Default)]
pub(super) struct Listing<'a> {
    pub(super) subjects: IndexMap<Subject<'a>, Vec<Block<'a>>, FxBuildHasher>,
    /// The lines that are neither checks nor comments.
    pub(super) code: Vec<&'a [u8]>,
    patterns: Vec<&'a [u8]>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(test: &'a Test<'a>) -> Self {
        let mut finder = CheckFinder {
            prefixes: test.all_prefixes(),
            last: None,
        };
        let mut places = Places::new(test);
        let mut listing = Self::default();
        // The subject and the prefix of the line above, if that is a check.
        let mut above: Option<(usize, &[u8])> = None;
        for (index, line) in test.lines.iter().enumerate() {
            let Some(check) = finder.find(line.text) else {
                let text = line.text.trim_ascii_start();
                if is_code(text, places.marker) {
                    listing.code.push(text);
                    places.pass(text);
                }
                above = None;
                continue;
            };
            if check.is_stub() {
                continue;
            }
            let below = || finder.find(test.lines.get(index + 1)?.text);
            let named = places.named_by(&check, below);
            let subject = match (above, named.clone()) {
                (Some((subject, _)), None) => subject,
                (_, named) => listing.index_of(named.unwrap_or_else(|| places.around(index))),
            };
            if named.is_some() || above != Some((subject, check.prefix)) {
                listing.open(subject, &check, line.number);
            }
            above = Some((subject, check.prefix));
            listing.push(subject, checked_text(line.text, &check));
        }
        listing
    }

    fn index_of(&mut self, subject: Subject<'a>) -> usize {
        let entry = self.subjects.entry(subject);
        let index = entry.index();
        entry.or_default();
        index
    }

    fn open(&mut self, subject: usize, check: &CheckLine<'a>, line: usize) {
        self.subjects[subject].push(Block {
            prefix: check.prefix,
            line,
            label: (check.directive == Directive::Label).then(|| check.pattern()),
            patterns: self.patterns.len()..self.patterns.len(),
        });
    }

    fn push(&mut self, subject: usize, pattern: &'a [u8]) {
        if let Some(block) = self.subjects[subject]
            .last_mut()
            .filter(|_| !pattern.is_empty())
        {
            self.patterns.push(pattern);
            block.patterns.end = self.patterns.len();
        }
    }

    /// What these blocks check, in order.
    pub(super) fn patterns(&self, blocks: &[&Block<'a>]) -> Cow<'_, [&'a [u8]]> {
        let of = |block: &&Block<'a>| &self.patterns[block.patterns.clone()];
        match blocks {
            [block] => of(block).into(),
            _ => blocks.iter().flat_map(of).copied().collect(),
        }
    }
}

/// Finds checks quickly, as most start just like the one before.
struct CheckFinder<'a> {
    prefixes: Prefixes<'a>,
    /// The last check, and its line up to the pattern.
    last: Option<(CheckLine<'a>, &'a [u8])>,
}

impl<'a> CheckFinder<'a> {
    fn find(&mut self, line: &'a [u8]) -> Option<CheckLine<'a>> {
        if let Some((last, lead)) = self.last
            && let Some(padded_pattern) = line.strip_prefix(lead)
        {
            return Some(CheckLine {
                padded_pattern,
                ..last
            });
        }
        let (_, check) = self.prefixes.find(line)?;
        self.last = Some((check, &line[..line.len() - check.padded_pattern.len()]));
        Some(check)
    }
}

/// What a check says about the tool's output. Empty if that is nothing.
fn checked_text<'a>(line: &'a [u8], check: &CheckLine<'a>) -> &'a [u8] {
    let pattern = check.pattern();
    match check.directive {
        // Only in IR does a label say more than the name.
        Directive::Label if !labels_ir_function(pattern) => b"",
        // The directive is part of what these say.
        Directive::Not | Directive::Count => {
            let lead = &line[..line.len() - check.padded_pattern.len()];
            let directive = lead.rfind("-NOT").max(lead.rfind("-COUNT"));
            line[directive.unwrap_or(0)..].trim_ascii()
        }
        _ if pattern == b"{{  $}}" => b"",
        // The distance to the line of a diagnostic depends on the other prefixes.
        _ if pattern.starts_with(b":[[@LINE") => pattern
            .split_once_str("]]")
            .map_or(pattern, |(_, rest)| rest),
        _ => pattern,
    }
}

/// MIR has comments that start with `;` besides its own.
fn is_code(line: &[u8], marker: &[u8]) -> bool {
    !line.is_empty() && !line.starts_with(marker) && line[0] != b';'
}

/// The layout of a test whose generator is the project's own, and so unknown here.
fn apparent_layout(test: &Test<'_>, marker: &[u8]) -> Layout {
    let prefixes = test.all_prefixes();
    let (mut layout, mut has_seen_check) = (Layout::AtEnd, false);
    for line in &test.lines {
        match prefixes.find(line.text) {
            Some((_, check)) if check.directive == Directive::Label => {
                return Layout::AboveFunctions;
            }
            Some(_) => has_seen_check = true,
            None if has_seen_check && is_code(line.text.trim_ascii_start(), marker) => {
                layout = Layout::BelowLines
            }
            None => {}
        }
    }
    layout
}

/// Tells what the checks at some place of a test are about, on the way down.
struct Places<'a> {
    /// How comments start.
    marker: &'a [u8],
    /// Where the generator puts its checks.
    layout: Layout,
    functions: &'a [Span<'a>],
    /// The functions of a hand-written test, whose labels may be spelled in any way.
    names: Names<'a>,
    /// What a check is about if it has no label and stands in no function.
    current: Subject<'a>,
    repeats: FxHashMap<&'a [u8], usize>,
}

impl<'a> Places<'a> {
    fn new(test: &'a Test<'a>) -> Self {
        let header = test.headers.first();
        let marker = header
            .and_then(|header| header.lead.fields().next())
            .unwrap_or(b";");
        let generator = header.and_then(|header| Generator::for_script(&header.script()));
        let layout = generator.map_or_else(
            || apparent_layout(test, marker),
            |generator| generator.row().layout,
        );
        let hand_written = test.functions.iter().filter(|_| header.is_none());
        Self {
            marker,
            layout,
            functions: &test.functions,
            names: Names(hand_written.map(|span| &*span.name).collect()),
            current: if layout.has_labels() {
                Subject::Globals
            } else {
                Subject::Report(b"")
            },
            repeats: FxHashMap::default(),
        }
    }

    fn pass(&mut self, code: &'a [u8]) {
        if self.layout == Layout::BelowLines {
            let repeats = self
                .repeats
                .entry(code)
                .and_modify(|count| *count += 1)
                .or_default();
            self.current = Subject::Line(code, *repeats);
        }
    }

    /// The subject that starts with this check.
    fn named_by(
        &mut self,
        check: &CheckLine<'a>,
        below: impl FnOnce() -> Option<CheckLine<'a>>,
    ) -> Option<Subject<'a>> {
        match check.directive {
            Directive::Label => Some(self.function(check)),
            Directive::Plain if check.pattern().starts_with(b"Function Attrs:") => below()
                .filter(|label| label.directive == Directive::Label)
                .map(|label| self.function(&label)),
            Directive::Plain if self.layout == Layout::AtEnd => {
                let (_, name) = check
                    .pattern()
                    .after("[")?
                    .split_once_str("] Code Region")?;
                self.current = Subject::Report(name.after(" - ").unwrap_or(check.pattern()));
                Some(self.current.clone())
            }
            _ => None,
        }
    }

    fn function(&self, label: &CheckLine<'a>) -> Subject<'a> {
        let known = (!self.names.0.is_empty()).then(|| self.names.labelled_by(label));
        // A VPlan's label has a title before the quoted name.
        let pattern = label.pattern();
        let start = pattern
            .find(" '")
            .filter(|_| pattern.ends_with(b"'"))
            .map_or_default(|space| space + 1);
        Subject::Function(
            known
                .flatten()
                .map_or_else(|| label::name(&pattern[start..]), Cow::from),
        )
    }

    /// The subject of a check without a label, in the line with this index.
    fn around(&self, index: usize) -> Subject<'a> {
        let started = self
            .functions
            .partition_point(|span| span.lines.start <= index);
        match self.functions[..started].last() {
            Some(span) if span.lines.contains(&index) => Subject::Function((&*span.name).into()),
            _ => self.current.clone(),
        }
    }
}
