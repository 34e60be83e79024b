//! Gets the result of every test line from one process, and tells the results apart afterwards.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_digit};

use crate::generate::generator::Reader;
use crate::syntax::text::Text;
use crate::{Error, Printed, Tolerance, ToolCall};

/// A label after each line is echoed in order, even after an error, and so splits the output.
const LABEL: &str = "recheck_line_";

/// Directives that open and close a region in which a label would be repeated or swallowed.
const OPENERS: &[&str] = &[
    ".macro",
    ".rep",
    ".irp",
    ".amd_kernel_code_t",
    ".amdhsa_kernel",
    ".amdgpu_metadata",
];
const CLOSERS: &[&str] = &[".endm", ".endr", ".end_amd"];

/// What is open after some lines, and so leaves no place for a label.
#[derive(Default, PartialEq)]
struct Nesting {
    regions: usize,
    is_in_comment: bool,
}

impl Nesting {
    fn pass(&mut self, line: &[u8]) {
        let code = line.trim_ascii_start();
        if !self.is_in_comment {
            let opens_packet = code.starts_with(b"{");
            let closes_packet = code.starts_with(b"}")
                || code.contains(&b'}') && (opens_packet || !code.contains(&b'{'));
            self.regions += usize::from(code.starts_with_any(OPENERS) || opens_packet);
            let closes = code.starts_with_any(CLOSERS) || closes_packet;
            self.regions = self.regions.saturating_sub(closes.into());
        }
        // In a string or a line comment, `/*` opens nothing. A `#` may also lead an immediate.
        let whole =
            pattern!(r#"(?s-u)"(?:\\.|[^"\\])*"|/\*.*?(?:\*/|(?<open>$))|(?://|^#|[#;@!] ).*"#);
        let lead: &[u8] = if self.is_in_comment { b"/* " } else { b"" };
        let code = [lead, code].concat();
        self.is_in_comment = whole
            .captures_iter(&code)
            .any(|found| found.name("open").is_some());
    }
}

/// What one stage made of one line.
#[derive(Clone, Default)]
struct LineResult {
    printed: Vec<u8>,
    /// Each from the colon before its column.
    diagnostics: Vec<Vec<u8>>,
}

impl LineResult {
    /// What the next stage gets of it.
    fn piped(mut self, reader: &Reader<'_>, stage: &ToolCall) -> Vec<u8> {
        if stage.pipes_stderr && !self.diagnostics.is_empty() {
            if self.diagnostics.len() > 1 && !reader.rule(|rules| rules.checks_every_diagnostic) {
                self.diagnostics.truncate(1);
            }
            bstr::join("\n", self.diagnostics)
        } else if stage.pipes_only_stderr() {
            Vec::new()
        } else {
            self.printed
        }
    }
}

pub(super) fn is_diagnostic(result: &[u8]) -> bool {
    result
        .after(":")
        .and_then(|rest| rest.some_of(is_digit))
        .is_some_and(|(_, rest)| rest.starts_with_any(&[": error: ", ": warning: "]))
}

/// The lines to check for each test line, under one run.
pub(super) fn results(reader: &Reader<'_>, lines: &[&[u8]]) -> Result<Vec<Vec<u8>>, Error> {
    let mut texts: Vec<Vec<u8>> = lines.iter().map(|&line| line.into()).collect();
    for (index, stage) in reader.run.stages.iter().enumerate() {
        let tool = Assembler {
            reader,
            index,
            stage,
        };
        let inputs = texts.iter().map(|text| text.trim_end()).collect_vec();
        let results_by_line = match (
            index == 0 || stage.is("llvm-mc"),
            stage.has(&["disassemble", "mdis", "cdis"]),
        ) {
            (true, true) => tool.disassemble(&inputs)?,
            (true, false) => tool.labelled(&inputs, "")?,
            // A filter that extracts encodings lets this kind of label through.
            (false, _) => tool.labelled(&inputs, "encoding:")?,
        };
        texts = results_by_line
            .into_iter()
            .map(|result| result.piped(reader, stage))
            .collect();
    }
    let trim = if reader.release.keeps_trailing_whitespace {
        std::convert::identity
    } else {
        <[u8]>::trim_ascii_end
    };
    Ok(texts
        .iter()
        .map(|text| Text::from_iter(checked_lines(text).map(trim)).into_bytes())
        .collect())
}

fn checked_lines(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed
        .lines()
        .map(<[u8]>::trim_ascii_start)
        .filter(|line| !(line.is_empty() || line.starts_with(b".") && line.contains_str("text")))
}

struct Assembler<'a> {
    reader: &'a Reader<'a>,
    index: usize,
    stage: &'a ToolCall,
}

