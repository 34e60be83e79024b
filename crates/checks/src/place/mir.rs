//! Places blocks of MIR checks, in machine functions or in IR functions.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::ends_foreign_block;
use crate::job::{Job, Written};
use crate::mir::is_usual_name_byte;
use crate::outline::{Define, machine_function_name, unquote};
use crate::scan::{Scan, is_word, pattern};

/// A place for one function's checks.
pub(crate) struct Site<'a> {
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

pub(crate) fn place(job: &Job<'_>, mut write: impl FnMut(&Site<'_>, &mut Written)) -> Written {
    let block_counts = count_blocks(job);
    let mut written = Written::default();
    let mut state = State::Top;
    let (mut name, mut name_line, mut body_indent) = (Cow::default(), 0, None);
    let mut write = |name: &[u8], state, body_indent, written: &mut Written| {
        write(&Site { name, is_in_block: state == State::Opening, body_indent }, written);
        written.placed.push(name.into());
    };

    for (index, line) in job.lines.iter().enumerate() {
        let (text, trimmed) = (line.text, line.text.trim_ascii_start());
        let unindented = text.run_of(|byte| byte == b' ').1;
        let is_frozen = job.is_frozen(line);
        let ends_opening = match state {
            State::Opening => !is_preamble(unindented),
            State::IrOpening => index > name_line && !(text.is_empty() || unindented.starts_with(b";")),
            _ => false,
        };
        if ends_opening {
            if !is_frozen {
                write(&name, state, body_indent, &mut written);
            }
            state = if state == State::Opening { State::Body } else { State::IrBody };
        }

        let is_old_check = || job.managed.owns(text) || trimmed == b";" && !ends_foreign_block(job, index);
        if is_frozen || state == State::Top || !is_old_check() {
            written.text.line(text);
        }

        // The scripts do not look again at the line that ends an opening, and so can miss a function.
        if ends_opening && !job.extends() {
            continue;
        }
        state = match state {
            State::Top | State::IrBody
                if let Some(define) = Define::at(&job.lines[index..])
                    && (job.extends() || state == State::Top && has_usual_name(&define)) =>
            {
                (name, name_line, body_indent) = (define.name(), index + define.name_offset, None);
                if is_frozen { State::Top } else { State::IrOpening }
            }
            State::IrBody if trimmed == b"}" => State::Top,
            State::Top
                if text.after("---").is_some_and(|rest| rest.iter().all(|byte| b" |".contains(byte))) =>
            {
                State::Document
            }
            _ if job.extends() && text.starts_with(b"---") => State::Document,
            State::Document | State::Body if trimmed == b"..." => State::Top,
            State::Metadata if job.extends() && text == b"..." => State::Top,
            _ if (state == State::Document
                || job.extends() && state == State::Top && !text.is_indented())
                && let Some(found) = name_in(job, text) =>
            {
                name = found;
                State::Metadata
            }
            State::Metadata
                if unindented
                    .after("body:")
                    .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"|")) =>
            {
                let mut code = job.lines[index + 1..]
                    .iter()
                    .filter(|line| !line.text.is_empty() && !job.managed.owns(line.text));
                body_indent = code.next().map(|line| line.text.run_of(|byte| byte == b' ').0.len());
                if block_counts.get(&name) == Some(&1) {
                    State::Opening
                } else {
                    if !is_frozen {
                        write(&name, state, body_indent, &mut written);
                    }
                    State::Body
                }
            }
            same => same,
        };
    }

    if job.extends()
        && matches!(state, State::Opening | State::IrOpening)
        && !job.lines.last().is_some_and(|it| job.is_frozen(it))
    {
        write(&name, state, body_indent, &mut written);
    }
    written
}

fn has_usual_name(define: &Define<'_>) -> bool {
    define.name_offset == 0 && define.spelling.is_all(|byte| is_word(byte) || byte == b'.')
}

fn name_in<'a>(job: &Job<'_>, line: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let usual = || line.trim_ascii_start().after("name:")?.trim_ascii_start().some_of(is_usual_name_byte);
    machine_function_name(line).filter(|_| job.extends()).map(unquote).or_else(|| Some(usual()?.0.into()))
}

/// Parity: a label followed by a comment is not counted, and any `name:` key starts a new count.
fn count_blocks<'a>(job: &Job<'a>) -> FxHashMap<Cow<'a, [u8]>, usize> {
    let mut counts = Vec::new();
    for line in &job.lines {
        let text = line.text.run_of(|byte| byte == b' ').1;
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
