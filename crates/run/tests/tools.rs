//! The cache and warm starts, on a small C program that stands in for llc and counts its runs.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use recheck_run::Backlog;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use recheck_run::{
    Cache, Cancel, Context, Error, Limits, Script, Search, Session, Starts, Substitutions,
    TestFile, Toolbox,
};

const TOOL: &str = r#"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int library(void);
static int loaded_in;
__attribute__((constructor)) static void load(void) { loaded_in = getpid(); }
int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  FILE *runs = fopen(RUNS, "a");
  fputs(loaded_in == getpid() ? "n" : "f", runs);
  fclose(runs);
  printf("LLVM ERROR is what marks a real tool; %d %d\n", BUILD, library());
  for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
  for (int c; (c = getchar()) != EOF;) putchar(c);
  fflush(stdout);
  if (!strcmp(mode, "slow")) usleep(200000);
  if (!strcmp(mode, "dump"))
    for (int i = 0; i < 100000; i++) if (write(i % 40000 ? 2 : 1, &"0123456"[i % 7], 1) != 1) return 9;
  if (!strcmp(argv[argc - 1], "abort")) abort();
  if (!strcmp(mode, "position")) puts("<stdin>:1:1");
  if (!strcmp(mode, "child"))
    return system("env | grep -v PWD | sort; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status;"
                  "grep -c PRELOAD /proc/$PPID/environ; ls; umask");
  if (write(2, "said", 4) != 4) return 9;
  return !strcmp(mode, "fail") ? 3 : 0;
}
"#;

struct Bench {
    dir: tempfile::TempDir,
    tools: Toolbox,
    cache: Option<Cache>,
}

impl Bench {
    fn new(starts: Starts, capacity: Option<u64>) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let cache = capacity.map(|capacity| Cache::new(&dir.path().join("cache"), capacity));
        let bench = Self {
            tools: Toolbox::new(
                Vec::new(),
                Search {
                    named: vec![dir.path().into()],
                    ..Search::default()
                },
                starts,
                cache.clone(),
            ),
            dir,
            cache,
        };
        bench.build_library(1);
        bench.build_tool(1, &["-L.", "-lpart", "-Wl,-rpath,$ORIGIN"]);
        bench
    }

    fn cached() -> Self {
        Self::new(Starts::Plain, Some(Cache::DEFAULT_CAPACITY))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn compile(&self, args: &[&str]) {
        assert!(
            Command::new("cc")
                .args(args)
                .current_dir(&self.dir)
                .status()
                .unwrap()
                .success()
        );
    }

    fn build_library(&self, build: u32) {
        fs::write(
            self.path("part.c"),
            format!("int library(void) {{ return {build}; }}"),
        )
        .unwrap();
        self.compile(&["-shared", "-fPIC", "part.c", "-o", "libpart.so"]);
    }

    fn build_tool(&self, build: u32, flags: &[&str]) {
        fs::write(
            self.path("tool.c"),
            format!(
                "#define BUILD {build}\n#define RUNS {:?}\n{TOOL}",
                self.path("runs")
            ),
        )
        .unwrap();
        self.compile(&[&["tool.c", "-o", "llc"], flags].concat());
    }

    /// One letter for each run so far: `n` for a new process, and `f` for a fork.
    fn runs(&self) -> String {
        fs::read_to_string(self.path("runs")).unwrap_or_default()
    }

    /// Runs `command` for a test whose text is `code`, and describes all that came of it.
    fn run_on(&self, command: &str, code: &str) -> String {
        let test = TestFile::new(self.path("a.ll"), code.as_bytes().to_vec().into(), None);
        let script = Script::parse(
            format!("RUN: {command} | FileCheck %s").as_bytes(),
            &Substitutions::default(),
            &|_| false,
        );
        let context = Context {
            tools: &self.tools,
            cache: self.cache.as_ref(),
            limits: Limits::default(),
            cancel: &Cancel::default(),
        };
        match Session::new(context)
            .capture(&test, &script, &[0])
            .remove(0)
        {
            Ok(output) => format!(
                "{}, {}, {}",
                output.status,
                output.stdout.escape_ascii(),
                output.stderr.escape_ascii()
            ),
            Err(Error::Failed(failure)) => format!("{}, {}", failure.status, failure.message),
            Err(error) => panic!("{error}"),
        }
    }

    fn run(&self, command: &str) -> String {
        self.run_on(command, "code\n")
    }

    #[track_caller]
    fn assert_misses_once(&self, command: &str, code: &str) {
        let before = self.runs().len();
        assert_eq!(self.run_on(command, code), self.run_on(command, code));
        assert_eq!(self.runs().len(), before + 1);
    }

    fn warm_up(&self) {
        (0..30).for_each(|_| drop(self.run("llc")));
    }
}

