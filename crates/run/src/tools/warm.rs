//! Runs commands as forks of a tool that has already loaded, once that will pay.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use recheck_base::lock;
use recheck_warm::{Fork, Preparation, Server};

use super::executable::Executable;
use crate::cache::Key;
use crate::error::Error;
use crate::runner::{Child, Command, Exit, Pipes, Process, Runner, supervise};

/// How many tests are yet to start, which tells whether a thorough preparation will pay. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Backlog(Arc<AtomicUsize>);

impl Backlog {
    /// Sets the number.
    pub fn set(&self, tests: usize) {
        self.0.store(tests, Ordering::Relaxed);
    }

    /// The server that is worth having after this many commands. A light one costs about as much as
    /// three commands lose without it, and a thorough one as much as a hundred.
    fn preparation(&self, commands: usize) -> Option<Preparation> {
        match (commands, self.0.load(Ordering::Relaxed)) {
            (..3, _) => None,
            (12.., 60..) | (150.., _) => Some(Preparation::Thorough),
            _ => Some(Preparation::Light),
        }
    }
}

pub(super) struct Warm {
    executable: Arc<Executable>,
    plain: Process,
    backlog: Backlog,
    state: Mutex<WarmState>,
}

#[derive(Default)]
struct WarmState {
    commands: usize,
    /// That of the last server that was tried.
    preparation: Option<Preparation>,
    /// The server, and the build of the tool that it loaded.
    server: Option<(Arc<Server>, Key)>,
}

impl Warm {
    pub(super) fn new(backlog: Backlog, executable: Arc<Executable>) -> Self {
        Self {
            plain: Process(executable.path().into()),
            executable,
            backlog,
            state: Mutex::default(),
        }
    }

    fn server(&self) -> Option<Arc<Server>> {
        let mut state = lock(&self.state);
        state.commands += 1;
        if let Some(preparation) = self.backlog.preparation(state.commands)
            && Some(preparation) > state.preparation
        {
            state.preparation = Some(preparation);
            // Other threads carry on as they were while this one starts the server.
            drop(state);
            let build = self
                .executable
                .inspect()
                .filter(|build| build.nature.is_forkable)?;
            let server = Arc::new(
                Server::start(
                    self.executable.path(),
                    self.executable.environment().iter(),
                    preparation,
                )
                .ok()?,
            );
            state = lock(&self.state);
            state.server = Some((server, build.stamps));
        }
        let (server, key) = state.server.clone()?;
        if self
            .executable
            .inspect()
            .is_none_or(|build| build.stamps != key)
        {
            *state = WarmState::default();
            return None;
        }
        Some(server)
    }
}

impl Runner for Warm {
    fn run(&self, command: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        // Constructors read the environment, so a command that changes it needs a new process.
        // Asking for the version is no sign of more work to come.
        if command.env.is_empty()
            && command.args != ["--version"]
            && command.restrictions.is_empty()
            && command.base_env == self.executable.environment()
            && let Some(server) = self.server()
            && let Ok((pipes, theirs)) = Pipes::new(command.stderr)
            && let Ok(fork) = server.fork(
                command.args,
                command.dir,
                theirs.each_ref().map(AsFd::as_fd),
            )
        {
            drop(theirs);
            return supervise(fork, pipes, command, stdout);
        }
        self.plain.run(command, stdout)
    }
}

impl Child for Fork<'_> {
    fn id(&self) -> u32 {
        Fork::id(self)
    }

    fn wait(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        Fork::wait(self, timeout)
    }
}
