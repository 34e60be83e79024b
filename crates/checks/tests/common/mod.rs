//! Reads the RUN lines of the tests in `testdata`, in place of lit.

use bstr::ByteSlice;
use recheck_base::shell;
use recheck_checks::{Run, ToolCall};

/// The tests keep to one line for each pipeline or `DEFINE`, and to a `%if` around a whole pipeline.
pub(crate) fn runs(test: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut substitutions = vec![("%clang_cc1", "clang -cc1")];
    let mut end = 0;
    for (line, number) in test.split_inclusive('\n').zip(1..) {
        end += line.len();
        if let Some((_, definition)) = line.split_once("DEFINE: ") {
            substitutions.push(definition.trim_end().split_once(" = ").unwrap());
        } else if let Some((_, command)) = line.split_once("RUN: ") {
            let start = end - command.len();
            let span = start..start + command.trim_end().len();
            let pipeline = expand(command.trim_end(), &substitutions);
            let stages = shell::stages(pipeline.as_bytes());
            let mut stages: Vec<ToolCall> = stages.iter().map(|words| stage(words)).collect();
            runs.push(Run {
                line: number,
                spans: vec![span],
                checker_args: stages.pop().unwrap().args,
                stages,
            });
        }
    }
    runs
}

/// Takes the condition of a `%if` to be true.
fn expand(command: &str, substitutions: &[(&str, &str)]) -> String {
    let pipeline = match command.strip_circumfix("%if ", "%}") {
        Some(conditional) => conditional.split_once("%{").unwrap().1,
        None => command,
    };
    let replace = |text: String, &(name, value): &(&str, &str)| text.replace(name, value);
    substitutions.iter().fold(pipeline.into(), replace)
}

fn stage(words: &[&[u8]]) -> ToolCall {
    let unquote = |word: &&[u8]| word.to_str().unwrap().replace('\'', "");
    let mut args: Vec<String> = words.iter().map(unquote).collect();
    let must_fail = args[0] == "not";
    if must_fail {
        args.remove(0);
    }
    ToolCall {
        program: args.remove(0),
        must_fail,
        pipes_stderr: args.iter().any(|arg| arg == "2>&1"),
        args,
        ..ToolCall::default()
    }
}
