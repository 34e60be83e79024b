//! The check lines of a text: who wrote each, and which function it is about.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::syntax::check_line::{BlockShape, CheckLine, Directive, Prefixes, comment_text};
use crate::syntax::label::Names;
use crate::syntax::outline::Span;
use crate::syntax::scan::pattern;
use crate::syntax::source::Line;

/// Who wrote a check, as far as its shape and place tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    Generator,
    /// Perhaps a generator, so it stays only for as long as it matches what nothing else checks.
    Either,
    /// A person who copied the generator's layout.
    Imitator,
    Person,
}

#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    /// The index of its line.
    pub(super) index: usize,
    /// Its line, from the comment marker on.
    pub(super) text: &'a [u8],
    pub(super) parsed: CheckLine<'a>,
    pub(super) origin: Origin,
    /// The emitted function that it labels.
    pub(super) labels: Option<&'a [u8]>,
    /// The emitted function that it stands in, or else under whose label it stands.
    pub(super) function: Option<&'a [u8]>,
    /// Whether it stands between `;.` lines, as generated checks on globals do.
    pub(super) is_among_globals: bool,
}

/// What a check asks for, whatever its place and spacing.
pub(super) type Demand<'a> = (&'a [u8], Directive, &'a [u8]);

impl<'a> Check<'a> {
    pub(super) fn demand(&self) -> Demand<'a> {
        (
            self.parsed.prefix,
            self.parsed.directive,
            self.parsed.pattern(),
        )
    }
    pub(super) fn is_for(&self, prefixes: &[String]) -> bool {
        prefixes
            .iter()
            .any(|it| it.as_bytes() == self.parsed.prefix)
    }

    /// Whether its pattern reads like something that lies outside the body of a function.
    pub(super) fn is_about_data(&self) -> bool {
        let in_listing = pattern!(r"^(?:\.(?:LBB|Ltmp|cfi_|seh_)|bb\.|liveins:|successors:)");
        let starts_so = pattern!(
            r"^(?:\.[A-Za-z]|!|@\S+ =|(?:declare|define|attributes|target)\b|(?:; )?[A-Za-z_]+: )"
        );
        let holds = pattern!(
            r#"\b(?:global|constant|alias|comdat) |= (?:type |(?:distinct )?!)|\bc"|\.(?:byte|short|long|word|quad|asci[iz])\b"#
        );
        let pattern = self.parsed.pattern();
        (starts_so.is_match(pattern) || holds.is_match(pattern)) && !in_listing.is_match(pattern)
    }

    pub(super) fn starts_basic_block(&self) -> bool {
        pattern!(r":(?:\]\])?$|^bb\.|^\S+: [;#/@]|%bb\.").is_match(self.parsed.pattern())
    }

    /// The first word of its pattern, if that is literal.
    pub(super) fn first_word(&self) -> Option<&'a [u8]> {
        let word = self
            .parsed
            .pattern()
            .split(u8::is_ascii_whitespace)
            .next()?;
        let is_literal = !word.is_empty() && !word.contains_str("[[") && !word.contains_str("{{");
        is_literal.then_some(word)
    }
}

/// What a test's generators write.
pub(super) struct Formats<'p> {
    pub(super) prefixes: Prefixes<'p>,
    /// The prefixes whose generators write no labelled blocks.
    pub(super) unlabelled: Prefixes<'p>,
    /// Whether they check the comment with a function's attributes.
    pub(super) checks_attributes: bool,
}

