//! RUN lines mean to us what they mean to the real lit.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use recheck_run::{
    Cancel, Context, Error, Limits, Script, Search, Session, Stamp, Starts, Substitutions,
    SyntaxError, TestFile, Toolbox,
};

/// Each script ends by printing something, which must be the same under both.
const SCRIPTS: &[&str] = &[
    r#"printf '[%%s]' a\ b 'c|d' "e\"f\\g\d" h\d #i '' x"y"'z'"#,
    "printf '[%%s]' %s %S %p %basename_t %{pathsep} 100%% %x",
    "printf '[%%s]' one \\\n; RUN:   two\\\n; RUN:three",
    "printf a >%t&&printf b>>%t;cat<%t",
    "not ls /nowhere 2>&1|wc -l",
    "sh -c 'echo out; echo err >&2' 2>&1 >/dev/null",
    "sh -c 'echo out; echo err >&2' 2>%t >/dev/null\n; RUN: cat %t",
    "env A=1 env B=%S sh -c 'echo $A$B'",
    "export A=2\n; RUN: sh -c 'echo $A'",
    "mkdir -p %t.d/x && cd %t.d && touch x/a x/b && ls x/* | wc -l",
    "true\n; DEFINE: %{b} = 1\n; DEFINE: %{a} = [%{b} \\\n; DEFINE: x]\n; REDEFINE: %{b} = 2\n; RUN: printf '[%%s]' %{a}",
    "printf '[%%s]' %if on && !(off || {{x.*}}) %{ a %if off %{b%} %else %{c%} %} %else %{ d %} %if o{{n|x}} %{e%}",
    "printf '[%%s]' %(line) \\\n; REQUIRES: on\n; RUN: %(line+1) %(line - 1)",
    "true\n; DEFINE: %{a} = x   \\\n; DEFINE:%(line)\n; RUN: printf '[%%s]' '%{a}'",
    "printf '[%%s]' %:s %:S %{fs-src-root} %{fs-tmp-root} %{fs-sep} %{t:stem} %{S:real} %{/s:regex_replacement}",
    "printf 'a b' >%t\n; RUN: printf '[%%s]' x%{readfile:%t}y",
    "! sh -c 'kill -9 $$' && ! ! true && echo a",
    "false && echo a >%t || echo b >%t; true || echo c >%t; false; cat %t",
    "export A=1\n; RUN: env B=2 env -i C=3 /bin/sh -c 'echo $A.$B.$C'",
    "mkdir -p %t/a && cd %t && pushd a && touch in && popd && touch out && ls . a",
    "umask 027\n; RUN: ulimit -n 77\n; RUN: ulimit -f 1024\n; RUN: sh -c 'umask; ulimit -n; ulimit -f'",
    "cat <beside.txt >%t && cat beside.txt %t",
];

fn llvm_bin() -> PathBuf {
    std::env::var_os("RECHECK_LLVM_BIN").map_or("/usr/lib/llvm-22/bin".into(), PathBuf::from)
}

fn has(feature: recheck_run::Feature<'_>) -> bool {
    feature.is_among(["on".to_owned()].iter())
}

#[test]
fn commands_print_what_they_print_under_lit() {
    let temporary = tempfile::tempdir().unwrap();
    let dir = temporary.path().canonicalize().unwrap();
    let config = "import lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.ll']\n\
                  config.available_features.add('on')\nconfig.substitutions.append(('FileCheck', 'tee %s.seen'))\n";
    fs::write(dir.join("lit.cfg"), config).unwrap();
    fs::write(dir.join("beside.txt"), "beside").unwrap();
    let paths: Vec<PathBuf> = (0..SCRIPTS.len())
        .map(|index| dir.join(format!("{index}.ll")))
        .collect();
    for (path, script) in paths.iter().zip(SCRIPTS) {
        fs::write(
            path,
            format!("; RUN: {script} | FileCheck\n; END.\n; RUN: false\n"),
        )
        .unwrap();
    }
    let lit = Command::new(llvm_bin().join("lit"))
        .arg("-v")
        .arg(&dir)
        .output()
        .expect("these tests need lit");
    assert!(
        lit.status.success(),
        "{}",
        String::from_utf8_lossy(&lit.stdout)
    );

    let (tools, cancel) = (Toolbox::default(), Cancel::default());
    for (path, source) in paths.iter().zip(SCRIPTS) {
        let test = TestFile::new(
            path.clone(),
            fs::read(path).unwrap().into(),
            Stamp::of(path).ok(),
        );
        let script = Script::parse(test.text(), &Substitutions::default(), &has);
        let session = Session::new(Context {
            tools: &tools,
            cache: None,
            limits: Limits::default(),
            cancel: &cancel,
        });
        let ours = session
            .capture(&test, &script, &[script.steps.len() - 1])
            .remove(0)
            .unwrap();
        let theirs = fs::read_to_string(path.with_added_extension("seen")).unwrap();
        assert_eq!(String::from_utf8_lossy(&ours.stdout), theirs, "{source}");
    }
}

