//! The Python process that holds one loaded configuration. Requests and replies are lines of JSON.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::answer::Reply;
use super::{ConfigError, Lit, Root};
use crate::runner::{Cancel, PER_TERMINAL, TICK};
use crate::system;

const PROGRAM: &str = include_str!("ask.py");

/// The file in the server's folder that takes whatever else it prints.
const LOG: &str = "log";

pub(super) struct Server {
    process: Child,
    requests: Option<ChildStdin>,
    replies: Receiver<io::Result<String>>,
    /// Its working directory, as a configuration may write there.
    folder: TempDir,
}

impl Server {
    pub(super) fn start(lit: &Lit, root: &Root) -> Result<Self, ConfigError> {
        Self::spawn(lit, root).map_err(|error| ConfigError::Python(Arc::new(error)))
    }

    fn spawn(lit: &Lit, root: &Root) -> io::Result<Self> {
        let folder = system::temporary_folder()?;
        let script = lit
            .launcher
            .as_deref()
            .and_then(|launcher| Some((launcher, interpreter_of(launcher)?)));
        let launcher = script.as_ref().map(|(path, _)| path.into());
        let setup = serde_json::to_string(&(
            Lit {
                launcher,
                ..lit.clone()
            },
            root,
        ))?;
        let interpreter = script.and_then(|(_, program)| which::which(program).ok());

        let mut command = Command::new(interpreter.unwrap_or_else(|| "python3".into()));
        command
            .args(["-B", "-c", PROGRAM, &setup])
            .current_dir(&folder)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path().join(LOG))?);
        for name in PER_TERMINAL {
            command.env_remove(name);
        }
        let mut process = {
            let _spawning = system::exclusive_spawning();
            command.spawn()?
        };
        let (sender, replies) = mpsc::channel();
        let stdout = process.stdout.take();
        let server = Self {
            requests: process.stdin.take(),
            process,
            replies,
            folder,
        };
        let mut lines = stdout
            .into_iter()
            .flat_map(|pipe| BufReader::new(pipe).lines());
        std::thread::Builder::new().spawn(move || lines.try_for_each(|line| sender.send(line)))?;
        Ok(server)
    }

    /// After an error the server is of no more use.
    pub(super) fn ask(
        &mut self,
        locals: &[PathBuf],
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<Reply, ConfigError> {
        let failed = |error: io::Error| ConfigError::Python(Arc::new(error));
        let request = serde_json::to_string(locals).map_err(|error| failed(error.into()))?;
        if let Some(requests) = &mut self.requests {
            // If it has died, its log says why.
            let _ = writeln!(requests, "{request}");
        }
        let asked = Instant::now();
        loop {
            return match self.replies.recv_timeout(TICK) {
                Ok(line) => {
                    let reply = line.and_then(|line| Ok(serde_json::from_str(&line)?));
                    reply.map_err(failed)
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let log = fs::read(self.folder.path().join(LOG)).unwrap_or_default();
                    Err(ConfigError::Failed(format!(
                        "Python ended early. {}",
                        String::from_utf8_lossy(&log).trim()
                    )))
                }
                Err(_) if cancel.is_cancelled() => Err(ConfigError::Cancelled),
                Err(_) if asked.elapsed() > limit => Err(ConfigError::Failed(format!(
                    "it was stopped at the time limit of {limit:?}"
                ))),
                Err(_) => continue,
            };
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        system::kill_group(self.process.id());
        let _ = self.process.wait();
    }
}

/// The Python that a script's first line names. `None` if it is no Python script.
fn interpreter_of(script: &Path) -> Option<OsString> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(1024))
        .read_line(&mut line)
        .ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    words
        .find(|word| {
            word.rsplit('/')
                .next()
                .is_some_and(|name| name.starts_with("python"))
        })
        .map(OsString::from)
}
