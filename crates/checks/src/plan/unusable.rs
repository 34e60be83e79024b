//! Says why no RUN line of a test can be generated from, and writes one that can.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::to_string;
use recheck_base::shell::{self, option};
use recheck_base::tool::{self, Trait};

use super::request::Request;
use crate::generate::generator::Task;
use crate::syntax::test::Test;
use crate::{Cause, Error, Run, ToolCall, Unusable};

/// A way to call a tool wrongly, and how to put it right.
struct Mistake {
    tool: &'static str,
    is_made: fn(&ToolCall) -> bool,
    cause: Cause,
    /// The names of options to take out.
    without: &'static [&'static str],
    with: &'static str,
}

const OTHER_CLANG_OUTPUT: &[&str] = &[
    "S",
    "c",
    "E",
    "emit-obj",
    "fsyntax-only",
    "emit-llvm-only",
    "o",
];

fn has_print_pass(opt: &ToolCall) -> bool {
    opt.args.iter().any(|arg| arg.contains("print<"))
}

fn emits_no_text(tool: &ToolCall) -> bool {
    matches!(tool.value(&["filetype"]), Some("obj" | "null"))
}

/// The first that is made is the one to mend.
const MISTAKES: &[Mistake] = &[
    Mistake {
        tool: "opt",
        is_made: |opt| has_print_pass(opt) && !opt.pipes_stderr,
        cause: Cause::ErrorStream,
        without: &["S", "disable-output", "o"],
        with: "-disable-output 2>&1",
    },
    Mistake {
        tool: "opt",
        is_made: |opt| opt.has(&["disable-output"]) && !has_print_pass(opt),
        cause: Cause::NoOutput,
        without: &["S", "disable-output", "o"],
        with: "-S",
    },
    Mistake {
        tool: "opt",
        is_made: |opt| !opt.has(&["S"]) && !has_print_pass(opt),
        cause: Cause::Bitcode,
        without: &["o"],
        with: "-S",
    },
    Mistake {
        tool: "clang",
        is_made: |clang| !clang.has(&["emit-llvm"]) && clang.has(&["cc1"]),
        cause: Cause::NoIr,
        without: OTHER_CLANG_OUTPUT,
        with: "-emit-llvm -o -",
    },
    Mistake {
        tool: "clang",
        is_made: |clang| !clang.has(&["emit-llvm"]),
        cause: Cause::NoIr,
        without: OTHER_CLANG_OUTPUT,
        with: "-S -emit-llvm -o -",
    },
    Mistake {
        tool: "llc",
        is_made: emits_no_text,
        cause: Cause::NoAssembly,
        without: &["filetype", "o"],
        with: "-o -",
    },
    Mistake {
        tool: "llvm-mc",
        is_made: emits_no_text,
        cause: Cause::NoAssembly,
        without: &["filetype", "o"],
        with: "-show-encoding",
    },
];

/// What makes a compiler print to a pipe, where it does not by default.
fn to_pipe(tool: &ToolCall) -> &'static str {
    if tool.is("llc") || tool.is("clang") {
        "-o -"
    } else {
        ""
    }
}

/// A first RUN line for a test with one of these extensions.
const STARTERS: &[(&[&str], &str)] = &[
    (
        &["c", "cpp", "cc", "m", "cl"],
        "// RUN: %clang_cc1 -triple x86_64-linux-gnu -emit-llvm -o - %s",
    ),
    (
        &["mir"],
        "# RUN: llc -mtriple=x86_64 -run-pass=none -o - %s",
    ),
    (&["s"], "// RUN: llvm-mc -triple=x86_64 -show-encoding %s"),
    (&["txt"], "# RUN: llvm-mc -triple=x86_64 -disassemble %s"),
    (&["ll"], "; RUN: opt -passes=instcombine -S < %s"),
];

/// A RUN line as it is written, with those that continue it.
struct WrittenLine {
    number: usize,
    /// Through `RUN:`.
    lead: String,
    /// The words of each command of the pipeline.
    stages: Vec<Vec<String>>,
}