#[test]
fn a_stem_lacks_only_the_last_extension_and_capital_t_is_text() {
    let text = b"RUN: echo %{s:stem} %T | FileCheck %s\n";
    let test = TestFile::new("/nowhere/a.b.ll".into(), text.to_vec().into(), None);
    let script = Script::parse(text, &Substitutions::default(), &has);
    let (tools, cancel) = (Toolbox::default(), Cancel::default());
    let session = Session::new(Context {
        tools: &tools,
        cache: None,
        limits: Limits::default(),
        cancel: &cancel,
    });
    let output = session.capture(&test, &script, &[0]).remove(0).unwrap();
    assert_eq!(*output.stdout, b"a.b %T\n");
}

#[test]
fn what_cannot_be_understood_says_why() {
    let problem = |text: &str| {
        Script::parse(text.as_bytes(), &Substitutions::default(), &has)
            .lines
            .remove(0)
            .problem
    };
    assert_eq!(problem("RUN: a 'b"), Some(SyntaxError::Unclosed("a quote")));
    assert_eq!(
        problem("RUN: a & b"),
        Some(SyntaxError::Unsupported("&".into()))
    );
    for name in ["%shlib_dir", "%target_triple", "%my_flags", "%{flags}"] {
        let unknown = SyntaxError::UnknownSubstitution(name.into());
        assert_eq!(problem(&format!("RUN: a -x={name}")), Some(unknown));
    }
    assert_eq!(problem("RUN: a %tout %t_1 %s.x %eax | grep %a_b"), None);
    assert_eq!(
        problem("RUN: a | | b"),
        Some(SyntaxError::Missing("a command"))
    );
    assert_eq!(
        problem(&format!("RUN: {}", "%if on %{".repeat(100_000))),
        Some(SyntaxError::TooLarge)
    );
    let doubling: String = (0..60)
        .map(|level| format!("DEFINE: %{{{}}} = %{{{level}}}%{{{level}}}\n", level + 1))
        .collect();
    assert_eq!(
        problem(&(doubling + "RUN: %{60}")),
        Some(SyntaxError::TooLarge)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_parser_never_panics(
        text in r#"((RUN:|DEFINE:|REQUIRES:)(%if |%else|%\{|%\}|%[st%]|%\{readfile:|%\(line\)|umask |not |env |FileCheck|-o |2>&1|[-a=|&;<>'"\\ !(){}*é\x00]){0,14}\n){1,3}"#,
    ) {
        let script = Script::parse(text.as_bytes(), &Substitutions::default(), &has);
        script.unmet_requirement(&has);
        for (index, step) in script.steps.iter().enumerate() {
            script.producers(index);
            prop_assert!(!step.stages.is_empty() && script.lines[step.line].problem.is_none());
        }
    }
}

#[test]
fn each_line_is_tried_as_lit_would_and_runs_once() {
    let temporary = tempfile::tempdir().unwrap();
    let text = "RUN: echo 'IN: one' > %t && sh -c 'echo >> %S/runs'\n\
                RUN: echo one | FileCheck %t --check-prefix=IN\n\
                RUN: echo 'IN: two' > %t\n\
                RUN: echo one | FileCheck %t --check-prefix=IN\n\
                RUN: echo other | FileCheck %s || true\n\
                RUN: echo word | not FileCheck %s\n\
                RUN: true && false; true\n\
                RUN: true; false && true\n\
                CHECK: word\n";
    let test = TestFile::new(
        temporary.path().join("a.ll"),
        text.as_bytes().to_vec().into(),
        None,
    );
    let script = Script::parse(test.text(), &Substitutions::default(), &has);
    let search = Search {
        named: vec![llvm_bin()],
        ..Search::default()
    };
    let tools = Toolbox::new(Vec::new(), search, Starts::Plain, None);
    let cancel = Cancel::default();
    let session = Session::new(Context {
        tools: &tools,
        cache: None,
        limits: Limits::default(),
        cancel: &cancel,
    });

    let fails = |&line: &usize| match session.try_line(&test, &script, line) {
        Ok(()) => false,
        Err(Error::Failed(_)) => true,
        Err(other) => panic!("{other}"),
    };
    assert_eq!(Vec::from_iter((0..8).rev().filter(fails)), [7, 5, 3]);
    assert_eq!(fs::read(temporary.path().join("runs")).unwrap(), b"\n");
}