impl Assembler<'_> {
    fn run(&self, input: Vec<u8>, tolerance: Tolerance) -> Result<Printed, Error> {
        let tolerance = if self.stage.must_fail {
            Tolerance::Lenient
        } else {
            tolerance
        };
        Ok(self
            .reader
            .outputs
            .rerun(self.reader.index, self.index, input, tolerance)?)
    }

    /// Runs all the inputs together, so that each line sees those before it, as it does under lit.
    fn labelled(&self, inputs: &[&[u8]], lead: &str) -> Result<Vec<LineResult>, Error> {
        // What comes before the first label is printed for any input, and belongs to no line.
        let mut batch = Batch::default();
        batch.push(format!("{lead}{LABEL}0:").as_bytes(), None);
        let mut nesting = Nesting::default();
        for (index, input) in inputs.iter().enumerate() {
            batch.push(input, Some(index));
            nesting.pass(input);
            if nesting == Nesting::default() {
                batch.push(format!("{lead}{LABEL}{}:", index + 1).as_bytes(), None);
            }
        }

        let printed = self.run(batch.text.clone(), Tolerance::Strict)?;
        let mut results_by_line = batch.results_by_line(inputs.len(), &printed.stderr);
        let mut pending = Vec::new();
        for line in printed.stdout.lines_with_terminator() {
            let label = line
                .split_once_str(LABEL)
                .and_then(|(_, rest)| rest.leading_number());
            match label.map(|label| {
                label
                    .checked_sub(1)
                    .and_then(|index| results_by_line.get_mut(index))
            }) {
                Some(Some(result)) => result.printed = std::mem::take(&mut pending),
                Some(None) => pending.clear(),
                None => pending.extend(line),
            }
        }
        Ok(results_by_line)
    }

    fn disassemble(&self, inputs: &[&[u8]]) -> Result<Vec<LineResult>, Error> {
        let mut results_by_line = vec![LineResult::default(); inputs.len()];
        let is_bytes = |&index: &usize| {
            pattern!(r"^[\s,]*(?:(?:0x[[:xdigit:]]{1,2}|\d{1,3})(?:[\s,]+|$))+(?:#.*)?$")
                .is_match(inputs[index])
        };
        let (plain, odd): (Vec<usize>, Vec<usize>) = (0..inputs.len())
            .filter(|&index| !inputs[index].is_empty())
            .partition(is_bytes);
        let mut groups: Vec<Vec<usize>> = odd
            .into_iter()
            .map(|index| vec![index])
            .chain([plain])
            .collect();

        // Each valid line prints at least one instruction. So if a group prints as many as it has lines,
        // each printed one. Otherwise the group is split, down to single lines.
        while let Some(group) = groups.pop() {
            let mut batch = Batch::default();
            for &index in &group {
                // Brackets keep a short line from taking bytes of the next.
                let lines: &[&[u8]] = if group.len() == 1 {
                    &[inputs[index]]
                } else {
                    &[b"[", inputs[index], b"]"]
                };
                lines.iter().for_each(|line| batch.push(line, Some(index)));
            }
            let tolerance = if group.len() == 1 {
                Tolerance::Strict
            } else {
                Tolerance::Lenient
            };
            let printed = self.run(batch.text.clone(), tolerance)?;
            let mut found = batch.results_by_line(inputs.len(), &printed.stderr);
            let (warned, valid): (Vec<usize>, Vec<usize>) = group
                .iter()
                .partition(|&&index| !found[index].diagnostics.is_empty());
            let instructions = checked_lines(&printed.stdout).collect_vec();

            if let [index] = group[..] {
                results_by_line[index] = LineResult {
                    printed: printed.stdout.to_vec(),
                    diagnostics: std::mem::take(&mut found[index].diagnostics),
                };
            } else if !warned.is_empty() {
                for index in warned {
                    results_by_line[index] = std::mem::take(&mut found[index]);
                    groups.extend((!self.stage.pipes_stderr).then(|| vec![index]));
                }
                groups.extend((!valid.is_empty()).then_some(valid));
            } else if instructions.len() == group.len() {
                group
                    .iter()
                    .zip(instructions)
                    .for_each(|(&index, line)| results_by_line[index].printed = line.into());
            } else if !instructions.is_empty() {
                groups.extend(group.chunks(group.len().div_ceil(2)).map(Vec::from));
            }
        }
        Ok(results_by_line)
    }
}

/// The input of one process.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    /// The test line that each of its lines comes from.
    origins: Vec<Option<usize>>,
}

impl Batch {
    fn push(&mut self, text: &[u8], origin: Option<usize>) {
        for line in text.lines() {
            self.text.extend(line.iter().chain(b"\n"));
            self.origins.push(origin);
        }
    }

    /// A result for each test line, with only its diagnostics.
    fn results_by_line(&self, count: usize, stderr: &[u8]) -> Vec<LineResult> {
        let mut results_by_line = vec![LineResult::default(); count];
        let locate = |message| {
            let (line, diagnostic) = <[u8]>::after(message, "<stdin>:")?
                .some_of(is_digit)
                .filter(|(_, rest)| is_diagnostic(rest))?;
            Some((
                (*self
                    .origins
                    .get(line.to_str().ok()?.parse::<usize>().ok()?.checked_sub(1)?)?)?,
                diagnostic,
            ))
        };
        for (index, diagnostic) in stderr.lines().filter_map(locate) {
            results_by_line[index].diagnostics.push(diagnostic.into());
        }
        results_by_line
    }
}
