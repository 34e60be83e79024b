//! What the generators need to know about a RUN line.

use std::ops::Range;

use bstr::ByteSlice;
use recheck_base::scan::to_string;
use recheck_base::shell::option;
use recheck_base::tool;

/// One call of FileCheck in a test, with the commands that make its input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The number of the RUN line, from 1.
    pub line: usize,
    /// The bytes of the test that hold the command, one range for each line. May be left empty.
    pub spans: Vec<Range<usize>>,
    /// The commands that make FileCheck's input.
    pub stages: Vec<ToolCall>,
    /// FileCheck's arguments.
    pub checker_args: Vec<String>,
}

/// One command of a [`Run`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolCall {
    /// The program's name.
    pub program: String,
    /// Its arguments, with `%s` and other paths unexpanded.
    pub args: Vec<String>,
    /// Whether it stands under `not`.
    pub must_fail: bool,
    /// Whether its error output goes on to the next stage.
    pub pipes_stderr: bool,
    /// Whether the shell sends its output elsewhere, as `>/dev/null` does.
    pub hides_stdout: bool,
}

impl Run {
    /// A run of one command, given as the program and its arguments.
    pub fn new(line: usize, command: &[&str], checker_args: &[&str]) -> Self {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let stage = |(program, args): (&&str, _)| ToolCall {
            program: (*program).into(),
            args: owned(args),
            ..ToolCall::default()
        };
        let stages = command.split_first().map(stage).into_iter().collect();
        Self {
            line,
            spans: Vec::new(),
            stages,
            checker_args: owned(checker_args),
        }
    }

    /// Its check prefixes, in the order written.
    pub fn prefixes(&self) -> Vec<String> {
        let lists = self.checker_values(&["check-prefix", "check-prefixes"]);
        let prefixes: Vec<String> = lists
            .flat_map(|list| list.split(','))
            .map(String::from)
            .collect();
        if prefixes.is_empty() {
            vec!["CHECK".into()]
        } else {
            prefixes
        }
    }

    /// The value that the last stage with any of these options gives it.
    pub fn value<'s>(&'s self, options: &'s [&str]) -> Option<&'s str> {
        self.stages
            .iter()
            .rev()
            .find_map(|stage| stage.value(options))
    }

    /// The triple or the architecture that it names.
    pub fn triple(&self) -> Option<&str> {
        self.value(&["mtriple", "triple"])
            .or_else(|| self.value(&["march", "arch"]))
    }

    pub(crate) fn lies_within(&self, text: &[u8]) -> bool {
        let bounds = self.spans.iter().flat_map(|span| [span.start, span.end]);
        bounds.chain([text.len()]).is_sorted()
    }

    /// The values that FileCheck is given for any of these options, named without their dashes.
    pub fn checker_values<'s>(&'s self, options: &'s [&str]) -> impl Iterator<Item = &'s str> {
        values(&self.checker_args, options)
    }

    /// Whether FileCheck is given this switch, named without its dashes.
    pub fn checker_has(&self, switch: &str) -> bool {
        self.checker_args.iter().any(
            |arg| matches!(option(arg), Some((name, None | Some("true" | "1"))) if name == switch),
        )
    }

    /// The command as `test` spells it, on one line. It is empty if there are no spans.
    pub(crate) fn text(&self, test: &[u8]) -> String {
        let parts = self.spans.iter().filter_map(|span| test.get(span.clone()));
        to_string(&bstr::join(
            " ",
            parts.map(|part| part.trim_end_with(|c| c == '\\')),
        ))
    }

    /// The last stage that runs `program`.
    pub(crate) fn stage(&self, program: &str) -> Option<&ToolCall> {
        self.stages.iter().rfind(|stage| stage.is(program))
    }
}

impl ToolCall {
    /// Whether it runs this tool, by whichever path or version.
    pub(crate) fn is(&self, tool: &str) -> bool {
        tool::name(&self.program) == tool::name(tool)
    }

    /// Whether its tool has this trait.
    pub(crate) fn is_a(&self, wanted: tool::Trait) -> bool {
        tool::named(tool::name(&self.program)).has(wanted)
    }

    pub(crate) fn writes_object(&self) -> bool {
        self.value(&["filetype"]) == Some("obj")
    }

    /// Whether the next stage gets its diagnostics, and nothing else.
    pub(crate) fn pipes_only_stderr(&self) -> bool {
        self.pipes_stderr
            && (self.hides_stdout || self.value(&["o"]).is_some_and(|file| file != "-"))
    }
    /// Whether any of these options is given.
    pub(crate) fn has(&self, names: &[&str]) -> bool {
        self.args
            .iter()
            .filter_map(|arg| option(arg))
            .any(|(name, _)| names.contains(&name))
    }

    /// The first value given to any of these options.
    pub(crate) fn value<'s>(&'s self, names: &'s [&str]) -> Option<&'s str> {
        values(&self.args, names).next()
    }
}

fn values<'a>(args: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(|(index, arg)| {
        let (_, value) = option(arg).filter(|(name, _)| names.contains(name))?;
        value.or_else(|| args.get(index + 1).map(String::as_str))
    })
}