fn files_below(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_below(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn the_cache_misses_after_each_kind_of_change() {
    let bench = Bench::cached();
    let command = "llc -profile=%S/input < %s";
    fs::write(bench.path("input"), "one").unwrap();
    bench.assert_misses_once(command, "code\n");

    bench.build_tool(2, &["-L.", "-lpart", "-Wl,-rpath,$ORIGIN"]);
    bench.assert_misses_once(command, "code\n");
    bench.build_library(2);
    bench.assert_misses_once(command, "code\n");
    fs::write(bench.path("input"), "two").unwrap();
    bench.assert_misses_once(command, "code\n");
    bench.assert_misses_once(command, "other code\n");
    bench.assert_misses_once(&format!("{command} -O0"), "code\n");
    bench.assert_misses_once(&format!("env A=b {command}"), "code\n");
}

#[test]
fn a_tool_that_is_relinked_to_the_same_bytes_keeps_its_cache() {
    let bench = Bench::cached();
    bench.assert_misses_once("llc", "");
    bench.build_library(2);
    bench.assert_misses_once("llc", "");
    bench.build_library(1);
    bench.build_tool(1, &["-L.", "-lpart", "-Wl,-rpath,$ORIGIN"]);
    assert!(bench.run_on("llc", "").contains("; 1 1"));
    assert_eq!(bench.runs().len(), 2);
}

#[test]
fn a_large_tool_is_hashed_once_it_has_worked_for_long_enough() {
    let bench = Bench::cached();
    fs::write(bench.path("large.c"), "char large[16 << 20] = {1};").unwrap();
    let relink = || bench.build_tool(1, &["part.c", "large.c"]);
    relink();
    bench.assert_misses_once("llc", "");
    bench.run("llc slow");

    relink();
    bench.run("llc slow again");
    bench.run_on("llc", "");
    assert_eq!(bench.runs().len(), 3);
}

#[test]
fn only_a_folder_that_holds_nothing_else_is_tagged_as_a_cache() {
    let [own, shared] = [(); 2].map(|()| Bench::cached());
    fs::create_dir(shared.path("cache")).unwrap();
    fs::write(shared.path("cache/notes"), "").unwrap();
    own.run("llc");
    shared.run("llc");
    let tag = fs::read_to_string(own.path("cache/CACHEDIR.TAG")).unwrap();
    assert!(tag.starts_with("Signature: 8a477f597d28d172789f06886806bc55"));
    assert!(!shared.path("cache/CACHEDIR.TAG").exists());
    assert!(shared.path("cache/recheck-entries/CACHEDIR.TAG").exists());
}

#[test]
fn comments_count_only_if_the_output_cites_a_position() {
    let bench = Bench::cached();
    for command in [
        "llc < %s",
        "llc %s -o -",
        "sed s/a/b/ %s | llc x",
        "llc position < %s",
    ] {
        bench.run_on(command, "code\n");
        bench.run_on(command, "; CHECK: new\ncode\n");
    }
    assert_eq!(bench.runs().len(), 5);
}

#[test]
fn failures_and_unknown_inputs_are_not_cached() {
    let bench = Bench::cached();
    let commands = [
        ("llc fail", ""),
        ("llc -load x", ""),
        ("llc -dir=%S", ""),
        ("llc %t", ""),
        ("llc < %s", "asm \".incbin x\""),
    ];
    for (command, code) in commands {
        bench.run_on(command, code);
        bench.run_on(command, code);
    }
    assert_eq!(bench.runs().len(), 2 * commands.len());
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let bench = Bench::cached();
    bench.assert_misses_once("llc", "");
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |entry| entry.truncate(40),
        |entry| {
            entry
                .iter_mut()
                .skip(35)
                .take(1)
                .for_each(|byte| *byte ^= 1)
        },
    ];
    for damage in damages {
        for path in files_below(&bench.path("cache/recheck-entries")) {
            let mut entry = fs::read(&path).unwrap();
            damage(&mut entry);
            fs::write(path, entry).unwrap();
        }
        bench.assert_misses_once("llc", "");
    }
}

#[test]
fn concurrent_writers_keep_to_the_capacity() {
    let bench = Bench::new(warm(), Some(256 * 4096));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..500).for_each(|number| {
                    assert!(
                        bench
                            .run(&format!("llc {number}"))
                            .contains(&format!("[{number}]"))
                    )
                })
            });
        }
    });
    assert!((100..=256).contains(&files_below(&bench.path("cache/recheck-entries")).len()));
}

