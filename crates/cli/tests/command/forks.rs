//! Forks and other compilers.

use crate::sandbox::{RECHECK, REPOSITORY, Sandbox, llvm_bin};
use crate::{HEADER, ONE, assert_has, regenerate};

#[test]
fn a_tool_is_known_by_any_path_and_version() {
    let sandbox = Sandbox::new();
    let tool = sandbox.script("tools/llc-22", "exec \"$LLVM/llc\" \"$@\"");
    sandbox.write(
        "t.ll",
        format!(
            "; RUN: {} -mtriple=riscv64 < %s | FileCheck %s\n{ONE}",
            tool.display()
        ),
    );
    assert_has(
        &regenerate(&sandbox, &[], "t.ll"),
        "; CHECK-NEXT:    li a0, 1\n",
    );
}

#[test]
fn the_tool_option_alone_finds_the_generator() {
    for (like, arguments, script) in [
        ("opt", "-mtriple=riscv64 -S", "update_test_checks.py"),
        ("llc", "-mtriple=riscv64", "update_llc_test_checks.py"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.script("../bin/mine", &format!("exec \"$LLVM/{like}\" \"$@\""));
        sandbox.write(
            "t.ll",
            format!("; RUN: mine {arguments} < %s | FileCheck %s\n{ONE}"),
        );
        let text = regenerate(&sandbox, &["--tool", "mine"], "t.ll");
        assert_has(
            &text,
            &format!("{script} UTC_ARGS: --tool mine --version 6\n; RUN"),
        );
    }
}

#[test]
fn a_forked_script_keeps_its_header_and_takes_new_tests() {
    let sandbox = Sandbox::new();
    sandbox.script("../bin/toy-opt", "exec \"$LLVM/opt\" \"$@\"");
    sandbox.write(
        "recheck.toml",
        "[generators.\"update_toy.py\"]\nlike = \"opt\"\ntool = \"toy-opt\"\nignore-options = [\"--dialect\"]\n",
    );
    let header = format!("{HEADER} tools/update_toy.py UTC_ARGS: --version 5 --dialect 'a b'\n");
    let body = format!("; RUN: toy-opt -S < %s | FileCheck %s\n{ONE}");
    sandbox.write("old.ll", header.clone() + &body);
    sandbox.write("new.ll", body);

    sandbox.recheck(&["."]).exits(0);
    assert_has(&sandbox.read("old.ll"), &header);
    assert_has(&sandbox.read("old.ll"), "; CHECK-NEXT:    ret i32 1\n");
    assert_has(
        &regenerate(&sandbox, &["--filter=ret"], "old.ll"),
        "tools/update_toy.py UTC_ARGS: --dialect \"a b\" --filter \"ret\" --version 5\n; RUN",
    );
    assert_has(
        &regenerate(&sandbox, &[], "new.ll"),
        "by update_toy.py UTC_ARGS: --version 6\n",
    );
}

const OBJDUMP: &str = r#"[generators.objdump]
tool = "llvm-objdump"
marker = ";"
functions = { start = '<(\w+)>:$', end = '^$', in-test = '^define .*@(\w+)\(' }
scrub = [{ pattern = '^ +[0-9a-f]+:\s+', with = "  " }]
"#;

fn objdump_test(prefixes: [&str; 2]) -> String {
    let run = |(attributes, prefixes): (&str, &str)| {
        format!(
            "; RUN: llc -mtriple=riscv64 -mattr={attributes} -filetype=obj < %s \
             | llvm-objdump -d --no-show-raw-insn --mattr=+zba - | FileCheck %s{prefixes}\n"
        )
    };
    let runs: String = ["-zba", "+zba"]
        .into_iter()
        .zip(prefixes)
        .map(run)
        .collect();
    runs + "\ndefine i64 @scale(i64 %a, i64 %b) {\n  %s = shl i64 %a, 1\n  %r = add i64 %s, %b\n  ret i64 %r\n}\n\n"
        + ONE
}

#[test]
fn a_declared_disassembler_shares_the_functions_on_which_runs_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("recheck.toml", OBJDUMP);
    sandbox.write(
        "t.ll",
        objdump_test([
            " --check-prefixes=CHECK,BASE",
            " --check-prefixes=CHECK,ZBA",
        ]),
    );
    let text = regenerate(&sandbox, &[], "t.ll");
    assert_has(
        &text,
        "; BASE-LABEL: <scale>:\n; BASE-NEXT:    slli a0, a0, 0x1\n",
    );
    assert_has(
        &text,
        "; ZBA-LABEL: <scale>:\n; ZBA-NEXT:    sh1add a0, a0, a1\n; ZBA-NEXT:    ret\ndefine",
    );
    assert_has(
        &text,
        "; CHECK-LABEL: <f>:\n; CHECK-NEXT:    li a0, 0x1\n; CHECK-NEXT:    ret\ndefine",
    );

    sandbox.write("t.ll", text.replace("ret i32 1", "ret i32 2"));
    sandbox.recheck(&["--check", "."]).exits(1);
    assert_eq!(
        regenerate(&sandbox, &[], "t.ll"),
        text.replace("ret i32 1", "ret i32 2")
            .replace("li a0, 0x1", "li a0, 0x2")
    );
}

