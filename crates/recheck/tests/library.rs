//! The library, as another program uses it.

use std::assert_matches;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use recheck::checks::Loss;
use recheck::run::{self, Exit};
use recheck::{
    Builder, Cancel, Error, ErrorKind, Outcome, PrefixGoal, Regenerator, Runner, Target,
};

const STALE: &str = include_str!("../../../testdata/demo/scale.ll");

fn llvm_bin() -> PathBuf {
    std::env::var_os("RECHECK_LLVM_BIN")
        .unwrap_or("/usr/lib/llvm-22/bin".into())
        .into()
}

fn builder() -> Builder {
    Regenerator::builder().llvm_bin(llvm_bin()).cache(false)
}

const _: fn() = || {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Regenerator, Outcome, Error)>();
};

#[test]
fn only_write_changes_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.ll");
    fs::write(&path, STALE).unwrap();
    let recheck = builder().build().unwrap();
    let outcome = recheck.regenerate(&path).unwrap();
    assert!(
        outcome
            .diff()
            .to_string()
            .contains("\n+; ZBA-NEXT:    sh2add")
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), STALE);

    outcome.write().unwrap();
    assert_eq!(fs::read(&path).ok().as_deref(), outcome.new_text());
    assert!(!recheck.regenerate(&path).unwrap().is_stale());
}

#[test]
fn errors_are_typed_and_have_positions() {
    let text = STALE.replace(",BASE", "").replace(",ZBA", "");
    let error = builder()
        .build()
        .unwrap()
        .regenerate_text("a.ll", &*text)
        .unwrap_err();
    assert_matches!(error.kind(), ErrorKind::Loss(Loss::Function(gap)) if gap.function == "times_five");
    assert!(error.to_string().starts_with("a.ll:2: "));
    assert_eq!(error.position().unwrap().text, text.lines().nth(1).unwrap());
    assert!(
        builder()
            .prefixes(PrefixGoal::Fix)
            .build()
            .unwrap()
            .regenerate_text("a.ll", text)
            .unwrap()
            .is_stale()
    );
}

#[test]
fn a_text_in_memory_is_what_the_tool_finds_at_its_path() {
    let text =
        "; RUN: opt -S -passes=debugify %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n";
    let outcome = builder()
        .build()
        .unwrap()
        .regenerate_text("/nowhere/unsaved.ll", text)
        .unwrap();
    assert!(
        outcome
            .diff()
            .to_string()
            .contains(r#"filename: "{{.*}}unsaved.ll""#)
    );
}

#[test]
fn a_caller_can_supply_the_compiler_and_its_target() {
    struct Toy;
    impl Runner for Toy {
        fn run(&self, _: &run::Command<'_>, stdout: &mut dyn Write) -> Result<Exit, run::Error> {
            stdout
                .write_all(b"f: ! @f\n\t.enter\n\t.pad\n\thalt\n\t.leave\n.Lfunc_end0:\n")
                .unwrap();
            Ok(Exit::default())
        }
    }
    let toy = Target::new(&["toy"], "!")
        .skipping(&[".enter"])
        .trimming(&[".leave"]);
    let recheck = builder().runner("llc", Toy).target(toy).build().unwrap();
    let outcome = recheck
        .regenerate_text(
            "a.ll",
            "; RUN: llc -mtriple=toy | FileCheck %s\ndefine void @f() {\n}\n",
        )
        .unwrap();
    assert!(
        outcome
            .new_text()
            .unwrap()
            .ends_with(b"f:\n; CHECK:         .pad\n; CHECK-NEXT:    halt\n}\n")
    );
}

#[test]
fn cancelling_stops_a_batch() {
    let dir = tempfile::tempdir().unwrap();
    (0..5).for_each(|number| fs::write(dir.path().join(format!("{number}.ll")), STALE).unwrap());
    let (cancel, seen) = (Cancel::default(), Mutex::new(Vec::new()));
    let recheck = builder().jobs(1).cancel_on(cancel.clone()).build().unwrap();
    recheck.regenerate_all(&recheck.find_tests(&dir).unwrap(), |index, result| {
        seen.lock()
            .unwrap()
            .push((index, result.unwrap().is_stale()));
        if index == 1 {
            cancel.cancel();
        }
    });
    assert_eq!(*seen.lock().unwrap(), [(0, true), (1, true)]);
}

#[test]
fn the_assertion_fails_with_the_diff_or_rewrites() {
    const NAME: &str = "the_assertion_fails_with_the_diff_or_rewrites";
    // The variable is read from the environment, so the assertion runs in a copy of this process.
    if let Some(dir) = std::env::var_os("ASSERTED_FOLDER") {
        return recheck::assert_up_to_date(dir);
    }
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a.ll"), STALE).unwrap();
    let assert = |update| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.arg(NAME)
            .env("ASSERTED_FOLDER", dir.path())
            .env("RECHECK_UPDATE", update);
        test.env("RECHECK_LLVM_BIN", llvm_bin())
            .env("RECHECK_CACHE_DIR", dir.path().join(".cache"))
            .output()
            .unwrap()
    };
    assert!(String::from_utf8_lossy(&assert("").stdout).contains("+; ZBA-NEXT:    sh2add"));
    assert!(assert("1").status.success());
    assert!(assert("").status.success());
}