/// The checks in `lines`, without the footer's stubs.
pub(super) fn read<'a>(
    lines: &[Line<'a>],
    spans: &[Span<'_>],
    formats: &Formats<'_>,
    emitted: &Names<'a>,
) -> Vec<Check<'a>> {
    let mut spans = spans.iter().peekable();
    let mut checks = Vec::new();
    let (mut shape, mut is_among_globals) = (BlockShape::default(), false);
    let mut labelled = None;
    for (index, line) in lines.iter().enumerate() {
        while spans.next_if(|span| span.lines.end <= index).is_some() {
            labelled = None;
        }
        let Some((before, parsed)) = formats.prefixes.find(line.text) else {
            let comment = comment_text(line.text);
            is_among_globals = matches!(comment, Some(b"."));
            if comment.is_none() && !line.text.is_empty() {
                shape = BlockShape::default();
            }
            continue;
        };
        if parsed.is_stub() {
            continue;
        }
        let labels = emitted.labelled_by(&parsed);
        if labels.is_some() || parsed.directive == Directive::Label {
            labelled = labels;
        }
        let span = spans.peek().filter(|span| span.lines.start <= index);
        let enclosing = span.and_then(|span| emitted.0.get(&*span.name).copied());
        let mut check = Check {
            index,
            text: line.text[before.len()..].trim_ascii_start(),
            parsed,
            origin: Origin::Person,
            labels,
            function: enclosing.or(labelled),
            is_among_globals,
        };
        if before.is_empty() {
            check.origin = origin(&check, &mut shape, formats);
        }
        checks.push(check);
    }
    mark_stray_labels(&mut checks);
    detach_from_functions(&mut checks);
    checks
}

/// A label that names no function may be that of a renamed or deleted one, if a generated body follows.
fn mark_stray_labels(checks: &mut [Check<'_>]) {
    let mut has_body = false;
    for check in checks.iter_mut().rev() {
        let is_label = check.parsed.directive == Directive::Label;
        if is_label && !has_body && check.labels.is_none() && check.origin == Origin::Generator {
            check.origin = Origin::Either;
        }
        has_body = !is_label && check.origin == Origin::Generator;
    }
}

/// A check that stands in a function but above its label is on what is printed before the function.
fn detach_from_functions(checks: &mut [Check<'_>]) {
    for group in checks.chunk_by_mut(|one, next| one.function == next.function) {
        let label = group
            .iter()
            .position(|it| it.labels.is_some() && it.labels == it.function);
        let Some(label) = label else { continue };
        let prefix = group[label].parsed.prefix;
        for check in &mut group[..label] {
            if check.parsed.prefix == prefix && check.origin == Origin::Person {
                check.function = None;
            }
        }
    }
}

fn origin<'a>(check: &Check<'a>, shape: &mut BlockShape<'a>, formats: &Formats<'_>) -> Origin {
    let parsed = check.parsed;
    let is_global = || parsed.directive == Directive::Plain && parsed.pattern().contains_str(" = ");
    match parsed.directive {
        Directive::Not | Directive::Dag | Directive::Count => Origin::Person,
        Directive::Label if formats.unlabelled.contains(parsed.prefix) => Origin::Person,
        _ if formats.unlabelled.contains(parsed.prefix) => Origin::Generator,
        Directive::Plain
            if parsed.pattern().starts_with(b"Function Attrs:") && !formats.checks_attributes =>
        {
            Origin::Either
        }
        _ if check.is_among_globals && is_global() => Origin::Generator,
        _ if shape.admits(parsed) => Origin::Generator,
        // People mend a generated line by hand, and seldom pad it.
        Directive::Next if shape.is_open(parsed.prefix) && !check.is_about_data() => Origin::Either,
        // Checks on globals may also stand without `;.` lines, and then use the generator's variables.
        _ if is_global()
            && pattern!(r"^(?:attributes #|!)?\[\[[A-Z_0-9]+[\]:]").is_match(parsed.pattern()) =>
        {
            Origin::Either
        }
        _ => Origin::Person,
    }
}

/// The functions that generated blocks among `checks` list.
pub(super) fn listed<'a>(checks: &[Check<'a>]) -> FxHashSet<&'a [u8]> {
    let generated = checks
        .iter()
        .filter(|check| check.origin == Origin::Generator);
    generated.filter_map(|check| check.labels).collect()
}

/// The words that generated checks among `checks` start with.
pub(super) fn first_words<'a>(checks: &[Check<'a>]) -> FxHashSet<&'a [u8]> {
    let generated = checks
        .iter()
        .filter(|check| check.origin == Origin::Generator);
    generated.filter_map(Check::first_word).collect()
}
