//! A test, taken apart as far as it can be without running anything.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::Scan;
use rustc_hash::FxHashSet;

use super::check_line::{CheckLine, Directive, Prefixes, is_any_separator};
use super::checks::{Block, Check, Checks};
use super::command::Run;
use super::header::{self, Header};
use super::label::Names;
use super::outline::{self, Span};
use super::pattern::{self, Mention};
use super::source::{self, Line};

pub struct Test<'a> {
    /// That of its file name, such as `ll`.
    pub(crate) extension: &'a str,
    pub text: &'a [u8],
    pub lines: Vec<Line<'a>>,
    pub headers: Vec<Header<'a>>,
    pub runs: &'a [Run],
    /// The prefixes of each run.
    pub prefixes: Vec<Vec<String>>,
    /// The functions that it defines in IR or MIR.
    pub functions: Vec<Span<'a>>,
    /// The checks with a prefix of one of the runs.
    pub checks: Checks<'a>,
    /// The value of its first `target triple` line.
    pub triple: Option<&'a str>,
}

impl<'a> Test<'a> {
    pub fn new(extension: &'a str, text: &'a [u8], runs: &'a [Run]) -> Self {
        let lines = source::lines(text);
        let mut test = Self {
            extension,
            text,
            headers: header::all(&lines),
            functions: outline::functions(&lines),
            triple: lines.iter().find_map(|line| target_triple(line.text)),
            lines,
            runs,
            prefixes: runs.iter().map(Run::prefixes).collect(),
            checks: Checks::default(),
        };
        test.checks = Checks::parse(
            &test.lines,
            &test.functions,
            &test.all_prefixes(),
            test.marker(),
        );
        test
    }

