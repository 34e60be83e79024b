//! Runs commands as forks of a tool that has already loaded, once that will pay.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use recheck_base::lock;
use recheck_base::tool::{self, Trait};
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

/// From this many bytes of input on, a server pays for one call of FileCheck, as it buffers the dump.
const LARGE_INPUT: usize = 8 << 10;

pub(super) struct Warm {
    executable: Arc<Executable>,
    plain: Process,
    backlog: Backlog,
    /// Whether the tool [judges](Trait::Judges), and so has one thread, and says all on stderr.
    is_checker: bool,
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
    pub(super) fn new(name: &str, backlog: Backlog, executable: Arc<Executable>) -> Self {
        Self {
            plain: Process(executable.path().into()),
            executable,
            backlog,
            is_checker: tool::named(name).has(Trait::Judges),
            state: Mutex::default(),
        }
    }

    fn start(&self, preparation: Preparation) -> Option<(Arc<Server>, Key)> {
        let build = self
            .executable
            .inspect()
            .filter(|build| build.nature.is_forkable)?;
        let variables = self.executable.environment().iter();
        let mut server = Server::start(self.executable.path(), variables, preparation).ok()?;
        if self.is_checker {
            server.buffer_stderr();
        }
        Some((Arc::new(server), build.stamps))
    }

    fn server(&self, command: &Command<'_>) -> Option<Arc<Server>> {
        let mut state = lock(&self.state);
        state.commands += 1;
        let may_print_much = self.is_checker && command.stdin.len() > LARGE_INPUT;
        let worthwhile = self
            .backlog
            .preparation(state.commands)
            .or(may_print_much.then_some(Preparation::Light));
        if let Some(preparation) = worthwhile
            && worthwhile > state.preparation
        {
            state.preparation = worthwhile;
            // Other threads wait for a light server, which is as quick as a process of their own.
            let held = (preparation == Preparation::Light).then_some(state);
            let server = self.start(preparation)?;
            state = held.unwrap_or_else(|| lock(&self.state));
            state.server = Some(server);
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
            && let Some(server) = self.server(command)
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
