//! Runs a command as a process, and watches over any process while it runs.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::{Command, Exit, Runner, Stderr};
use crate::error::Error;
use crate::lit::Restriction;
use crate::system;

/// How often a silent process is checked against its deadline and for cancellation.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// Starts the program at an absolute path anew for each command.
pub(crate) struct Process(pub(crate) PathBuf);

impl Process {
    /// The program and its arguments, behind a shell if only that can set them up.
    fn invocation(&self, command: &Command<'_>) -> duct::Expression {
        if command.restrictions.is_empty() {
            return duct::cmd(&self.0, command.args);
        }
        let setting = |restriction: &Restriction| match *restriction {
            Restriction::Umask(mask) => format!("umask {mask:o} && "),
            Restriction::Ulimit(letter, Some(limit)) => format!("ulimit -S -{letter} {limit} && "),
            Restriction::Ulimit(letter, None) => format!("ulimit -S -{letter} unlimited && "),
        };
        let script =
            command.restrictions.iter().map(setting).collect::<String>() + r#"exec "$0" "$@""#;
        let start: [OsString; 3] = ["-c".into(), script.into(), self.0.clone().into()];
        duct::cmd("/bin/sh", start.iter().chain(command.args))
    }

    fn start(&self, command: &Command<'_>) -> io::Result<(Pipes, duct::Handle)> {
        let mut variables: HashMap<_, _> = command.base_env.iter().collect();
        for (name, value) in command.env {
            match value {
                Some(value) => variables.insert(name.as_ref(), value),
                None => variables.remove(OsStr::new(name)),
            };
        }
        let _spawning = system::exclusive_spawning();
        let (pipes, [stdin, stdout, stderr]) = Pipes::new(command.stderr)?;
        let process = self
            .invocation(command)
            .dir(command.dir)
            .full_env(variables)
            .unchecked()
            .stdin_file(stdin)
            .stdout_file(stdout)
            .stderr_file(stderr)
            .before_spawn(|process| {
                process.process_group(0);
                Ok(())
            });
        Ok((pipes, process.start()?))
    }
}

impl Runner for Process {
    fn run(&self, command: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        let started = self.start(command);
        let (pipes, child) =
            started.map_err(Error::io(format_args!("start {}", self.0.display())))?;
        supervise(child, pipes, command, stdout)
    }
}

/// A running process that leads a process group.
pub(crate) trait Child {
    fn id(&self) -> u32;

    /// Waits for about `timeout` at most.
    fn wait(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>>;
}

impl Child for duct::Handle {
    fn id(&self) -> u32 {
        self.pids()[0]
    }

    // duct's own timed wait would install a signal handler in the host program.
    fn wait(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let mut pause = Duration::from_micros(10);
        while self.try_wait()?.is_none() && pause < timeout {
            std::thread::sleep(pause);
            pause *= 2;
        }
        Ok(self.try_wait()?.map(|output| output.status))
    }
}

/// Our ends of a process's standard streams. Each is dropped when it is done.
pub(crate) struct Pipes {
    stdin: Option<PipeWriter>,
    outputs: [Option<PipeReader>; 2],
}

impl Pipes {
    /// Opens the pipes, and returns our ends and those for the process.
    pub(crate) fn new(stderr: Stderr) -> io::Result<(Self, [OwnedFd; 3])> {
        let ((their_stdin, stdin), (stdout, their_stdout)) = (io::pipe()?, io::pipe()?);
        let (stderr, their_stderr) = match stderr {
            Stderr::Separate => io::pipe().map(|(ours, theirs)| (Some(ours), theirs))?,
            Stderr::Merged => (None, their_stdout.try_clone()?),
        };
        rustix::io::ioctl_fionbio(&stdin, true)?;
        let theirs = [their_stdin.into(), their_stdout.into(), their_stderr.into()];
        Ok((
            Self {
                stdin: Some(stdin),
                outputs: [Some(stdout), stderr],
            },
            theirs,
        ))
    }

    fn is_open(&self) -> bool {
        self.stdin.is_some() || self.outputs.iter().any(Option::is_some)
    }

    /// Moves the bytes that can move within one tick, and returns how many the process printed.
    fn pump(
        &mut self,
        input: &mut &[u8],
        sinks: [&mut dyn Write; 2],
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(input) {
                Ok(len) => *input = &input[len..],
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => *input = &[],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            self.stdin.take_if(|_| input.is_empty());
        }

        let readers = self
            .outputs
            .iter()
            .flatten()
            .map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let watched = readers.chain(self.stdin.iter().map(|pipe| (pipe.as_fd(), PollFlags::OUT)));
        let mut watched: Vec<_> = watched
            .map(|(pipe, event)| PollFd::from_borrowed_fd(pipe, event))
            .collect();
        let tick = Timespec::try_from(TICK).ok();
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, tick.as_ref()))?;
        let ready: Vec<bool> = watched
            .iter()
            .map(|pipe| !pipe.revents().is_empty())
            .collect();

        let mut printed = 0;
        let open = self
            .outputs
            .iter_mut()
            .zip(sinks)
            .filter(|(pipe, _)| pipe.is_some());
        for ((pipe, sink), _) in open.zip(ready).filter(|(_, is_ready)| *is_ready) {
            let len = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))?;
            sink.write_all(&buffer[..len])?;
            pipe.take_if(|_| len == 0);
            printed += len;
        }
        Ok(printed)
    }
}

/// LLVM's error output is unbuffered, and FileCheck writes its dump there a byte at a time. Waking up for each
/// byte takes far longer than the work, so after this many small reads in a row the pipe is left to fill between them.
const MAX_SMALL_READS: usize = 100;
const SMALL_READ: usize = 4 << 10;

/// Feeds and drains a process until it ends. On any error its whole group is killed.
pub(crate) fn supervise(
    mut child: impl Child,
    mut pipes: Pipes,
    command: &Command<'_>,
    stdout: &mut dyn Write,
) -> Result<Exit, Error> {
    let (started, limits) = (Instant::now(), command.limits);
    let (mut input, mut stderr, mut buffer) = (command.stdin, Vec::new(), [0; 64 << 10]);
    let (mut printed, mut small_reads) = (0, 0);
    let error = loop {
        let status = if pipes.is_open() {
            pipes
                .pump(&mut input, [stdout, &mut stderr], &mut buffer)
                .map(|len| {
                    printed += len;
                    small_reads = if (1..SMALL_READ).contains(&len) {
                        small_reads + 1
                    } else {
                        0
                    };
                    if small_reads > MAX_SMALL_READS {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                    None
                })
        } else {
            child.wait(TICK)
        };
        break match status {
            Ok(Some(status)) => return Ok(Exit { status, stderr }),
            Err(cause) => Error::io(format_args!("run {}", command.name))(cause),
            _ if command.cancel.is_cancelled() => Error::Cancelled,
            _ if printed > limits.output => Error::TooMuchOutput {
                program: command.name.into(),
                limit: limits.output,
            },
            _ if started.elapsed() > limits.time => Error::TimedOut {
                program: command.name.into(),
                limit: limits.time,
            },
            _ => continue,
        };
    };
    system::kill_group(child.id());
    let _ = child.wait(Duration::from_secs(1));
    Err(error)
}
