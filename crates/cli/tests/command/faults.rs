//! A test is its old self or its new self, whatever happens.

use std::fs;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::STALE;
use crate::sandbox::{RECHECK, Sandbox, within_limit};

fn names_in(dir: &Path) -> Vec<String> {
    fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[track_caller]
fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("a.ll"), STALE);
    assert_eq!(names_in(&sandbox.path("")), ["a.ll"]);
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The live processes that descend from a command of this sandbox.
fn processes(sandbox: &Sandbox) -> Vec<String> {
    let mark = format!("TMPDIR={}\0", sandbox.outside("tmp").display());
    let is_ours = |id: &String| {
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|it| String::from_utf8_lossy(&it).contains(&mark))
    };
    names_in(Path::new("/proc"))
        .into_iter()
        .filter(is_ours)
        .collect()
}

/// Starts recheck with the default action for each signal. A background job inherits an ignored SIGINT.
#[expect(
    unsafe_code,
    reason = "there is no safe way to reset a child's signals"
)]
fn spawn(sandbox: &Sandbox, args: &[&str]) -> Child {
    let mut command = sandbox.command(RECHECK);
    let reset = || {
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the default action needs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe { command.pre_exec(reset) };
    command
        .args(args)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    command.spawn().unwrap()
}

/// Sends a signal until the child ends, since two that are pending together count as one.
fn signal_until_dead(mut child: Child, signal: Signal) {
    wait_until(|| {
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
}

fn signal(mut child: Child, signal: Signal) {
    kill_process(Pid::from_child(&child), signal).unwrap();
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
}

#[test]
fn modes_and_links_survive_and_a_fresh_test_is_not_written() {
    let sandbox = Sandbox::with_stale(&["real/a.ll"]);
    let real = sandbox.path("real/a.ll");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    symlink("real/a.ll", sandbox.path("link.ll")).unwrap();
    sandbox.recheck(&["link.ll"]).exits(0);
    assert!(sandbox.path("link.ll").is_symlink() && sandbox.is_fresh("real/a.ll"));
    let written = real.metadata().unwrap();
    assert_eq!(written.mode() & 0o777, 0o751);

    sandbox.recheck(&["link.ll"]).exits(0);
    let after = real.metadata().unwrap();
    assert_eq!(
        (after.ino(), after.modified().unwrap()),
        (written.ino(), written.modified().unwrap())
    );
}

#[test]
fn a_write_that_is_cut_short() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    // A limit on file size fails a write as a full disk does, and needs no right to mount.
    for (flags, cause) in [
        ("--no-verify --accept-loss", "cannot write the test"),
        ("", "File too large"),
    ] {
        let limited = format!(r#"ulimit -f 1; exec "$0" {flags} a.ll"#);
        sandbox
            .run("sh", &["-c", &limited, RECHECK])
            .exits(2)
            .says(cause);
        assert_untouched(&sandbox);
    }
}

#[test]
fn a_crashing_tool() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.script(
        "../bin/llc",
        r#""$LLVM/llc" "$@" | head -n 12; kill -SEGV $$"#,
    );
    sandbox.recheck(&["a.ll"]).exits(2).says("SIGSEGV");
    assert_untouched(&sandbox);
}

#[test]
fn an_edit_while_the_tools_run() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.script(
        "../bin/llc",
        &format!(
            r#"echo '; edit' >> '{}'; exec "$LLVM/llc" "$@""#,
            sandbox.path("a.ll").display()
        ),
    );
    sandbox
        .recheck(&["a.ll"])
        .exits(2)
        .says("changed while its tools ran");
    let edits = sandbox.read("a.ll").replace(STALE, "");
    assert!(
        edits.lines().count() > 0 && edits.lines().all(|line| line == "; edit"),
        "{edits}"
    );
}

#[test]
fn ctrl_c_leaves_no_process_and_no_file() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.script(
        "../bin/llc",
        &format!(
            "sleep 600 & touch '{}'; wait",
            sandbox.outside("started").display()
        ),
    );
    let child = spawn(&sandbox, &["a.ll"]);
    wait_until(|| sandbox.outside("started").exists());
    signal(child, Signal::INT);
    wait_until(|| processes(&sandbox).is_empty());
    assert_untouched(&sandbox);
    assert_eq!(names_in(&sandbox.outside("tmp")), [""; 0]);
}