/// Whether the test has a RUN line, and not only ones that forget to give FileCheck a file.
pub(super) fn has_run_line(test: &Test<'_>) -> bool {
    let lacks_file = |run: &Run| {
        !run.spans.is_empty() && run.checker_args.iter().all(|arg| arg.starts_with('-'))
    };
    match test.runs {
        [] => test.text.contains_str("RUN:"),
        runs => !runs.iter().all(lacks_file),
    }
}

/// `chosen` is the task of the generator that the caller asked for.
pub(super) fn explain(test: &Test<'_>, request: &Request, chosen: Option<&Task>) -> Error {
    let lines = run_lines(test);
    // A line that calls FileCheck is the likeliest to be meant.
    let lines = lines
        .iter()
        .sorted_by_key(|line| line.checker().is_none())
        .collect_vec();
    let mut unusable = match (lines.iter().find_map(|line| line.mend()), lines.first()) {
        (Some(unusable), _) => unusable,
        (None, Some(line)) => line.with_unknown_tool(test),
        (None, None) => starter(test, request),
    };
    if let Some(task) = chosen.filter(|_| unusable.suggestion.is_none()) {
        unusable.cause = Cause::OtherKind(task.row.script);
    }
    Error::NoRunLine(Box::new(unusable))
}

/// Suggests a first RUN line: for a generator of the project's with the test's marker, or else by the extension.
fn starter(test: &Test<'_>, request: &Request) -> Unusable {
    let (extension, marker) = (test.extension.to_ascii_lowercase(), test.comment_marker());
    let known = STARTERS
        .iter()
        .find(|(extensions, _)| extensions.contains(&&*extension));
    let declared = request
        .authors()
        .filter(|author| author.declaration().is_some() && author.takes_new_tests());
    let author = declared.min_by_key(|author| Some(author.marker(&extension)) != marker);
    let line = match (known, author) {
        (Some((_, line)), _) => (*line).into(),
        (None, Some(author)) => format!(
            "{} RUN: {} %s",
            marker.unwrap_or(author.marker(&extension)),
            author.tool()
        ),
        (None, None) => format!(
            "{} RUN: opt -passes=instcombine -S < %s",
            marker.unwrap_or(";")
        ),
    };
    Unusable {
        cause: Cause::NoRunLine,
        line: None,
        suggestion: Some(format!("{line} | FileCheck %s")),
    }
}

fn run_lines(test: &Test<'_>) -> Vec<WrittenLine> {
    let mut joined: Vec<(usize, String, String)> = Vec::new();
    for line in &test.lines {
        let Some((lead, command)) = line.text.split_once_str("RUN:") else {
            continue;
        };
        match joined
            .last_mut()
            .filter(|(.., above)| above.ends_with('\\'))
        {
            Some((.., above)) => {
                *above = above.trim_end_matches('\\').to_owned() + &to_string(command)
            }
            None => joined.push((line.number, to_string(lead) + "RUN:", to_string(command))),
        }
    }
    let words = |stage: Vec<&[u8]>| stage.into_iter().map(to_string).collect();
    let written = |(number, lead, command): (_, _, String)| WrittenLine {
        number,
        lead,
        stages: shell::stages(command.as_bytes())
            .into_iter()
            .map(words)
            .collect(),
    };
    joined.into_iter().map(written).collect()
}

/// A command as far as its words tell, without lit's substitutions.
fn call(words: &[String]) -> Option<ToolCall> {
    let start = words
        .iter()
        .position(|word| word != "not" && word != "--crash")?;
    let (program, args) = words[start..].split_first()?;
    let is_clang = program.starts_with("%clang") || tool::name(program).starts_with("clang++");
    let front_end = program.starts_with("%clang_cc1").then(|| "-cc1".to_owned());
    Some(ToolCall {
        program: if is_clang { "clang" } else { program }.into(),
        args: args.iter().cloned().chain(front_end).collect(),
        must_fail: start > 0,
        pipes_stderr: args.iter().any(|arg| arg == "2>&1"),
        ..ToolCall::default()
    })
}

