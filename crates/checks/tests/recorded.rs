//! Regenerates each test in `testdata/recorded` from recorded output. No LLVM is needed.

use std::fs;

use recheck_checks::{Plan, Request, Run, Strategy};

/// The fixtures keep to `tool args < %s | FileCheck args`.
fn runs(test: &str) -> Vec<Run> {
    let run = |(line, number): (&str, usize)| {
        let (command, checker) = line.split_once("RUN: ")?.1.split_once(" | FileCheck ")?;
        let [command, checker] =
            [command, checker].map(|words| words.split(' ').collect::<Vec<_>>());
        let mut run = Run::new(number, &command, &checker);
        run.stages[0].pipes_stderr = command.contains(&"2>&1");
        Some(run)
    };
    test.lines().zip(1..).filter_map(run).collect()
}

fn regenerate(extension: &str, test: &str, outputs: &str) -> String {
    let (runs, request) = (runs(test), Request::default());
    let plan = Plan::new(extension, test.as_bytes(), &runs, &request).unwrap();
    let draft = plan
        .draft(
            &outputs.split("======\n").collect::<Vec<_>>(),
            Strategy::Extended,
        )
        .unwrap();
    plan.check_for_loss(&draft).unwrap();
    String::from_utf8(draft.text().into()).unwrap()
}

#[test]
fn recorded() {
    insta::glob!("../../../testdata/recorded", "*.out", |path| {
        let (outputs, test) = (fs::read_to_string(path).unwrap(), path.with_extension(""));
        let extension = test.extension().unwrap().to_str().unwrap();
        let result = regenerate(extension, &fs::read_to_string(&test).unwrap(), &outputs);
        assert_eq!(regenerate(extension, &result, &outputs), result);
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(result) });
    });
}
