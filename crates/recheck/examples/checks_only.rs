//! Turns a text and an output into a new text, with no process and no file.

use std::io::Write;

use recheck_checks::{Plan, Request, Run, Strategy};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let test = b"; RUN: opt -S < %s | FileCheck %s\ndefine i8 @id(i8 %a) {\n  ret i8 %a\n}\n";
    let (runs, request) = ([Run::new(1, &["opt", "-S"], &["%s"])], Request::default());
    let outputs = vec!["define i8 @id(i8 %a) {\n  ret i8 %a\n}\n"];

    let plan = Plan::new("ll", test, &runs, &request)?;
    let draft = plan.draft(&outputs, Strategy::Extended)?;
    plan.check_for_loss(&draft)?;
    Ok(std::io::stdout().write_all(draft.text())?)
}