/// The words without these options, `not`, and any redirection of the output.
fn strip<'w>(words: &'w [String], options: &[&str]) -> Vec<&'w str> {
    let mut kept = Vec::new();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match option(word).filter(|(name, _)| options.contains(name)) {
            Some(("o" | "filetype", None)) => drop(words.next()),
            None if word == ">" => drop(words.next()),
            None if word != "not" && word != "--crash" && !word.starts_with('>') => kept.push(word),
            _ => {}
        }
    }
    kept
}

impl WrittenLine {
    fn checker(&self) -> Option<&Vec<String>> {
        self.stages
            .iter()
            .find(|words| call(words).is_some_and(|tool| tool.is("FileCheck")))
    }

    /// What is wrong with the line, if it calls a known tool.
    fn mend(&self) -> Option<Unusable> {
        let compiler = |(index, words): (usize, &Vec<String>)| {
            Some((
                index,
                call(words).filter(|tool| tool.is_a(Trait::Compiler))?,
            ))
        };
        let (index, tool) = self.stages.iter().enumerate().rev().find_map(compiler)?;
        let to_pipe = to_pipe(&tool);
        let mistake = MISTAKES
            .iter()
            .find(|mistake| tool.is(mistake.tool) && (mistake.is_made)(&tool));
        let next = self.stages.get(index + 1).and_then(|words| call(words));
        let cause = match (self.checker(), mistake, next) {
            (None, ..) => Cause::NoFileCheck,
            (Some(checker), ..) if checker[0] == "not" => Cause::MustFail("FileCheck".into()),
            (Some(checker), ..) if !checker.iter().any(|word| word == "%s") => {
                Cause::OtherCheckFile
            }
            _ if tool.must_fail => Cause::MustFail(tool.program),
            (.., Some(next)) if !next.is("FileCheck") => Cause::UnknownTool(next.program),
            (_, Some(mistake), _) => mistake.cause.clone(),
            _ => return Some(self.unusable(Cause::Unclear, None)),
        };

        let (without, with) = mistake.map_or((&["o"][..], to_pipe), |mistake| {
            (mistake.without, mistake.with)
        });
        let mended = strip(&self.stages[index], without)
            .into_iter()
            .chain(with.split_whitespace());
        let given = self.checker().into_iter().flatten().map(String::as_str);
        let options = given.filter(|word| word.starts_with('-') && word.contains('='));
        let checker = ["FileCheck", "%s"].into_iter().chain(options);
        let earlier = self.stages[..index].iter().map(|words| words.join(" "));
        let command = earlier.chain([
            mended.collect_vec().join(" "),
            checker.collect_vec().join(" "),
        ]);
        Some(self.unusable(
            cause,
            Some(format!("{} {}", self.lead, command.format(" | "))),
        ))
    }

    fn with_unknown_tool(&self, test: &Test<'_>) -> Unusable {
        let run = test.runs.iter().find(|run| run.line == self.number);
        let resolved = run.and_then(|run| run.stages.first().cloned());
        let cause = match resolved.or_else(|| call(&self.stages[0])) {
            _ if self.checker().is_none() => Cause::NoFileCheck,
            Some(tool) if !tool.is_a(Trait::Compiler) && !tool.is("FileCheck") => {
                Cause::UnknownTool(tool.program)
            }
            _ => Cause::Unclear,
        };
        let piped = self.stages.iter().map(|words| words.join(" ")).join(" | ");
        let suggestion = format!("{} {piped} | FileCheck %s", self.lead);
        self.unusable(cause, self.checker().is_none().then_some(suggestion))
    }

    fn unusable(&self, cause: Cause, suggestion: Option<String>) -> Unusable {
        Unusable {
            cause,
            line: Some(self.number),
            suggestion,
        }
    }
}
