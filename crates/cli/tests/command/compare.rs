//! `recheck compare`.

use serde_json::Value;

use crate::STALE;
use crate::sandbox::{Ran, Sandbox, llvm_bin};

/// It makes llc keep a frame pointer, and so changes every function that has no attribute against that.
const FLAG: &str = "--flag=-frame-pointer=all";
const RUN: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n";
const LEAF: &str = "; Needs no frame.\ndefine i64 @leaf(i64 %a) nounwind {\n; CHECK-LABEL: leaf:\n; CHECK-NOT: sp\n; CHECK: ret\n  ret i64 %a\n}\n";

fn compare(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.recheck(&[&["compare"], args].concat())
}

/// The path and the function of each change.
fn changes(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let ran = compare(sandbox, &[args, &["--output-format=json"]].concat());
    let records = ran
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let name = |record: Value| {
        ["path", "function"]
            .map(|key| record[key].as_str().unwrap())
            .join(" ")
    };
    records
        .filter(|record| record["type"] == "change")
        .map(name)
        .collect()
}

/// A folder with the real FileCheck, and an llc that runs `body`.
fn tools(sandbox: &Sandbox, folder: &str, body: &str) {
    sandbox.script(
        &format!("{folder}/FileCheck"),
        r#"exec "$LLVM/FileCheck" "$@""#,
    );
    sandbox.script(&format!("{folder}/llc"), body);
}

#[test]
fn a_check_that_starts_to_fail_comes_first_beside_its_function() {
    let sandbox = Sandbox::new();
    sandbox.write("test/a.ll", [RUN, LEAF].concat());
    let ran = compare(&sandbox, &[FLAG, "test"])
        .exits(0)
        .says("a.ll:5  ; CHECK-NOT: sp\n     leaf")
        .says("; Needs no frame.");
    let (first, _) = ran.stdout.split_once("by kind").unwrap();
    assert!(first.contains("+ addi sp, sp, -16"), "{first}");
    compare(&sandbox, &[FLAG, "--fail-on=failing-checks", "test"]).exits(1);
    for format in ["markdown", "html", "json"] {
        compare(&sandbox, &[FLAG, "--output-format", format, "test"])
            .exits(0)
            .says("CHECK-NOT: sp");
    }

    sandbox.write(
        "test/a.ll",
        [RUN, &LEAF.replace("CHECK: ret", "CHECK: never")].concat(),
    );
    compare(&sandbox, &[FLAG, "--fail-on=failing-checks", "test"])
        .exits(0)
        .says("leaf");
}

#[test]
fn the_checks_in_a_test_play_no_part_and_none_is_written() {
    let sandbox = Sandbox::with_stale(&["stale.ll"]);
    sandbox.write(
        "disagree.ll",
        [RUN, &RUN.replace("riscv64", "x86_64"), LEAF].concat(),
    );
    sandbox.write(
        "skipped.ll",
        ["; REQUIRES: unheard-of\n", RUN, LEAF].concat(),
    );
    assert_eq!(
        changes(&sandbox, &[FLAG, "disagree.ll", "skipped.ll"]),
        ["disagree.ll leaf"; 2]
    );
    compare(&sandbox, &["--flag=-enable-tail-merge", "."])
        .exits(0)
        .says("No compared output differs")
        .says("compared 2 tests, and skipped 1");
    assert_eq!(sandbox.read("stale.ll"), STALE);
}

