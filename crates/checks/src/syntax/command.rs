//! What the generators need to know about a RUN line.

use std::ops::Range;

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
        let lists = values(&self.checker_args, &["check-prefix", "check-prefixes"]);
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

    /// Whether FileCheck is given this switch, named without its dashes.
    pub fn checker_has(&self, switch: &str) -> bool {
        self.checker_args.iter().any(
            |arg| matches!(option(arg), Some((name, None | Some("true" | "1"))) if name == switch),
        )
    }

    /// The last stage that runs `program`.
    pub(crate) fn stage(&self, program: &str) -> Option<&ToolCall> {
        self.stages.iter().rfind(|stage| stage.program == program)
    }
}

impl ToolCall {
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

/// The name of an option without its dashes, and any value after `=`.
pub(crate) fn option(arg: &str) -> Option<(&str, Option<&str>)> {
    let option = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-'))?;
    Some(
        option
            .split_once('=')
            .map_or((option, None), |(name, value)| (name, Some(value))),
    )
}

fn values<'a>(args: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(|(index, arg)| {
        let (_, value) = option(arg).filter(|(name, _)| names.contains(name))?;
        value.or_else(|| args.get(index + 1).map(String::as_str))
    })
}
