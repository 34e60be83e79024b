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

/// Where checks of globals go: variables before the functions, attributes and metadata after them.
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
    pub(super) fn kinds(self) -> [GlobalKind; 2] {
        match self {
            Self::Leading => [GlobalKind::Numbered, GlobalKind::Named],
            Self::Trailing => [GlobalKind::Attributes, GlobalKind::Metadata],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct GlobalLine<'a> {
    /// The line's byte offset in the output, not counting the `; ModuleID` and `source_filename` lines.
    pub(super) offset: usize,
    pub(super) text: &'a [u8],
}

/// For each prefix and [`GlobalKind`], the lines to check, or `None` if its RUN lines print different ones.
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
            for kind in [Phase::Leading, Phase::Trailing]
                .into_iter()
                .flat_map(Phase::kinds)
            {
                let ours: Vec<_> = lines
                    .iter()
                    .filter(|(of, _)| *of == kind)
                    .map(|&(_, line)| line)
                    .collect();
                for prefix in reading.prefixes {
                    let held = globals
                        .lists
                        .entry((prefix, kind))
                        .or_insert_with(|| Some(ours.clone()));
                    if held.as_ref() != Some(&ours) {
                        // Parity: if runs disagree on globals under the prefix that a run lists last,
                        // that run's lines are written, though they fail for the others.
                        *held = (reading.prefixes.last() == Some(prefix)
                            && !job.rules.fixes_global_checks)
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
        kind: GlobalKind,
        roots: Option<Vec<&[u8]>>,
    ) -> Vec<GlobalLine<'a>> {
        let mut lines = self
            .lists
            .get(&(prefix, kind))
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
                    .filter(|_| kind == GlobalKind::Metadata && reached.insert(node))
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

    /// Rewrites `i32 255` in `line` as `i32 [[#0xff]]`, if `--global-hex-value-regex` matches the global.
    /// `printed` is the same line as the tool printed it, before escaping for FileCheck.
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
            // Parity: numbered globals get their FileCheck variables first, but checks keep the output's
            // order. So `@p = global ptr @0` above `@0` uses a variable that is not yet defined.
            Some(if id.is_all(is_digit) && !job.rules.fixes_global_checks {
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

/// For a `!DIFile` with `directory: ""`, returns the form with `directory: {{.*}}` if `test` already has it.
///
/// Parity: the scripts write that form when given a relative path, because Clang then prints a directory.
pub(super) fn keep_directory_wildcard(line: &[u8], test: &[u8]) -> Option<Vec<u8>> {
    let hidden = line
        .ends_with(b", directory: \"\")")
        .then(|| hide_environment(line.into(), true))?;
    test.contains_str(&hidden).then_some(hidden)
}

/// Replaces the compiler's version and `!DIFile` directories with `{{.*}}`, as they differ between machines.
/// Unless `keeps_later_fields`, the wildcard also covers the fields after `directory:`, such as `checksum:`.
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