#[test]
fn a_full_pipe_does_not_outlast_a_signal() {
    let sandbox = Sandbox::new();
    let function = |number| format!("define void @f{number}() {{\n  ret void\n}}\n");
    let functions: String = (0..2000).map(function).collect();
    sandbox.write(
        "a.ll",
        format!("; RUN: opt -S < %s | FileCheck %s\n{functions}"),
    );
    for (fatal, end) in [
        (Signal::TERM, signal as fn(_, _)),
        (Signal::INT, signal_until_dead),
    ] {
        let mut child = spawn(&sandbox, &["--diff", "a.ll"]);
        let mut patch = child.stdout.take().unwrap();
        let _unread = within_limit(|| patch.read_exact(&mut [0]).map(|()| patch)).unwrap();
        end(child, fatal);
    }
}

#[test]
fn ignored_signals_stay_ignored() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let pid = sandbox.outside("pid");
    let hang_up = format!(
        r#"kill -HUP "$(cat '{}')"; exec "$LLVM/llc" "$@""#,
        pid.display()
    );
    sandbox.script("../bin/llc", &hang_up);
    let detached = r#"echo $$ > ../pid; trap '' HUP CHLD; exec "$0" a.ll"#;
    sandbox.run("bash", &["-c", detached, RECHECK]).exits(0);
    assert!(sandbox.is_fresh("a.ll"));
}

#[test]
fn sigkill_leaves_each_test_whole_and_no_server() {
    let names: Vec<String> = (0..200).map(|number| format!("{number:03}.ll")).collect();
    let sandbox = Sandbox::with_stale(&names.iter().map(String::as_str).collect::<Vec<_>>());
    sandbox.recheck(&["000.ll"]).exits(0);
    let child = spawn(&sandbox, &["--no-cache", "-j2", "."]);
    wait_until(|| sandbox.is_fresh("020.ll"));
    signal(child, Signal::KILL);
    wait_until(|| processes(&sandbox).is_empty());
    let versions = [STALE.to_owned(), sandbox.read("000.ll")];
    assert!(
        names
            .iter()
            .all(|name| versions.contains(&sandbox.read(name)))
    );
}

/// A test whose last RUN line reads a named pipe that nobody writes to, after enough lines to warm llc.
fn hanging_in_a_fork() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("mkfifo", &["../pipe"]).exits(0);
    let inputs = [
        "-O0 < %s",
        "-O1 < %s",
        "-O2 < %s",
        "-O3 < %s",
        "%S/../pipe -o -",
    ];
    sandbox.write(
        "a.ll",
        inputs
            .map(|input| format!("; RUN: llc -mtriple=riscv64 {input} | FileCheck %s\n"))
            .concat(),
    );
    sandbox
}

#[test]
fn a_warm_tool_is_stopped_like_any_other() {
    let sandbox = hanging_in_a_fork();
    sandbox
        .recheck(&["-j1", "--no-cache", "--timeout=2", "a.ll"])
        .exits(2)
        .says("time limit of 2s");
    assert_eq!(processes(&sandbox), [""; 0]);

    for fatal in [Signal::INT, Signal::KILL] {
        let child = spawn(&sandbox, &["-j1", "--no-cache", "a.ll"]);
        // recheck, the server, a worker and the fork.
        wait_until(|| processes(&sandbox).len() == 4);
        signal(child, fatal);
        wait_until(|| processes(&sandbox).is_empty());
    }
}

#[test]
fn limits_are_enforced() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.script("../bin/llc", "sleep 600");
    sandbox
        .recheck(&["--timeout=1", "a.ll"])
        .exits(2)
        .says("time limit of 1s");
    sandbox.script("../bin/llc", "exec cat /dev/zero");
    sandbox
        .recheck(&["-j1", "a.ll"])
        .exits(2)
        .says("output limit");
    assert_untouched(&sandbox);

    fs::File::create(sandbox.path("huge.ll"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    sandbox
        .recheck(&["huge.ll"])
        .exits(2)
        .says("larger than the limit of 64 MiB");
}

#[test]
fn checks_that_never_settle() {
    let sandbox = Sandbox::new();
    // The function has one call for each line of the test.
    let grow = r#"echo 'define void @f() {'; sed 's/.*/call void @f()/' "$1"; echo 'ret void }'"#;
    sandbox.script("../bin/grow", grow);
    sandbox.write(
        "a.ll",
        "; RUN: grow %s | llc -mtriple=riscv64 | FileCheck %s\ndefine void @f() {\n}\n",
    );
    sandbox.recheck(&["a.ll"]).exits(2).says("do not settle");
}
