//! Sorts the checks of one version of a test by what they are about.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexMap;
use recheck_base::scan::Scan;
use recheck_checks::syntax::check_line::{CheckLine, Directive};
use recheck_checks::syntax::checks::Check;
use recheck_checks::syntax::label::{self, Names};
use recheck_checks::syntax::layout::Placement;
use recheck_checks::syntax::source::Line;
use recheck_checks::syntax::test::Test;
use recheck_checks::{Generator, Idiom};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::change::Numbered;
use crate::words::Language;

/// What a change is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Subject<'a> {
    Function(Cow<'a, [u8]>),
    /// A line of the test, and how many equal ones precede it.
    Line(&'a [u8], usize),
    /// A report, or the region of one that has this name.
    Report(&'a [u8]),
    Globals,
}

impl Subject<'_> {
    pub(crate) fn name(&self) -> &[u8] {
        match self {
            Self::Function(name) => name,
            Self::Report(b"") => b"(report)",
            Self::Line(name, _) | Self::Report(name) => name,
            Self::Globals => b"(globals)",
        }
    }

    /// The language of its checks, going by their label if they have one.
    pub(crate) fn language(&self, label: Option<&[u8]>, idiom: Idiom) -> Language {
        match (self, label.map(label::Language::of)) {
            (Self::Globals, _) => Language::Globals,
            (Self::Line(..), _) => Language::Assembly(idiom),
            (_, None) => Language::Prose,
            (_, Some(label::Language::Other)) => Language::Assembly(idiom),
            (_, Some(language)) => Language::new(language, idiom),
        }
    }
}

/// Checks that follow each other, with one prefix and one subject.
pub(crate) struct CheckedLines<'a> {
    pub(crate) prefix: &'a [u8],
    /// The number of its first line.
    pub(crate) line: usize,
    pub(crate) label: Option<&'a [u8]>,
    /// Whether it checks more than a label and a signature.
    pub(crate) has_body: bool,
    patterns: Range<usize>,
}

#[derive(Default)]
pub(crate) struct BySubject<'a> {
    pub(crate) subjects: IndexMap<Subject<'a>, Vec<CheckedLines<'a>>, FxBuildHasher>,
    /// The lines that are neither checks nor comments.
    pub(crate) code: Vec<&'a [u8]>,
    patterns: Vec<Numbered<'a>>,
}

