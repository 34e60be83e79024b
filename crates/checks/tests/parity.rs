//! Holds recheck to the bytes of LLVM 22's scripts, on the cases in `testdata/parity`. No LLVM is needed.
//!
//! A case is a line `=== NAME`, what it shows, and sections that each start with `--- TITLE`: the `test`,
//! one `output` for each RUN line, and what is `expected`. The scripts wrote that, given those outputs.

use recheck_checks::{Bytes, Outputs, Plan, Request, Run, Strategy, ToolCall, ToolError};

struct Case<'a> {
    name: &'a str,
    sections: Vec<(&'a str, String)>,
}

impl<'a> Case<'a> {
    fn all_in(file: &'a str) -> Vec<Self> {
        let mut cases: Vec<Self> = Vec::new();
        for line in file.lines() {
            if let Some(name) = line.strip_prefix("=== ") {
                let sections = vec![("why", String::new())];
                cases.push(Self { name, sections });
                continue;
            }
            let sections = &mut cases.last_mut().unwrap().sections;
            match line.strip_prefix("--- ") {
                Some(title) => sections.push((title, String::new())),
                None => sections.last_mut().unwrap().1.extend([line, "\n"]),
            }
        }
        cases
    }

    fn texts(&self, title: &str) -> Vec<&str> {
        let sections = self.sections.iter().filter(|(other, _)| *other == title);
        sections.map(|(_, text)| text.as_str()).collect()
    }

    fn regenerate(&self) -> String {
        let (test, request) = (self.texts("test")[0], Request::default());
        let (runs, extension) = (runs(test), self.name.rsplit('.').next().unwrap());
        let plan = Plan::new(extension, test.as_bytes(), &runs, &request).unwrap();
        let draft = plan.draft(self, Strategy::Scripts).unwrap();
        String::from_utf8(draft.text().into()).unwrap()
    }
}

impl Outputs for Case<'_> {
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Bytes>, ToolError> {
        self.texts("output").outputs(runs)
    }

    fn compiler_output(&self, run: usize) -> Result<Bytes, ToolError> {
        Ok(self.texts("compiler output").outputs(&[run])?.remove(0))
    }
}

/// The cases keep to one line for each pipeline, and to words without blanks.
fn runs(test: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut end = 0;
    for (line, number) in test.split_inclusive('\n').zip(1..) {
        end += line.len();
        if let Some((_, pipeline)) = line.split_once("RUN: ") {
            let mut stages: Vec<ToolCall> = pipeline.split(" | ").map(stage).collect();
            let span = end - pipeline.len()..end - "\n".len();
            let mut run = Run::new(number, &[], &[]);
            run.checker_args = stages.pop().unwrap().args;
            (run.stages, run.spans) = (stages, vec![span]);
            runs.push(run);
        }
    }
    runs
}

fn stage(command: &str) -> ToolCall {
    let command = command
        .replace("%clang_cc1", "clang -cc1")
        .replace('\'', "");
    let words: Vec<&str> = command.split_whitespace().collect();
    let mut stage = Run::new(0, &words, &[]).stages.remove(0);
    stage.pipes_stderr = words.contains(&"2>&1");
    stage
}

#[track_caller]
fn check(file: &str) {
    let cases = Case::all_in(file);
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for case in cases {
        let (expected, written) = (case.texts("expected")[0], case.regenerate());
        if written != expected {
            let diff = similar::TextDiff::from_lines(expected, &written);
            failures.push(format!("{}:\n{}", case.name, diff.unified_diff()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn assembly() {
    check(include_str!("../../../testdata/parity/asm.txt"));
}

#[test]
fn ir() {
    check(include_str!("../../../testdata/parity/ir.txt"));
}

#[test]
fn mir() {
    check(include_str!("../../../testdata/parity/mir.txt"));
}

#[test]
fn reports() {
    check(include_str!("../../../testdata/parity/mca.txt"));
}
