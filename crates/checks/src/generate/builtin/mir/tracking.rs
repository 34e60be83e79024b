//! The known bits that `print<gisel-value-tracking>` reports for each register.

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, extent, is_blank, is_word, push_squeezed};

use super::{BodyStyle, place_blocks};
use crate::generate::generator::{
    Found, Generate, Heading, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::merge::Merged;
use crate::syntax::layout::Placement;
use crate::syntax::outline::unquote;
use crate::{Error, ToolCall};

pub(crate) struct KnownBits;

impl Generate for KnownBits {
    fn row(&self) -> &'static Row {
        &Row {
            name: "givaluetracking",
            script: "update_givaluetracking_test_checks.py",
            tool: "llc",
            options: &[],
            marker: ";",
            shape: Shape::Alone,
            placement: Placement::InMachineFunctions,
            merging: Merging::FirstUsable,
            properties: &[Property::WritesNoFooter],
        }
    }

    fn suits(&self, llc: &ToolCall) -> bool {
        llc.args
            .iter()
            .any(|arg| arg.contains("print<gisel-value-tracking"))
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let usual = if reader.release.tracks_more_facts {
            pattern!(
                r"(?x) ^\s+%\w+:[\w-]+\s*
              (?: KnownBits:[01?]+ \s SignBits:\d+ \s IsKnownNeverZero:[01]
                | FPClasses:\([^)]*\) \s SignBitKnown:[01?] )$"
            )
        } else {
            pattern!(r"^\s+%\w+:[\w-]+\s*KnownBits:[01?]+\sSignBits:\d+$")
        };
        let is_entry = |line: &[u8]| {
            usual.is_match(line)
                || line.is_indented()
                    && pattern!("KnownBits:|FPClasses:").is_match(line)
                    && reader.rule(|rules| rules.finds_every_function)
        };
        let output = reader.output;
        let lines: Vec<&[u8]> = output.lines().collect();
        let mut functions = Vec::new();
        for group in lines
            .chunk_by(|_, next| is_entry(next))
            .filter(|group| group.len() > 1)
        {
            let Some(spelling) = group[0]
                .after("name:")
                .and_then(|rest| rest.trim_ascii().after("@"))
            else {
                continue;
            };
            let mut body = Vec::new();
            for (indent, entry) in reader
                .filters
                .apply(group[1..].to_vec())?
                .into_iter()
                .map(|line| line.run_of(is_blank))
            {
                body.extend(indent);
                push_squeezed(&mut body, entry);
                body.push(b'\n');
            }
            functions.push(Unit {
                name: unquote(spelling).into_owned(),
                heading: Heading::Mir {
                    label: [b"name: @", spelling].concat(),
                    fixed_stack: None,
                    gaps: Vec::new(),
                },
                body,
                loose_body: None,
                start: 0,
                body_range: extent(output, group[0], group[group.len() - 1]),
                found: Found::by_scripts_if(spelling.is_all(|byte| is_word(byte) || byte == b'-')),
            });
        }
        Ok(functions)
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        // Parity: `-NEXT` stays under a filter, which passes if that drops only a function's last lines.
        let directives = if job.filters.leave_gaps() && job.rules.fixes_filtered_mir {
            BodyStyle::FILTERED
        } else {
            ["-NEXT: "; 2]
        };
        Ok(place_blocks(
            job,
            &Merged::new(job, job.task.row.merging, readings),
            |_| BodyStyle {
                directives,
                ..BodyStyle::PLAIN
            },
        ))
    }
}
