//! The known bits that `print<gisel-value-tracking>` reports for each register.

use bstr::ByteSlice;

use super::{Layout, place_blocks};
use crate::Error;
use crate::function::{Found, Function, Heading, Reading};
use crate::job::{Job, Written};
use crate::merge::{Merged, Rule};
use crate::outline::unquote;
use crate::scan::{Scan, extent, is_blank, is_word, pattern, push_squeezed};

pub(crate) fn read<'a>(job: &Job<'a>) -> Result<Vec<Reading<'a>>, Error> {
    let is_entry = |line: &[u8]| match job.extends() {
        true => line.is_indented() && line.contains_str("KnownBits:"),
        false => pattern!(r"^\s+%\w+:[\w-]+\s*KnownBits:[01?]+\sSignBits:\d+$").is_match(line),
    };
    job.read_outputs(|_, output| {
        let lines: Vec<&[u8]> = output.lines().collect();
        let mut functions = Vec::new();
        for group in lines.chunk_by(|_, next| is_entry(next)).filter(|group| group.len() > 1) {
            let Some(spelling) = group[0].after("name:").and_then(|rest| rest.trim_ascii().after("@")) else {
                continue;
            };
            let mut body = Vec::new();
            for (indent, entry) in
                job.filters.apply(group[1..].to_vec())?.into_iter().map(|line| line.run_of(is_blank))
            {
                body.extend(indent);
                push_squeezed(&mut body, entry);
                body.push(b'\n');
            }
            functions.push(Function {
                name: unquote(spelling).into_owned(),
                heading: Heading::Mir { label: [b"name: @", spelling].concat(), fixed_stack: None },
                body,
                loose_body: None,
                extent: extent(output, group[0], group[group.len() - 1]),
                found: Found::by_scripts_if(spelling.is_all(|byte| is_word(byte) || byte == b'-')),
            });
        }
        Ok(functions)
    })
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let directives = if job.filters.leave_gaps() { Layout::FILTERED } else { ["-NEXT: "; 2] };
    Ok(place_blocks(job, &Merged::new(job, Rule::FirstUsable, readings), |_| Layout {
        directives,
        ..Layout::PLAIN
    }))
}
