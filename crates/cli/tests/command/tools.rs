//! Where tools come from, and when their output is taken from the cache.

use std::fs;

use crate::sandbox::{RECHECK, Ran, Sandbox, llvm_bin, llvm_version};
use crate::{HAND_WRITTEN, STALE};

const REAL_LLC: &str = r#"exec "$LLVM/llc" "$@""#;

#[test]
fn tools_are_sought_in_order() {
    let sandbox = Sandbox::with_stale(&["tree/test/a.ll"]);
    let uses = |variable: &str, flags: &[&str], expected: &str| {
        let mut command = sandbox.command(RECHECK);
        command
            .env("RECHECK_LLVM_BIN", variable)
            .args(flags)
            .args(["--check", "tree/test/a.ll"]);
        Ran::of(&mut command).exits(1).says(&format!("{expected})"));
    };
    uses("", &[], &llvm_bin().join("llc").display().to_string());
    sandbox.script("build/bin/llc", REAL_LLC);
    uses("", &[], "work/build/bin/llc");
    sandbox.script("tree/configured/llc", REAL_LLC);
    sandbox.write("tree/recheck.toml", "llvm-bin = 'configured'");
    uses("", &[], "configured/llc");
    for folder in ["variable", "flag", "binary"] {
        sandbox.script(&format!("{folder}/llc"), REAL_LLC);
    }
    uses("variable", &[], "variable/llc");
    uses("variable", &["--llvm-bin=flag"], "flag/llc");
    uses(
        "variable",
        &["--llvm-bin=flag", "--llc-binary=binary/llc -O2"],
        "binary/llc",
    );
}

#[test]
fn a_missing_tool_is_reported_once() {
    let sandbox = Sandbox::with_stale(&["a.ll", "b.ll"]);
    let ran = Ran::of(sandbox.command(RECHECK).env("PATH", "").arg("."))
        .exits(2)
        .says("2 failed");
    assert_eq!(ran.stderr.matches("cannot find `llc`").count(), 1);
    sandbox
        .recheck(&["--llvm-bin=nowhere", "."])
        .exits(2)
        .says("nowhere");
}

#[test]
fn a_tool_of_another_release_is_refused_unless_it_was_named() {
    let sandbox = Sandbox::with_stale(&["llvm/test/a.ll"]);
    sandbox.write(
        "cmake/Modules/LLVMVersion.cmake",
        "if(NOT DEFINED LLVM_VERSION_MAJOR)\n  set(LLVM_VERSION_MAJOR 99)\n",
    );
    sandbox.recheck(&["llvm"]).exits(2).says(&format!(
        "is from LLVM {}, but this checkout is LLVM 99",
        llvm_version()
    ));
    sandbox
        .recheck(&["--llvm-bin", llvm_bin().to_str().unwrap(), "llvm"])
        .exits(0)
        .says("1 updated");
}

#[test]
fn the_configuration_adds_substitutions_and_features() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        HAND_WRITTEN.replace("llc -mtriple=riscv64", "%if toy %{ %cc64 %}"),
    );
    sandbox.write(
        "recheck.toml",
        "features = ['toy']\n[substitutions]\n'%cc' = 'false'\n'%cc64' = 'llc -mtriple=riscv64'",
    );
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
    sandbox.write("recheck.toml", "feature = []");
    sandbox
        .recheck(&["a.ll"])
        .exits(2)
        .says("unknown field `feature`");
}

#[test]
fn new_checks_cost_no_second_compile_and_equal_commands_run_once() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "../bin/llc",
        &format!(
            r#"[ "$1" = --version ] || echo >> '{}'; {REAL_LLC}"#,
            sandbox.path("calls").display()
        ),
    );
    sandbox.write(
        "a.ll",
        STALE.replacen(
            "; RUN:",
            "; RUN: llc -mtriple=riscv64 -mattr=+m < %s | FileCheck %s --check-prefix=SAME\n; RUN:",
            1,
        ),
    );
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("calls").len(), 2);
    // A wrapper's output is never cached.
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("calls").len(), 4);
}

