//! What the generators need to know about a RUN line.

use std::ops::Range;

use bstr::ByteSlice;

use super::scan::{Scan, is_digit, to_string};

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

    pub(crate) fn lies_within(&self, text: &[u8]) -> bool {
        let bounds = self.spans.iter().flat_map(|span| [span.start, span.end]);
        bounds.chain([text.len()]).is_sorted()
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

/// What a program is known by: its name without a folder, `.exe`, or a version as in `llc-22`.
pub(crate) fn tool_name(program: &str) -> &str {
    let file = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let name = file.trim_suffix(".exe");
    let is_version = |text: &str| text.split('.').all(|part| part.as_bytes().is_all(is_digit));
    name.rsplit_once('-')
        .filter(|(_, version)| is_version(version))
        .map_or(name, |(name, _)| name)
}

impl ToolCall {
    /// Whether it runs this tool, by whichever path or version.
    pub(crate) fn is(&self, tool: &str) -> bool {
        tool_name(&self.program) == tool_name(tool)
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

#[cfg(test)]
mod tests {
    use super::tool_name;

    #[test]
    fn a_tool_is_known_by_its_name() {
        for program in ["llvm-mc", "/opt/x-1/llvm-mc-22", r"C:\b\llvm-mc-22.1.exe"] {
            assert_eq!(tool_name(program), "llvm-mc");
        }
        assert_eq!(tool_name("llc-x86"), "llc-x86");
    }
}