#[test]
fn a_fork_behaves_as_a_new_process() {
    let bench = Bench::new(warm(), None);
    let commands = [
        "llc 'a b' '' < %s",
        "llc x 2>&1",
        "llc fail",
        "not llc fail",
        "not --crash llc abort",
        "llc abort",
        "llc child",
    ];
    let plain = Bench::new(Starts::Plain, None);
    let expected = commands.map(|command| plain.run(command));
    assert_eq!(plain.runs(), "n".repeat(commands.len()));

    bench.warm_up();
    assert_eq!(commands.map(|command| bench.run(command)), expected);
    assert_eq!(
        bench.runs(),
        format!("nn{}", "f".repeat(28 + commands.len()))
    );
}

#[test]
fn a_checker_whose_errors_are_buffered_prints_the_same() {
    let [plain, forked] = [Starts::Plain, warm()].map(|starts| {
        let bench = Bench::new(starts, None);
        fs::copy(bench.path("llc"), bench.path("count")).unwrap();
        let commands = [
            "count dump < %s",
            "count dump 2>&1",
            "not --crash count dump abort",
        ];
        let printed = commands.map(|command| bench.run_on(command, &"large\n".repeat(2000)));
        (printed, bench.runs())
    });
    for (plain, forked) in plain.0.iter().zip(&forked.0) {
        assert!(plain == forked && plain.len() > 100_000, "{forked:.200}");
    }
    assert_eq!([plain.1, forked.1], ["nnn", "fff"]);
}

#[test]
fn a_rebuilt_tool_is_loaded_anew() {
    let bench = Bench::new(warm(), None);
    bench.warm_up();
    bench.build_library(2);
    assert!(bench.run("llc").contains("; 1 2"));
    bench.warm_up();
    bench.build_tool(3, &["part.c"]);
    assert!(bench.run("llc").contains("; 3 2"));
}

#[test]
fn what_cannot_be_forked_faithfully_gets_new_processes() {
    let threaded = "#include <pthread.h>\n#include <unistd.h>\nstatic void *idle(void *p) { pause(); return p; }\n\
                    __attribute__((constructor)) static void start(void) { pthread_t t; pthread_create(&t, 0, idle, 0); }";
    let sanitized = "void __asan_init(void) {}";
    for (extra, flag) in [
        ("", "-static"),
        (threaded, "-pthread"),
        (sanitized, "-rdynamic"),
    ] {
        let bench = Bench::new(warm(), None);
        fs::write(bench.path("extra.c"), extra).unwrap();
        bench.build_tool(1, &["part.c", "extra.c", flag]);
        bench.warm_up();
        assert_eq!(bench.runs(), "n".repeat(30), "{flag}");
    }

    let bench = Bench::new(warm(), None);
    bench.warm_up();
    bench.run("env A=b llc");
    assert!(bench.runs().ends_with("fn"));

    let bench = Bench::new(warm(), None);
    fs::write(bench.path("script"), "#!/bin/sh\nexec \"$0.real\" \"$@\"\n").unwrap();
    fs::rename(bench.path("llc"), bench.path("llc.real")).unwrap();
    assert!(
        Command::new("install")
            .args(["script", "llc"])
            .current_dir(&bench.dir)
            .status()
            .unwrap()
            .success()
    );
    bench.warm_up();
    assert_eq!(bench.runs(), "n".repeat(30));
}

/// With this many tests to come, both kinds of server are started.
fn warm() -> Starts {
    let backlog = Backlog::default();
    backlog.set(1000);
    Starts::Warm(backlog)
}
