//! A temporary folder in which to run the real command, with the real LLVM.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use bstr::ByteSlice;

pub(crate) const RECHECK: &str = env!("CARGO_BIN_EXE_recheck");
pub(crate) const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) fn llvm_bin() -> PathBuf {
    let folder = PathBuf::from(
        std::env::var_os("RECHECK_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into()),
    );
    assert!(
        folder.join("FileCheck").exists(),
        "these tests need LLVM 22 or later; scripts/test finds or installs it"
    );
    folder
}

/// The major version of those tools.
pub(crate) fn llvm_version() -> u32 {
    let banner = Sandbox::new().run("llc", &["--version"]).stdout;
    let (_, version) = banner.split_once("LLVM version ").unwrap();
    version.split('.').next().unwrap().parse().unwrap()
}

/// Does something that blocks, and fails the test if that takes longer than even a build of recheck does.
#[track_caller]
pub(crate) fn within_limit<T: Send + 'static>(wait: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(wait()));
    let result = receiver.recv_timeout(Duration::from_mins(10));
    result.expect("the wait ends within the limit")
}

pub(crate) struct Sandbox(tempfile::TempDir);

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| text.to_str_lossy().into_owned());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let child = command.spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        within_limit(|| child.wait_with_output()).unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        let said = [&*self.stdout, &self.stderr].concat();
        assert!(said.contains(text), "`{text}` is not in:\n{said}");
        self
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for folder in ["work", "tmp", "bin"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        sandbox
    }

    /// A path in the folder that commands run in.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.outside("work").join(name)
    }

    /// A path beside that folder. `bin` is first on `PATH`, and `tmp` is `TMPDIR`.
    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read(self.path(name))
            .unwrap()
            .to_str_lossy()
            .into_owned()
    }

    /// Writes a shell script, in which `$LLVM` is the folder of the real tools.
    pub(crate) fn script(&self, name: &str, body: &str) -> PathBuf {
        let source = self.write(
            "../script",
            format!("#!/bin/sh\nLLVM='{}'\n{body}\n", llvm_bin().display()),
        );
        fs::set_permissions(&source, fs::Permissions::from_mode(0o755)).unwrap();
        // A file that this process has written may still be open in another test's fork, and so be busy.
        let path = self.write(name, "");
        Ran::of(Command::new("install").args([&source, &path])).exits(0);
        path
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap();
        let path = [self.outside("bin"), llvm_bin()]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .env("PATH", std::env::join_paths(path).unwrap());
        command
            .env("RECHECK_CACHE_DIR", self.outside("cache"))
            .env("TMPDIR", self.outside("tmp"));
        for name in [
            "RECHECK_LLVM_BIN",
            "NO_COLOR",
            "CLICOLOR_FORCE",
            "GIT_DIR",
            "GIT_INDEX_FILE",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run(&self, program: impl AsRef<Path>, args: &[&str]) -> Ran {
        Ran::of(self.command(program).args(args))
    }

    pub(crate) fn recheck(&self, args: &[&str]) -> Ran {
        self.run(RECHECK, args)
    }

    /// Runs the real lit on one test. `config` is added to its configuration.
    pub(crate) fn lit(&self, config: &str, args: &[&str]) -> Ran {
        let base = format!(
            r#"import lit.formats, os, subprocess, sys
config.name = "sandbox"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mir", ".c", ".cpp", ".s", ".txt"]
config.test_exec_root = {:?}
config.available_features |= {{"x86-registered-target", "riscv-registered-target"}}
headers = subprocess.check_output(["clang", "-print-file-name=include"], text=True).strip()
config.substitutions += [("%clang_cc1", f"clang -cc1 -internal-isystem {{headers}} -nostdsysteminc")]
config.substitutions += [("%extract-encodings", "sed -n 's/.*encoding://p'")]
"#,
            self.outside("lit")
        );
        self.write("lit.cfg", base + config);
        self.run(llvm_bin().join("lit"), &[&["-v"], args].concat())
    }
}
