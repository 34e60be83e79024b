//! Places blocks at the top of each IR function, for llc's assembly and for opt.

use std::borrow::Cow;

use super::ends_foreign_block;
use crate::check_line::is_separator;
use crate::function::Found;
use crate::job::{Job, Written};
use crate::outline::Define;
use crate::scan::{Scan, is_name, pattern};
use crate::{Options, text::Text};

/// What becomes of the test's own lines.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Verbatim,
    /// They are indented anew, and old checks between functions go.
    Tidy,
}

/// A place for checks.
pub(crate) enum Site<'a> {
    /// Just above the first function.
    Top,
    Function(&'a [u8], Found),
}

#[derive(Clone, Copy, PartialEq)]
enum Region {
    Outside,
    Inside,
    /// Inside a function that the scripts take for outside text, where they drop less.
    Unseen,
}

/// A function whose blocks are still to be written.
struct Opening<'a> {
    name: Cow<'a, [u8]>,
    /// The index of the line with its name.
    name_line: usize,
    found: Found,
}

pub(crate) fn place(
    job: &Job<'_>,
    style: Style,
    mut write: impl FnMut(Site<'_>, &Options, &mut Written),
) -> Written {
    let mut written = Written::default();
    let mut region = Region::Outside;
    let mut opening: Option<Opening<'_>> = None;
    let (mut is_first, mut was_dropped) = (true, false);

    for (index, line) in job.lines.iter().enumerate() {
        let (text, trimmed, options) = (line.text, line.text.trim_ascii_start(), job.options_at(line));
        if job.is_frozen(line) {
            written.text.line(text);
            was_dropped = false;
            continue;
        }
        let is_check = job.managed.owns(text);

        if let Some(function) = opening.as_ref().filter(|function| function.name_line < index) {
            if text.is_empty() && function.found == Found::ByScripts {
                continue;
            } else if trimmed.starts_with(b";") && !is_check {
                written.text.line(text);
                continue;
            }
            write(Site::Function(&function.name, function.found), options, &mut written);
            written.placed.extend(opening.take().map(|function| function.name.into_owned()));
        }

        was_dropped = match (region, style) {
            (Region::Inside, _) => is_check || is_separator(text, ";") && !ends_foreign_block(job, index),
            (Region::Unseen, _) => is_check || is_separator(text, ";") && was_dropped,
            (Region::Outside, Style::Verbatim) => false,
            (Region::Outside, Style::Tidy) => {
                trimmed == b";." || is_check && (was_dropped || pattern!(r"\[\[|@").is_match(text))
            }
        };
        if was_dropped {
            continue;
        }

        if let Some(define) = Define::at(&job.lines[index..]) {
            let is_seen_by_scripts = region != Region::Inside && has_usual_name(&define);
            if is_seen_by_scripts || job.extends() {
                if std::mem::take(&mut is_first) {
                    write(Site::Top, options, &mut written);
                }
                let name = define.name();
                if job.selects(line, &name) {
                    region = if is_seen_by_scripts || region == Region::Inside {
                        Region::Inside
                    } else {
                        Region::Unseen
                    };
                    let found = Found::by_scripts_if(is_seen_by_scripts);
                    opening = Some(Opening { name, name_line: index + define.name_offset, found });
                }
            }
        } else if trimmed == b"}" || region == Region::Unseen && trimmed.starts_with(b"}") {
            region = Region::Outside;
        }
        copy(text, style, options, &mut written.text);
    }

    if let Some(function) = opening.filter(|_| job.extends()) {
        write(Site::Function(&function.name, function.found), job.final_options(), &mut written);
        written.placed.push(function.name.into_owned());
    }
    written
}

fn has_usual_name(define: &Define<'_>) -> bool {
    let bare =
        define.spelling.after("\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(define.spelling);
    define.name_offset == 0 && bare.is_all(|byte| is_name(byte) || !byte.is_ascii())
}

fn copy(line: &[u8], style: Style, options: &Options, out: &mut Text) {
    let trimmed = line.trim_ascii_start();
    if style == Style::Verbatim || trimmed.len() == line.len() {
        return out.line(line);
    }
    let is_case = || pattern!(r"^i\d+ \d+, label %\S").is_match(trimmed) && options.version() >= 7;
    let is_deep = trimmed.starts_with(b"#dbg_") || trimmed.starts_with(b"i") && is_case();
    out.join(&[if is_deep { b"    " } else { b"  " }, trimmed]);
}
