//! The lines of IR outside functions: variables, attribute groups and metadata.

use std::borrow::Cow;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, extent, is_digit, is_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::embedded;
use crate::Error;
use crate::generate::generator::{Job, Reading};
use crate::settings::filter::UserPattern;
use crate::settings::options::Opt;

/// Where in the test global checks go.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Leading,
    Trailing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum GlobalKind {
    Numbered,
    Named,
    Attributes,
    Metadata,
}

impl Phase {
    pub(super) fn classes(self) -> [GlobalKind; 2] {
        match self {
            Self::Leading => [GlobalKind::Numbered, GlobalKind::Named],
            Self::Trailing => [GlobalKind::Attributes, GlobalKind::Metadata],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct GlobalLine<'a> {
    /// From the end of the lines that name the input.
    pub(super) offset: usize,
    pub(super) text: &'a [u8],
}

/// For each prefix and class, the lines on which its runs agree.
pub(super) struct GlobalLines<'a> {
    lists: FxHashMap<(&'a str, GlobalKind), Option<Vec<GlobalLine<'a>>>>,
    /// Lines that `--global-value-regex` leaves out.
    unwanted: FxHashSet<&'a [u8]>,
    /// Lines that `--global-hex-value-regex` picks.
    in_hex: FxHashSet<&'a [u8]>,
}

impl<'a> GlobalLines<'a> {
    pub(super) fn new(job: &Job<'_>, readings: &'a [Reading<'a>]) -> Result<Self, Error> {
        let wanted = UserPattern::each(
            job.final_options().list(Opt::GlobalValueRegex),
            "^[@!](?:{}) = ",
        )?;
        let in_hex = UserPattern::each(
            job.final_options().list(Opt::GlobalHexValueRegex),
            "^@(?:{}) = ",
        )?;
        let mut globals = Self {
            lists: FxHashMap::default(),
            unwanted: FxHashSet::default(),
            in_hex: FxHashSet::default(),
        };
        for reading in readings {
            let lines = collect(job, &reading.output);
            for (_, line) in &lines {
                globals.unwanted.extend(
                    (!wanted.is_empty() && !UserPattern::any_matches(&wanted, line.text)?)
                        .then_some(line.text),
                );
                globals
                    .in_hex
                    .extend(UserPattern::any_matches(&in_hex, line.text)?.then_some(line.text));
            }
            for class in [Phase::Leading, Phase::Trailing]
                .into_iter()
                .flat_map(Phase::classes)
            {
                let ours: Vec<_> = lines
                    .iter()
                    .filter(|(of, _)| *of == class)
                    .map(|&(_, line)| line)
                    .collect();
                for prefix in reading.prefixes {
                    let held = globals
                        .lists
                        .entry((prefix, class))
                        .or_insert_with(|| Some(ours.clone()));
                    if held.as_ref() != Some(&ours) {
                        // Parity: if runs disagree on globals under the prefix that a run lists last,
                        // that run's lines are written, though they fail for the others.
                        *held = (reading.prefixes.last() == Some(prefix)
                            && !job.rules.mends_globals)
                            .then(|| ours.clone());
                    }
                }
            }
        }
        Ok(globals)
    }

    /// The lines to check. With `roots`, only those metadata nodes and all that they lead to.
    pub(super) fn select(
        &self,
        prefix: &'a str,
        class: GlobalKind,
        roots: Option<Vec<&[u8]>>,
    ) -> Vec<GlobalLine<'a>> {
        let mut lines = self
            .lists
            .get(&(prefix, class))
            .cloned()
            .flatten()
            .unwrap_or_default();
        if let Some(mut pending) = roots {
            let nodes: FxHashMap<&[u8], &[u8]> = lines
                .iter()
                .filter_map(|line| line.text.split_once_str(" = "))
                .collect();
            let mut reached = FxHashSet::default();
            while let Some(node) = pending.pop() {
                if let Some(operands) = nodes
                    .get(node)
                    .filter(|_| class == GlobalKind::Metadata && reached.insert(node))
                {
                    pending.extend(
                        pattern!(r"!\d+")
                            .find_iter(operands)
                            .map(|operand| operand.as_bytes()),
                    );
                }
            }
            lines.retain(|line| {
                line.text
                    .split_str(" = ")
                    .next()
                    .is_some_and(|node| reached.contains(node))
            });
        }
        lines.retain(|line| !self.unwanted.contains(line.text));
        lines
    }

    /// `line`, which was `printed` before escapes, with its integers in hex if that was asked for.
    pub(super) fn with_hex<'l>(&self, printed: &[u8], line: &'l [u8]) -> Cow<'l, [u8]> {
        if !self.in_hex.contains(printed) {
            return line.into();
        }
        pattern!(r"\b(i\d+ )(\d+)").replace_all(line, |found: &regex::bytes::Captures<'_>| {
            match found[2]
                .to_str()
                .ok()
                .and_then(|digits| digits.parse::<u128>().ok())
            {
                Some(number) => [&found[1], format!("[[#{number:#x}]]").as_bytes()].concat(),
                None => found[0].to_vec(),
            }
        })
    }
}

