//! Regenerates each test in `testdata/recorded` from recorded output. No LLVM is needed.

mod common;

use std::fs;

use recheck_checks::{Plan, Request, Strategy};

fn regenerate(extension: &str, test: &str, outputs: &str) -> String {
    let (runs, request) = (common::runs(test), Request::default());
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