#[test]
fn the_cache_can_be_bypassed_and_emptied() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox
        .recheck(&["--no-cache", "--no-warm-start", "--check", "a.ll"])
        .exits(1);
    assert!(!sandbox.outside("cache").exists());
    sandbox.recheck(&["--check", "a.ll"]).exits(1);
    sandbox.write("../cache/theirs", "");
    assert_eq!(fs::read_dir(sandbox.outside("cache")).unwrap().count(), 3);
    sandbox.recheck(&["cache", "clean"]).exits(0);
    assert_eq!(fs::read_dir(sandbox.outside("cache")).unwrap().count(), 1);
}

#[test]
fn a_remembered_test_is_looked_at_again_after_any_change() {
    let sandbox = Sandbox::new();
    let clang = "// RUN: %clang_cc1 -triple x86_64 -emit-llvm %s -o - | FileCheck %s\n";
    sandbox.write(
        "a.c",
        format!("{clang}#include \"value.h\"\nint f(void) {{ return VALUE; }}\n"),
    );
    sandbox.write("value.h", "#define VALUE 1");
    sandbox.write(
        "b.s",
        "# RUN: llvm-mca -mtriple=x86_64 -mcpu=atom %S/input.s | FileCheck %s\n",
    );
    sandbox.write("input.s", "nop\n");
    sandbox.write("c.ll", STALE);
    let tests = ["a.c", "b.s", "c.ll"];
    for count in ["3 updated", "3 unchanged", "3 unchanged"] {
        sandbox.recheck(&tests).exits(0).says(count);
    }
    sandbox.write("value.h", "#define VALUE 2");
    sandbox.write("input.s", "ret\n");
    sandbox
        .recheck(&[&["--no_x86_scrub_sp"], &tests[..]].concat())
        .exits(0)
        .says("3 updated");
}

#[test]
fn a_named_folder_must_hold_the_tool_under_test() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.script("named/opt", "exit 1");
    sandbox
        .recheck(&["--llvm-bin=named", "a.ll"])
        .exits(2)
        .says("named has no `llc`");
    sandbox.script("named/llc", REAL_LLC);
    sandbox.recheck(&["--llvm-bin=named", "a.ll"]).exits(0);
}

#[test]
fn the_version_of_every_tool_from_path_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "cmake/Modules/LLVMVersion.cmake",
        format!("set(LLVM_VERSION_MAJOR {})", llvm_version()),
    );
    sandbox.write(
        "a.ll",
        HAND_WRITTEN.replace(
            "llc -mtriple=riscv64 < %s",
            "opt -S < %s | llc -mtriple=riscv64",
        ),
    );
    sandbox.script("build/bin/llc", REAL_LLC);
    sandbox.script("../bin/opt", "echo LLVM version 17.0.1");
    sandbox
        .recheck(&["a.ll"])
        .exits(2)
        .says("opt is from LLVM 17");
}

fn clang_test(flags: &str, code: &str) -> String {
    format!(
        "// RUN: %clang_cc1 -triple x86_64-linux {flags} -emit-llvm %s -o - | FileCheck %s\n{code}\n"
    )
}

#[test]
fn the_cache_knows_which_headers_clang_read_or_would_read() {
    let sandbox = Sandbox::new();
    let code = "#define NAME <sub/outer.h>\n#include NAME\n#if __has_include(\"extra.h\")\n#define V 4\n#endif\nint f(void) { return V; }";
    sandbox.write("a.c", clang_test("-w -I %S/first -I%S/second", code));
    sandbox.write("first/sub/other.h", "");
    sandbox.write("second/sub/outer.h", "#include \"../in ner.h\"");
    let changes = [
        ("second/in ner.h", "#define V 1"),
        ("second/in ner.h", "#define V 2"),
        ("first/sub/outer.h", "#define V 3"),
        ("extra.h", ""),
    ];
    for ((header, text), value) in changes.into_iter().zip(1..) {
        sandbox.write(header, text);
        sandbox.recheck(&["a.c"]).exits(0).says("1 updated");
        assert!(sandbox.read("a.c").contains(&format!("ret i32 {value}")));
        sandbox.recheck(&["a.c"]).exits(0).says("1 unchanged");
        // No process can start without a temporary folder, so this answer is the cache's.
        let mut cached = sandbox.command(RECHECK);
        Ran::of(cached.env("TMPDIR", sandbox.outside("absent")).arg("a.c")).exits(0);
    }
}