impl<'a> BySubject<'a> {
    /// The comments of the test start with `marker`.
    pub(crate) fn new(test: &'a Test<'a>, marker: &[u8]) -> Self {
        let mut checks = test.checks.all.iter().peekable();
        let (mut subjects, mut listing) = (Subjects::new(test), Self::default());
        // The subject and the prefix of the line above, if that is a check.
        let mut above: Option<(usize, &[u8])> = None;
        for (index, line) in test.lines.iter().enumerate() {
            let Some(check) = checks.next_if(|check| check.index == index) else {
                let text = line.text.trim_ascii_start();
                if is_code(text, marker) {
                    listing.code.push(text);
                    subjects.pass(text);
                }
                above = None;
                continue;
            };
            let named = subjects.named_by(check);
            let subject = match (above, named.clone()) {
                (Some((subject, _)), None) => subject,
                (_, named) => listing.index_of(named.unwrap_or_else(|| subjects.around(check))),
            };
            if named.is_some() || above != Some((subject, check.prefix)) {
                listing.open(subject, check, line.number);
            }
            above = Some((subject, check.prefix));
            listing.push(subject, line, check);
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
        self.subjects[subject].push(CheckedLines {
            prefix: check.prefix,
            line,
            label: (check.directive == Directive::Label).then(|| check.pattern()),
            has_body: false,
            patterns: self.patterns.len()..self.patterns.len(),
        });
    }

    fn push(&mut self, subject: usize, line: &Line<'a>, check: &CheckLine<'a>) {
        let text = checked_text(line.text, check);
        if let Some(block) = self.subjects[subject]
            .last_mut()
            .filter(|_| !text.is_empty())
        {
            self.patterns.push(Numbered {
                text,
                number: line.number as u32,
                is_adjacent: check.directive.follows_on(),
            });
            block.patterns.end = self.patterns.len();
            block.has_body |= !check.is_heading();
        }
    }

    /// What these blocks check, in order.
    pub(crate) fn patterns(&self, blocks: &[&CheckedLines<'a>]) -> Cow<'_, [Numbered<'a>]> {
        let of = |block: &&CheckedLines<'a>| &self.patterns[block.patterns.clone()];
        match blocks {
            [block] => of(block).into(),
            _ => blocks.iter().flat_map(of).copied().collect(),
        }
    }
}

/// What a check says about the tool's output. Empty if that is nothing.
fn checked_text<'a>(line: &'a [u8], check: &CheckLine<'a>) -> &'a [u8] {
    let pattern = check.pattern();
    match check.directive {
        // Only in IR does a label say more than the name.
        Directive::Label if label::Language::of(pattern) != label::Language::Ir => b"",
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

/// The placement of a test whose generator is the project's own, and so unknown here.
fn apparent_placement(test: &Test<'_>) -> Placement {
    let blocks = &test.checks.blocks;
    if blocks.iter().any(|block| block.label.is_some()) {
        Placement::AboveFunctions
    } else if blocks.iter().all(|block| block.place.is_at_end) {
        Placement::Transcript
    } else {
        Placement::BelowLines
    }
}

/// Tells what each check of a test is about, on the way down.
struct Subjects<'a> {
    test: &'a Test<'a>,
    placement: Placement,
    /// The functions of a hand-written test, whose labels may be spelled in any way.
    names: Names<'a>,
    /// What a check is about if it has no label and stands in no function.
    current: Subject<'a>,
    repeats: FxHashMap<&'a [u8], usize>,
}

impl<'a> Subjects<'a> {
    fn new(test: &'a Test<'a>) -> Self {
        let generator = test
            .headers
            .first()
            .and_then(|header| Generator::for_script(&header.script()));
        let placement = generator.map_or_else(
            || apparent_placement(test),
            |generator| generator.placement(),
        );
        let hand_written = test.functions.iter().filter(|_| test.is_conversion());
        Self {
            test,
            placement,
            names: Names(hand_written.map(|span| &*span.name).collect()),
            current: if placement.has_labels() {
                Subject::Globals
            } else {
                Subject::Report(b"")
            },
            repeats: FxHashMap::default(),
        }
    }

    fn pass(&mut self, code: &'a [u8]) {
        if self.placement == Placement::BelowLines {
            let repeats = self
                .repeats
                .entry(code)
                .and_modify(|count| *count += 1)
                .or_default();
            self.current = Subject::Line(code, *repeats);
        }
    }

    /// The subject that starts with this check.
    fn named_by(&mut self, check: &Check<'a>) -> Option<Subject<'a>> {
        if check.directive == Directive::Label || check.is_on_attributes() {
            let label = self.test.checks.blocks[check.block].label?;
            let known = self.names.labelled_by(&label).map(Cow::from);
            return Some(Subject::Function(
                known.unwrap_or_else(|| label::name(label.pattern())),
            ));
        }
        let pattern = self.placement.is_at_end().then(|| check.pattern())?;
        let (_, name) = pattern.after("[")?.split_once_str("] Code Region")?;
        self.current = Subject::Report(name.after(" - ").unwrap_or(pattern));
        Some(self.current.clone())
    }

    /// The subject of a check without a label.
    fn around(&self, check: &Check<'a>) -> Subject<'a> {
        match self.test.checks.blocks[check.block].place.function {
            Some(function) => Subject::Function((&*self.test.functions[function].name).into()),
            None => self.current.clone(),
        }
    }
}
