//! Places blocks of MIR checks, in machine functions or in IR functions.

use std::borrow::Cow;

use recheck_base::pattern;
use recheck_base::scan::{Scan, is_word};
use rustc_hash::FxHashMap;

use super::ends_foreign_block;
use crate::generate::generator::{Job, Written};
use crate::syntax::outline::{Define, machine_function_name, unquote};

/// A place for one function's checks.
pub(crate) struct MirSite<'a> {
    pub(crate) name: &'a [u8],
    /// Whether it is inside the function's only block, so that the block's label is not checked.
    pub(crate) is_in_block: bool,
    /// The indentation of the YAML text around it, in a machine function.
    pub(crate) body_indent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Top,
    Document,
    Metadata,
    Opening,
    Body,
    IrOpening,
    IrBody,
}

/// Walks a test, and keeps track of the function that it is in.
struct Walker<'j, 'a, W> {
    job: &'j Job<'a>,
    write: W,
    written: Written,
    block_counts: FxHashMap<Cow<'a, [u8]>, usize>,
    state: State,
    name: Cow<'a, [u8]>,
    /// The index of the line with an IR function's name.
    name_line: usize,
    body_indent: Option<usize>,
}

pub(crate) fn place(job: &Job<'_>, write: impl FnMut(&MirSite<'_>, &mut Written)) -> Written {
    let (written, name, name_line, body_indent) = Default::default();
    let block_counts = count_blocks(job);
    let mut walker = Walker {
        job,
        write,
        written,
        block_counts,
        state: State::Top,
        name,
        name_line,
        body_indent,
    };
    (0..job.lines.len()).for_each(|index| walker.step(index));
    if job.rules.finds_every_function && matches!(walker.state, State::Opening | State::IrOpening) {
        walker.write_blocks(job.lines.len() - 1);
    }
    walker.written
}

impl<W: FnMut(&MirSite<'_>, &mut Written)> Walker<'_, '_, W> {
    fn step(&mut self, index: usize) {
        let (job, line) = (self.job, &self.job.lines[index]);
        let text = unindented(line.text);
        let after_opening = match self.state {
            State::Opening if !is_preamble(text) => Some(State::Body),
            State::IrOpening if index > self.name_line && !matches!(text, [] | [b';', ..]) => {
                Some(State::IrBody)
            }
            _ => None,
        };
        if let Some(state) = after_opening {
            self.write_blocks(index);
            self.state = state;
        }

        let is_separator =
            || line.text.trim_ascii_start() == b";" && !ends_foreign_block(job, index);
        if job.is_frozen(line)
            || self.state == State::Top
            || !(job.managed.owns(text) || is_separator())
        {
            self.written.text.line(line.text);
        }
        // The scripts do not look again at the line that ends an opening, and so can miss a function.
        if after_opening.is_none() || job.rules.finds_every_function {
            self.state = self.next_state(index);
        }
    }

    fn next_state(&mut self, index: usize) -> State {
        let (job, line, state) = (self.job, &self.job.lines[index], self.state);
        let (text, trimmed) = (line.text, line.text.trim_ascii_start());
        let is_seen = |define: &Define<'_>| {
            job.rules.finds_every_function || state == State::Top && has_usual_name(define)
        };
        let opens_document = || {
            text.after("---")
                .is_some_and(|rest| rest.iter().all(|byte| b" |".contains(byte)))
        };
        let opens_body = || {
            trimmed
                .after("body:")
                .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"|"))
        };
        let may_be_named = state == State::Document
            || job.rules.finds_every_function && state == State::Top && !text.is_indented();
        match state {
            State::Top | State::IrBody
                if let Some(define) = Define::at(&job.lines[index..]).filter(is_seen) =>
            {
                (self.name, self.name_line, self.body_indent) =
                    (define.name(), index + define.name_offset, None);
                if job.is_frozen(line) {
                    State::Top
                } else {
                    State::IrOpening
                }
            }
            State::IrBody if trimmed == b"}" => State::Top,
            State::Top if opens_document() => State::Document,
            _ if job.rules.finds_every_function && text.starts_with(b"---") => State::Document,
            State::Document | State::Body if trimmed == b"..." => State::Top,
            State::Metadata if job.rules.finds_every_function && text == b"..." => State::Top,
            State::Metadata if opens_body() => self.enter_body(index),
            _ if may_be_named && let Some(name) = name_in(job, text) => {
                self.name = name;
                State::Metadata
            }
            same => same,
        }
    }

    fn enter_body(&mut self, index: usize) -> State {
        let mut lines = self.job.lines[index + 1..].iter().map(|line| line.text);
        let first = lines.find(|text| !text.is_empty() && !self.job.managed.owns(text));
        self.body_indent = first.map(|text| text.len() - unindented(text).len());
        if self.block_counts.get(&self.name) == Some(&1) {
            return State::Opening;
        }
        self.write_blocks(index);
        State::Body
    }

    /// Writes the function's blocks, unless the line that they go next to is frozen.
    fn write_blocks(&mut self, index: usize) {
        if !self.job.is_frozen(&self.job.lines[index]) {
            let (is_in_block, body_indent) = (self.state == State::Opening, self.body_indent);
            (self.write)(
                &MirSite {
                    name: &self.name,
                    is_in_block,
                    body_indent,
                },
                &mut self.written,
            );
            self.written.placed.push(self.name.to_vec());
        }
    }
}

fn unindented(line: &[u8]) -> &[u8] {
    line.run_of(|byte| byte == b' ').1
}

fn has_usual_name(define: &Define<'_>) -> bool {
    define.name_offset == 0 && define.spelling.is_all(|byte| is_word(byte) || byte == b'.')
}

fn name_in<'a>(job: &Job<'_>, line: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let usual = || {
        line.trim_ascii_start()
            .after("name:")?
            .trim_ascii_start()
            .some_of(is_usual_name_byte)
    };
    machine_function_name(line)
        .filter(|_| job.rules.finds_every_function)
        .map(unquote)
        .or_else(|| Some(usual()?.0.into()))
}

/// Parity: a label followed by a comment is not counted, and any `name:` key starts a new function.
fn count_blocks<'a>(job: &Job<'a>) -> FxHashMap<Cow<'a, [u8]>, usize> {
    let mut counts = Vec::new();
    for line in &job.lines {
        let text = unindented(line.text);
        if let Some(name) = name_in(job, line.text) {
            counts.push((name, 0));
        } else if let ([b'b', b'b', b'.', b'0'..=b'9', .., b':'], Some((_, count))) =
            (text, counts.last_mut())
        {
            *count += 1;
        }
    }
    counts.into_iter().collect()
}

/// Whether a line at the top of a block stays above the checks.
fn is_preamble(line: &[u8]) -> bool {
    matches!(line, [] | [b';', ..]) || pattern!(r"^(?:bb.\d.*:$|[a-z]+:(?: |$))").is_match(line)
}

/// Whether the scripts accept this byte in the name of a machine function.
pub(crate) fn is_usual_name_byte(byte: u8) -> bool {
    is_word(byte) || byte == b'.' || byte == b'-'
}