fn collect<'a>(job: &Job<'_>, output: &'a [u8]) -> Vec<(GlobalKind, GlobalLine<'a>)> {
    // The scripts give every run its input on stdin, so its name must not count towards offsets.
    let named = output
        .lines_with_terminator()
        .take_while(|line| line.starts_with_any(&["; ModuleID", "source_filename"]));
    let output = &output[named.map(<[u8]>::len).sum()..];
    let classify = |line: &[u8]| match line {
        [b'@', rest @ ..] => {
            let (id, _) = rest
                .some_of(|byte| is_name(byte) || b"\"\\".contains(&byte))
                .filter(|(_, rest)| rest.starts_with(b" = "))?;
            // As a class of their own, numbered variables can be used above their definitions.
            Some(if id.is_all(is_digit) && !job.rules.mends_globals {
                GlobalKind::Numbered
            } else {
                GlobalKind::Named
            })
        }
        [b'!', rest @ ..] => rest
            .some_of(is_digit)?
            .1
            .starts_with_any(&[" = !", " = distinct !"])
            .then_some(GlobalKind::Metadata),
        _ => {
            let group = line
                .after("attributes #")?
                .some_of(is_digit)?
                .1
                .strip_circumfix(b" = {", b"}")?;
            (!group.contains(&b'}')).then_some(GlobalKind::Attributes)
        }
    };
    let line = |text| {
        Some((
            classify(text)?,
            GlobalLine {
                offset: extent(output, text, text).start,
                text,
            },
        ))
    };
    embedded::lines(output).filter_map(line).collect()
}

/// Parity: a file whose directory is empty stays hidden if `test` has it so. The scripts hide it only when they
/// are given the test by a relative path, as Clang then prints a directory.
pub(super) fn as_hidden_before(line: &[u8], test: &[u8]) -> Option<Vec<u8>> {
    let hidden = line
        .ends_with(b", directory: \"\")")
        .then(|| hide_environment(line.into(), true))?;
    test.contains_str(&hidden).then_some(hidden)
}

/// Hides the compiler's version and the folders of source files, which differ between machines.
pub(super) fn hide_environment(line: Vec<u8>, keeps_later_fields: bool) -> Vec<u8> {
    let line = if line.contains_str(" version ") {
        let version = pattern!(r#""(?:.+ )?(\w+ version )[\d.][^ "]*(?: \([^)]+\))?"#);
        version
            .replace_all(&line, &b"\"{{.*}}${1}{{.*}}"[..])
            .into_owned()
    } else {
        line
    };
    let without_folders = || {
        let (before, rest) = line.split_once_str("!DIFile(filename: \"")?;
        let (path, rest) = rest.split_once_str("\", directory: \"")?;
        let (_, after) = if keeps_later_fields {
            rest.split_once_str("\"")?
        } else {
            rest.rsplit_once_str("\"")
                .filter(|(between, _)| !between.is_empty())?
        };
        let (folder, file) = path.rsplit_once_str("/").unwrap_or((b".", path));
        let hidden = [
            before,
            b"!DIFile(filename: \"{{.*}}",
            file,
            b"\", directory: {{.*}}",
            after,
        ];
        (!folder.is_empty() && !file.is_empty()).then(|| hidden.concat())
    };
    without_folders().unwrap_or(line)
}