#[test]
fn a_declared_generator_has_its_prefixes_fixed() {
    let sandbox = Sandbox::new();
    sandbox.write("recheck.toml", OBJDUMP);
    sandbox.write("t.ll", objdump_test(["", ""]));
    let text = regenerate(&sandbox, &["--fix-prefixes"], "t.ll");
    assert_eq!(text.matches("-LABEL: <scale>:").count(), 2, "{text}");
    assert_eq!(text.matches("-LABEL: <f>:").count(), 1, "{text}");
}

#[test]
fn a_whole_output_is_checked_under_any_marker() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "../bin/toy",
        "echo \"pid $$ starts\"; grep -v -e '^--' \"$1\"; echo \"pid $$ ends $2\"",
    );
    sandbox.write(
        "recheck.toml",
        "[generators.toy]\ntool = 'toy'\nmarker = '--'\nvariables = [{ name = 'PID', pattern = '\\d{2,}' }]\n",
    );
    sandbox.write("t.txt", "-- RUN: toy %s | FileCheck %s\nprint a\n");
    let text = regenerate(&sandbox, &[], "t.txt");
    assert_has(
        &text,
        "print a\n-- CHECK: pid [[PID1:[0-9]+]] starts\n-- CHECK-NEXT: print a\n-- CHECK-NEXT: pid [[PID1]] ends\n",
    );
    sandbox.write("t.txt", text.replace("\nprint a", "\nprint b"));
    assert_eq!(
        regenerate(&sandbox, &[], "t.txt"),
        text.replace("print a", "print b")
    );

    sandbox.write(
        "u.txt",
        "-- RUN: toy %s a | FileCheck %s\n-- RUN: toy %s b | FileCheck %s\n",
    );
    sandbox
        .recheck(&["u.txt"])
        .exits(2)
        .says("RUN lines 1 and 2 disagree");
    assert_has(
        &regenerate(&sandbox, &["--fix-prefixes"], "u.txt"),
        "ends b\n",
    );
}

#[test]
fn a_mistake_in_a_declaration_points_into_the_file() {
    for (keys, line, message) in [
        ("like = 'optt'", 2, "`optt` is not a built-in generator"),
        ("tool = 'toy'", 1, "needs `like`, or else both"),
        ("tool = 'toy'\nmarker = 'rem'", 3, "not a comment marker"),
        (
            "like = 'opt'\nmarker = '#'",
            1,
            "cannot be used with `like`",
        ),
        ("tool = 'toy'\nfunctions.start = 'fn'", 3, "needs a group"),
        (
            "tool = 'toy'\nscrub = [{ pattern = '(', with = '' }]",
            3,
            "unclosed group",
        ),
        ("tool = 'toy'\nmark = '#'", 3, "unknown field `mark`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("recheck.toml", format!("[generators.toy]\n{keys}\n"));
        sandbox.write("t.ll", format!("; RUN: opt -S < %s | FileCheck %s\n{ONE}"));
        sandbox
            .recheck(&["t.ll"])
            .exits(2)
            .says(message)
            .says(&format!("line {line}"));
    }
}

#[test]
fn the_parity_script_shows_the_smallest_difference_first() {
    let sandbox = Sandbox::new();
    let test =
        format!("{HEADER} utils/update_test_checks.py\n; RUN: opt -S < %s | FileCheck %s\n{ONE}");
    for name in ["large", "same", "small"] {
        sandbox.write(&format!("llvm/test/{name}.ll"), &test);
    }
    sandbox.recheck(&["llvm/test"]).exits(0);
    let fresh = sandbox.read("llvm/test/same.ll");
    sandbox.write(
        "llvm/utils/update_test_checks.py",
        "import sys\ncount = {'large': 5, 'same': 0, 'small': 1}[sys.argv[1][10:-3]]\n\
         open(sys.argv[1], 'a').write('; more\\n' * count)\n",
    );
    let tools = llvm_bin();
    let args = [
        ".",
        "--recheck",
        RECHECK,
        "--llvm-bin",
        tools.to_str().unwrap(),
    ];
    let ran = sandbox.run(format!("{REPOSITORY}/scripts/parity"), &args);
    let report = ran.exits(1).says("1  both left it as it was").stdout;
    let titles: Vec<_> = report
        .lines()
        .filter_map(|line| line.strip_prefix("=== ")?.split(':').next())
        .collect();
    assert_eq!(titles, ["llvm/test/small.ll", "llvm/test/large.ll"]);
    assert_eq!(sandbox.read("llvm/test/large.ll"), fresh);
}