#[test]
fn data_that_differs_is_a_change() {
    let sandbox = Sandbox::new();
    tools(&sandbox, "old", r#""$LLVM/llc" "$@" | sed s/1234/4321/"#);
    sandbox.write("a.ll", [RUN, LEAF, "@g = global i32 1234\n"].concat());
    assert_eq!(
        changes(&sandbox, &["--old-bin=old", "a.ll"]),
        ["a.ll (data)"]
    );
}

#[test]
fn ir_is_compared_too_and_a_flag_goes_only_to_the_tool_under_test() {
    let sandbox = Sandbox::new();
    let function = "define i8 @f() {\n; CHECK: ret\n  %a = add i8 1, 2\n  ret i8 %a\n}\n";
    sandbox.write(
        "a.ll",
        format!("; RUN: llvm-as < %s | opt -S | FileCheck %s\n{function}"),
    );
    assert_eq!(
        changes(&sandbox, &["--flag", "-passes=instsimplify", "a.ll"]),
        ["a.ll f"]
    );
}

#[test]
fn a_new_crash_can_be_pasted_and_stops_no_other_test() {
    let sandbox = Sandbox::new();
    tools(&sandbox, "old", r#"exec "$LLVM/llc" "$@""#);
    tools(
        &sandbox,
        "new",
        r#"case "$*" in *x86*) grep -q leaf && kill -SEGV $$ ;; esac; exec "$LLVM/llc" -frame-pointer=all "$@""#,
    );
    sandbox.write(
        "a b.ll",
        ["; RUN: cat %s | llc -mtriple=x86_64 -o /dev/null\n", LEAF].concat(),
    );
    sandbox.write("both.ll", [RUN, "nonsense\n"].concat());
    sandbox.write("c.ll", [RUN, LEAF].concat());
    let ran = compare(&sandbox, &["--old-bin=old", "--llvm-bin=new", "."]).exits(2);
    let ran = ran
        .says("Commands that start to fail: 1")
        .says("c.ll:5")
        .says("1 RUN line as the command fails with the old tools");
    let command = ran
        .stdout
        .lines()
        .find(|line| line.contains("-mtriple=x86_64"))
        .unwrap();
    sandbox.run("sh", &["-c", command]).exits(139);
}

#[test]
fn a_flag_that_the_tool_does_not_know_is_one_error() {
    let sandbox = Sandbox::with_stale(&["a.ll", "b.ll", "c.ll"]);
    let ran = compare(&sandbox, &["--flag=-unheard-of", "."])
        .exits(2)
        .says("`llc` does not take this flag");
    assert_eq!(
        (&*ran.stdout, ran.stderr.matches("error").count()),
        ("", 1),
        "{}",
        ran.stderr
    );

    sandbox.write(
        "d.s",
        "# RUN: llvm-mc -triple=riscv64 %s | FileCheck %s\nnop\n# CHECK: nop\n",
    );
    compare(&sandbox, &[FLAG, "-v", "."])
        .exits(0)
        .says("d.s:1: `llvm-mc` does not take the flag");
}

#[test]
fn output_that_no_generator_reads_is_counted_and_its_checks_are_tried() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        [
            "; RUN: llc -mtriple=riscv64 -filetype=obj < %s | llvm-objdump -d - | FileCheck %s\n",
            &LEAF.replace("leaf:", "<leaf>:"),
        ]
        .concat(),
    );
    compare(&sandbox, &[FLAG, "a.ll"])
        .exits(0)
        .says("1 RUN line as no generator reads")
        .says("a.ll:5  ; CHECK-NOT: sp");
}

#[test]
fn failed_takes_hand_written_tests_too() {
    let sandbox = Sandbox::new();
    tools(
        &sandbox,
        "../old",
        r#"exec "$LLVM/llc" -frame-pointer=all "$@""#,
    );
    sandbox.write("a.ll", [RUN, &LEAF.replace("CHECK-NOT", "CHECK")].concat());
    sandbox.write("b.ll", [RUN, LEAF].concat());
    sandbox.lit("", &["."]).exits(1);
    compare(&sandbox, &["--old-bin=../old", "--failed"])
        .exits(0)
        .says("a.ll:5")
        .says("compared 1 test");
}

#[test]
fn what_is_missing_is_named() {
    let sandbox = Sandbox::with_stale(&["a.ll", "empty/README"]);
    compare(&sandbox, &["a.ll"]).exits(2).says("--old-bin");
    compare(&sandbox, &["--old-bin=nowhere", "a.ll"])
        .exits(2)
        .says("nowhere");
    compare(&sandbox, &["--old-bin=empty", "a.ll"])
        .exits(2)
        .says("empty has no `llc`");
    compare(&sandbox, &[FLAG, "b.ll"]).exits(2).says("b.ll");
}

#[test]
fn a_grep_that_starts_to_fail_is_a_check_and_no_crash() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        ["; RUN: llc -mtriple=riscv64 < %s | not grep -w sp\n", LEAF].concat(),
    );
    compare(&sandbox, &[FLAG, "a.ll"])
        .exits(0)
        .says("a.ll:1  ; RUN: llc");
}

#[test]
fn a_crash_on_a_temporary_file_can_be_pasted() {
    let sandbox = Sandbox::new();
    tools(
        &sandbox,
        "new",
        r#"case "$1" in *.bc) [ -s "$1" ] && kill -SEGV $$ ;; esac; exec "$LLVM/llc" "$@""#,
    );
    sandbox.write(
        "a.ll",
        [
            "; RUN: llvm-as < %s > %t.bc\n; RUN: llc %t.bc -mtriple=riscv64 -o - | FileCheck %s\n",
            LEAF,
        ]
        .concat(),
    );
    let old = format!("--old-bin={}", llvm_bin().display());
    let ran = compare(&sandbox, &[&old, "--llvm-bin=new", "a.ll"]).exits(2);
    let command = ran
        .stdout
        .lines()
        .find(|line| line.contains("-mtriple"))
        .unwrap();
    sandbox.run("sh", &["-c", command]).exits(139);
}

#[test]
fn each_command_that_starts_to_hang_is_named() {
    let sandbox = Sandbox::new();
    tools(
        &sandbox,
        "new",
        r#"case "$*" in *riscv*) sleep 60 ;; esac; exec "$LLVM/llc" "$@""#,
    );
    let runs = ["riscv32", "riscv64", "x86_64"].map(|triple| RUN.replace("riscv64", triple));
    sandbox.write("a.ll", runs.concat() + LEAF);
    let old = format!("--old-bin={}", llvm_bin().display());
    let ran = compare(&sandbox, &[&old, "--llvm-bin=new", "--timeout=3", "a.ll"])
        .exits(2)
        .says("-mtriple=riscv32")
        .says("-mtriple=riscv64");
    assert!(!ran.stdout.contains("x86_64"), "{}", ran.stdout);
}
