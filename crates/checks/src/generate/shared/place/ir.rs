//! Places blocks at the top of each IR function, for llc's assembly and for opt.

use std::borrow::Cow;

use recheck_base::pattern;
use recheck_base::scan::{Scan, is_name};

use super::ends_foreign_block;
use crate::Options;
use crate::generate::generator::{Found, Job, Written};
use crate::syntax::check_line::is_separator;
use crate::syntax::outline::Define;
use crate::syntax::text::Text;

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

impl Region {
    fn on_entering(self, found: Found) -> Self {
        if found == Found::ByScripts || self == Self::Inside {
            Self::Inside
        } else {
            Self::Unseen
        }
    }
}

impl Opening<'_> {
    fn write_blocks(
        &self,
        write: &mut impl FnMut(Site<'_>, &Options, &mut Written),
        options: &Options,
        written: &mut Written,
    ) {
        write(Site::Function(&self.name, self.found), options, written);
        written.placed.push(self.name.to_vec());
    }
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
        let (text, trimmed) = (line.text, line.text.trim_ascii_start());
        let options = job.options_at(line);
        if job.is_frozen(line) {
            written.text.line(text);
            was_dropped = false;
            continue;
        }
        let is_check = job.managed.owns(text);
        if let Some(function) = opening.as_ref().filter(|opening| opening.name_line < index) {
            if text.is_empty() && function.found == Found::ByScripts {
                continue;
            } else if trimmed.starts_with(b";") && !is_check {
                written.text.line(text);
                continue;
            }
            function.write_blocks(&mut write, options, &mut written);
            opening = None;
        }

        was_dropped = is_dropped(job, index, (region, style), is_check, was_dropped);
        if was_dropped {
            continue;
        }

        if let Some(define) = Define::at(&job.lines[index..]) {
            let found = Found::by_scripts_if(region != Region::Inside && has_usual_name(&define));
            if found == Found::ByScripts || job.rules.finds_every_function {
                if std::mem::take(&mut is_first) {
                    write(Site::Top, options, &mut written);
                }
                let name = define.name();
                if job.selects(line, &name) {
                    region = region.on_entering(found);
                    opening = Some(Opening {
                        name,
                        name_line: index + define.name_offset,
                        found,
                    });
                }
            }
        } else if trimmed == b"}" || region == Region::Unseen && trimmed.starts_with(b"}") {
            region = Region::Outside;
        }
        copy(text, style, options, &mut written.text);
    }

    if let Some(function) = opening.filter(|_| job.rules.finds_every_function) {
        function.write_blocks(&mut write, job.final_options(), &mut written);
    }
    written
}

fn has_usual_name(define: &Define<'_>) -> bool {
    let bare = define
        .spelling
        .strip_circumfix(b"\"", b"\"")
        .unwrap_or(define.spelling);
    define.name_offset == 0 && bare.is_all(|byte| is_name(byte) || !byte.is_ascii())
}

fn copy(line: &[u8], style: Style, options: &Options, out: &mut Text) {
    let trimmed = line.trim_ascii_start();
    if style == Style::Verbatim || trimmed.len() == line.len() {
        return out.line(line);
    }
    let is_case =
        || pattern!(r"^i\d+ \d+, label %\S").is_match(trimmed) && options.format_version() >= 7;
    let is_deep = trimmed.starts_with(b"#dbg_") || trimmed.starts_with(b"i") && is_case();
    out.join(&[if is_deep { b"    " } else { b"  " }, trimmed]);
}

/// Whether an old line makes way for generated ones. `was_dropped` is about the line above.
fn is_dropped(
    job: &Job<'_>,
    index: usize,
    place: (Region, Style),
    is_check: bool,
    was_dropped: bool,
) -> bool {
    let text = job.lines[index].text;
    match place {
        (Region::Inside, _) => {
            is_check || is_separator(text, ";") && !ends_foreign_block(job, index)
        }
        (Region::Unseen, _) => is_check || is_separator(text, ";") && was_dropped,
        (Region::Outside, Style::Verbatim) => false,
        (Region::Outside, Style::Tidy) => {
            text.trim_ascii_start() == b";."
                || is_check && (was_dropped || pattern!(r"\[\[|@").is_match(text))
        }
    }
}
