//! Choosing prefixes. `testdata/cases/prefixes.txt` has the cases that need only one command.

use crate::sandbox::Sandbox;

const FUNCTION: &str = "define i32 @f(i32 %a) nounwind {\n  %r = xor i32 %a, 21\n  ret i32 %r\n}\n";

fn run_line(triple: &str, prefixes: &str) -> String {
    format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s --check-prefixes={prefixes}\n")
}

#[test]
fn a_test_that_needs_no_fix_keeps_its_footer() {
    let sandbox = Sandbox::new();
    let runs = [
        run_line("riscv32", "ALL,RV32"),
        run_line("riscv64", "ALL,RV64"),
    ];
    sandbox.write("t.ll", runs.concat() + FUNCTION);
    sandbox.recheck(&["t.ll"]).exits(0);
    assert!(sandbox.read("t.ll").ends_with("; RV64: {{.*}}\n"));
    sandbox
        .recheck(&["--check", "--fix-prefixes", "t.ll"])
        .exits(0);
    sandbox
        .recheck(&["--check", "--optimize-prefixes", "t.ll"])
        .exits(1);
}

#[test]
fn line_endings_change_nothing_else() {
    let sandbox = Sandbox::new();
    let runs = [run_line("i686", "ALL"), run_line("x86_64", "ALL")];
    let orphan = "{\n; GONE-LABEL: f:\n; GONE:       # %bb.0:\n";
    sandbox.write("t.ll", run_line("i686", "ALL") + FUNCTION);
    sandbox.recheck(&["t.ll"]).exits(0);
    let test = sandbox
        .read("t.ll")
        .replace(&runs[0], &runs.concat())
        .replace("{\n", orphan);
    sandbox.write("lf.ll", &test);
    sandbox.write("crlf.ll", test.replace('\n', "\r\n"));

    sandbox
        .recheck(&["--optimize-prefixes", "lf.ll", "crlf.ll"])
        .exits(0);
    let result = sandbox.read("lf.ll");
    assert!(
        result.contains("X64-LABEL") && !result.contains("GONE"),
        "{result}"
    );
    assert_eq!(sandbox.read("crlf.ll"), result.replace('\n', "\r\n"));
}

#[test]
fn prefixes_from_a_substitution_are_refused() {
    let sandbox = Sandbox::new();
    let runs = [
        run_line("i686", "%{shared}"),
        run_line("x86_64", "%{shared}"),
    ];
    let test = format!("; DEFINE: %{{shared}} = ALL\n{}{FUNCTION}", runs.concat());
    sandbox.write("t.ll", &test);
    let ran = sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(2);
    ran.says("a substitution gives the RUN line its prefixes");
    assert_eq!(sandbox.read("t.ll"), test);
}

/// Two RUN lines for x86-64 and one for i686, which all have the prefix `SLOW` and nothing else.
fn one_differs() -> String {
    ["x86_64-linux", "x86_64-freebsd", "i686-linux"]
        .map(|triple| run_line(triple, "SLOW"))
        .concat()
}

#[test]
fn the_run_lines_that_still_agree_keep_their_prefix() {
    let sandbox = Sandbox::new();
    sandbox.write("t.ll", one_differs() + FUNCTION);
    sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(0);
    let text = sandbox.read("t.ll");
    assert!(text.matches("=SLOW\n").count() == 2, "{text}");
    assert!(
        text.contains("; SLOW-NEXT:    xorl $21, %eax") && !text.contains("GROUP"),
        "{text}"
    );
}

#[test]
fn fixing_leaves_an_unrelated_run_line_alone() {
    let sandbox = Sandbox::new();
    let unrelated = run_line("riscv64", "RV,RV64");
    sandbox.write("t.ll", unrelated.clone() + FUNCTION);
    sandbox.recheck(&["t.ll"]).exits(0);
    sandbox.write(
        "t.ll",
        sandbox
            .read("t.ll")
            .replace(&unrelated, &(one_differs() + &unrelated)),
    );
    sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(0);
    assert!(sandbox.read("t.ll").contains(&unrelated));
}

#[test]
fn optimizing_adds_no_prefix_that_has_only_a_number_for_a_name() {
    let sandbox = Sandbox::new();
    let runs = [
        ("x86_64-linux", "A"),
        ("x86_64-windows", "B"),
        ("x86_64-freebsd", "C"),
        ("x86_64-uefi", "D"),
    ];
    sandbox.write(
        "t.ll",
        runs.map(|(triple, prefix)| run_line(triple, prefix))
            .concat()
            + FUNCTION,
    );
    sandbox.recheck(&["--optimize-prefixes", "t.ll"]).exits(0);
    assert!(!sandbox.read("t.ll").contains("GROUP"));
}

#[test]
fn a_named_function_gets_no_prefix_that_only_others_could_use() {
    let sandbox = Sandbox::new();
    let runs = [("riscv32", "A"), ("riscv32-linux", "B"), ("riscv64", "C")]
        .map(|(triple, prefix)| run_line(triple, prefix));
    let shared = (0..5).map(|n| {
        format!("define i64 @wide{n}(i64 %a) nounwind {{\n  %r = add i64 %a, 1\n  ret i64 %r\n}}\n")
    });
    let lone = "define void @lone() nounwind {\n  call void @lone()\n  ret void\n}\n";
    sandbox.write(
        "t.ll",
        runs.concat() + &shared.collect::<String>() + FUNCTION + lone,
    );
    sandbox.recheck(&["t.ll"]).exits(0);
    for function in ["--function=f", "--function=lone"] {
        for goal in ["--optimize-prefixes", "--fix-prefixes"] {
            sandbox.recheck(&[function, goal, "t.ll"]).exits(0);
            assert!(!sandbox.read("t.ll").contains("These prefixes are unused"));
            sandbox
                .recheck(&["--check", function, goal, "t.ll"])
                .exits(0);
        }
    }
}

#[test]
fn prefixes_that_come_and_go_again_leave_a_test_up_to_date() {
    let sandbox = Sandbox::new();
    let product =
        "define i32 @product(i32 %a) nounwind {\n  %r = mul i32 %a, %a\n  ret i32 %r\n}\n";
    let run = run_line("riscv32", "RV32I").replace("prefixes", "prefix");
    sandbox.write("t.ll", [&run, FUNCTION, product].concat());
    sandbox.recheck(&["t.ll"]).exits(0);
    let both = run.clone() + &run.replace(" <", " -mattr=+m <");
    sandbox.write("t.ll", sandbox.read("t.ll").replace(&run, &both));
    sandbox
        .recheck(&["--check", "--function=f", "--fix-prefixes", "t.ll"])
        .exits(0);
}