    /// How its comments start, going by its header.
    pub fn marker(&self) -> &'a [u8] {
        header::marker(&self.headers)
    }

    /// The punctuation that starts its first RUN line, or else its first line that starts with some.
    pub(crate) fn comment_marker(&self) -> Option<&'a str> {
        let marker = |line: &Line<'a>| {
            line.text
                .trim_ascii_start()
                .some_of(|byte| b";#/-%!'".contains(&byte))
                .map(|(marker, _)| marker)
        };
        let run_lines = self
            .lines
            .iter()
            .filter(|line| line.text.contains_str("RUN:"));
        run_lines.chain(&self.lines).find_map(marker)?.to_str().ok()
    }

    /// Whether it is getting generated checks for the first time.
    pub fn is_conversion(&self) -> bool {
        self.headers.is_empty()
    }

    /// How many lines, such as a licence, stand above its headers.
    pub(crate) fn above_headers(&self) -> usize {
        self.headers
            .first()
            .map_or_default(|header| header.line.number - 1)
    }

    pub(crate) fn below_headers(&self) -> &[Line<'a>] {
        &self.lines[self.above_headers() + self.headers.len()..]
    }

    pub(crate) fn is_mir_file(&self) -> bool {
        self.extension.eq_ignore_ascii_case("mir")
    }

    pub(crate) fn prefixes_of(&self, runs: &[usize]) -> Prefixes<'_> {
        runs.iter().flat_map(|&run| &self.prefixes[run]).collect()
    }

    pub(crate) fn all_prefixes(&self) -> Prefixes<'_> {
        self.prefixes.iter().flatten().collect()
    }

    /// The checks that the run with this index reads.
    pub(crate) fn checks_of(&self, run: usize) -> impl Iterator<Item = &Check<'a>> + Clone {
        self.checks.for_run(&self.prefixes[run])
    }

    /// The blocks that the run with this index reads.
    pub(crate) fn blocks_of(&self, run: usize) -> impl Iterator<Item = &Block<'a>> {
        self.checks
            .blocks
            .iter()
            .filter(move |block| self.reads(run, block.prefix))
    }

    /// Each variable that `check` uses, with the last check above it that defines the variable.
    pub(crate) fn definitions<'t>(
        &'t self,
        check: &'t Check<'t>,
    ) -> impl Iterator<Item = (&'t [u8], &'t Check<'t>)> {
        let shares_run = |other: &Check<'_>| {
            self.prefixes
                .iter()
                .any(|list| check.is_for(list) && other.is_for(list))
        };
        let above = self
            .checks
            .all
            .partition_point(|other| other.index <= check.index);
        pattern::variables(check.pattern(), Mention::Use).filter_map(move |name| {
            let defines = |other: &&Check<'_>| {
                other.pattern().contains_str(name)
                    && pattern::variables(other.pattern(), Mention::Definition).contains(&name)
                    && shares_run(other)
            };
            let definition = self.checks.all[..above].iter().rfind(defines)?;
            (definition.index != check.index).then_some((name, definition))
        })
    }

    pub(crate) fn reads(&self, run: usize, prefix: &[u8]) -> bool {
        self.prefixes[run]
            .iter()
            .any(|listed| listed.as_bytes() == prefix)
    }

    fn used_prefixes(&self) -> FxHashSet<&'a [u8]> {
        self.checks
            .blocks
            .iter()
            .map(|block| block.prefix)
            .collect()
    }

    /// The prefixes that it has no check for, not even in the footer.
    pub(crate) fn unused_prefixes(&self) -> Vec<&str> {
        let mut used = self.used_prefixes();
        used.extend(&self.checks.stubs);
        let listed = self.prefixes.iter().flatten().map(String::as_str);
        listed
            .filter(|prefix| !used.contains(prefix.as_bytes()))
            .collect()
    }

    /// The prefixes that only the footer has a check for.
    pub(crate) fn idle_prefixes(&self) -> FxHashSet<&'a [u8]> {
        &self.checks.stubs.iter().copied().collect() - &self.used_prefixes()
    }

    /// The indices of the runs that have no check but the footer's, and so cannot fail.
    pub(crate) fn idle_runs(&self) -> Vec<usize> {
        let idle = self.idle_prefixes();
        let is_idle =
            |list: &Vec<String>| list.iter().all(|prefix| idle.contains(prefix.as_bytes()));
        self.prefixes.iter().positions(is_idle).collect()
    }

    /// The one of `functions` that the label of `block` names, or the line of an assembler test above it.
    pub(crate) fn subject_of<'n>(
        &self,
        block: &Block<'_>,
        functions: &Names<'n>,
    ) -> Option<&'n [u8]> {
        match block.label {
            Some(label) => functions.labelled_by(&label),
            None => functions.get(self.lines[block.place.code_above?].text.trim_ascii()),
        }
    }

    /// Each check of a run, with the one of `functions` that it is about. That is the one whose label is
    /// above it, or else the one that it stands in, or the line of an assembler test that it stands below.
    pub(crate) fn subjects<'n>(
        &self,
        run: usize,
        functions: &Names<'n>,
    ) -> impl Iterator<Item = (&Check<'a>, Option<&'n [u8]>)> {
        let (mut block, mut function) = (None, None);
        let (mut labelled, mut around) = (None, None);
        self.checks.for_run(&self.prefixes[run]).map(move |check| {
            if block.replace(check.block) != Some(check.block) {
                let Block { place, label, .. } = &self.checks.blocks[check.block];
                if std::mem::replace(&mut function, place.function) != place.function
                    || place.is_fenced
                    || label.is_some()
                {
                    labelled = label.and_then(|label| functions.labelled_by(&label));
                }
                around = match place.function {
                    Some(function) => functions.get(&self.functions[function].name),
                    None => place
                        .code_above
                        .and_then(|code| functions.get(self.lines[code].text.trim_ascii())),
                };
            }
            if check.directive == Directive::Plain {
                labelled = functions.labelled_by(check).or(labelled);
            }
            (check, labelled.or(around))
        })
    }

    /// The code and the comments that no generator writes, trimmed.
    pub(crate) fn users_lines(&self) -> impl Iterator<Item = Line<'a>> {
        let (mut checks, footer) = (
            self.checks.all.iter().peekable(),
            source::footer(&self.lines),
        );
        self.lines
            .iter()
            .enumerate()
            .filter_map(move |(index, line)| {
                let check = checks.next_if(|check| check.index == index);
                let text = check.map_or(line.text, |check| check.code).trim_ascii();
                let is_stub = || CheckLine::parse(text).is_some_and(|check| check.is_stub());
                let is_ours = text.is_empty()
                    || footer.contains(&index)
                    || is_any_separator(text)
                    || header::is_generated(text)
                    || is_stub();
                (!is_ours).then_some(Line { text, ..*line })
            })
    }
}

fn target_triple(line: &[u8]) -> Option<&str> {
    let mut rest = line;
    for word in ["target", "triple", "=", "\""] {
        rest = rest.trim_ascii_start().after(word)?;
    }
    let triple = rest.strip_suffix(b"\"")?.to_str().ok()?;
    (!triple.is_empty()).then_some(triple)
}