#[test]
fn tools_see_a_draft_at_the_real_path() {
    let sandbox = Sandbox::new();
    let length = "unsigned f(void) { return sizeof(__FILE__) + __LINE__ * 0; }";
    let precompiled = "// RUN: %clang_cc1 -triple x86_64-linux -emit-pch %s -o %t\n".to_owned()
        + &clang_test(
            "-include-pch %t",
            &format!("#ifndef H\n#define H\n#else\n{length}\n#endif"),
        );
    sandbox.write("length.c", clang_test("", length));
    sandbox.write("precompiled.c", precompiled);
    sandbox.write(
        "debug.c",
        clang_test("-debug-info-kind=limited -dwarf-version=4", length),
    );
    // The name of a local function's counters holds the path, and its record a hash of that.
    let profiled = "; RUN: opt -passes=pgo-instr-gen,instrprof -mtriple=x86_64-linux -S %s -o %t\n; RUN: FileCheck %s < %t\n\
                    define internal void @f() {\n  ret void\n}\n";
    sandbox.write("profiled.ll", profiled);

    let tests = ["length.c", "precompiled.c", "debug.c"];
    sandbox.recheck(&tests).exits(0).says("3 updated");
    sandbox
        .recheck(&["--check-globals=all", "profiled.ll"])
        .exits(0);
    sandbox
        .recheck(&["--no-cache", "--check", "."])
        .exits(0)
        .says("4 unchanged");
    sandbox.lit("", &["."]).exits(0);
}

#[test]
fn no_run_line_changes_a_file_of_the_users() {
    let sandbox = Sandbox::new();
    sandbox.write("other", "mine");
    let refused = [
        "opt -S %s -o %s",
        "opt -S < %s > %S/other",
        "opt -S %s -o %t --pass-remarks-output=%S/other",
        "sed -i s/void/i8/ %s",
        "rm %S/other",
        "cd %S && touch other",
        "ln -s %S/other %t && echo x >> %t",
        "cp %s %S/absent/../other",
    ];
    let try_with = |command: &str| {
        let text = format!(
            "; RUN: {command}\n; RUN: echo %t\n{}",
            HAND_WRITTEN.replace("llc", "env A=%t llc")
        );
        sandbox.write("a.ll", &text);
        let ran = sandbox.recheck(&["--check", "a.ll"]);
        assert_eq!(
            [sandbox.read("a.ll"), sandbox.read("other")],
            [text, "mine".into()]
        );
        assert_eq!(
            fs::read_dir(sandbox.path("")).unwrap().count(),
            2,
            "{command}"
        );
        ran
    };
    for command in refused {
        try_with(command)
            .exits(2)
            .says("which is not a temporary file");
    }
    for harmless in [
        "llc -mtriple=riscv64 %s",
        "llvm-as %s",
        "cd %S && touch new",
        "cp %s %s.new && opt %s.new -o=%S/bc && llvm-dis < %S/bc",
        "mkdir -p %S/a/b && echo x > %S/a/b/c && cat %S/a/b/c",
        "sh -c 'echo x > %s'",
    ] {
        try_with(harmless).exits(1);
    }

    sandbox.write("a.ll", HAND_WRITTEN.replace("< %s", "%s"));
    sandbox.recheck(&["a.ll"]).exits(2).says("lacks `-o -`");
    assert!(!sandbox.path("a.s").exists());
}

#[test]
fn the_command_that_took_longest_starts_first() {
    let sandbox = Sandbox::new();
    let log = sandbox.outside("started");
    let note = format!(r#"case "$1" in -mtriple=*) echo "$1" >> {log:?} ;; esac"#);
    let delay = r#"[ "$1" = -mtriple=riscv64 ] && sleep 2"#;
    sandbox.script(
        "../bin/llc",
        &format!("{note}\n{delay}\nexec \"$LLVM/llc\" \"$@\""),
    );
    let runs = ["riscv32", "riscv64"]
        .map(|triple| format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\n"));
    sandbox.write("a.ll", runs.concat() + crate::ONE);
    let first_to_start = || {
        std::fs::write(&log, "").unwrap();
        sandbox.recheck(&["-j1", "--check", "a.ll"]).exits(1);
        std::fs::read_to_string(&log)
            .unwrap()
            .lines()
            .next()
            .map(String::from)
    };
    assert_eq!(first_to_start().unwrap(), "-mtriple=riscv32");
    assert_eq!(first_to_start().unwrap(), "-mtriple=riscv64");
}
