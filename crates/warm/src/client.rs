//! The caller's side: starts a server, and asks it for forks.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::io::retry_on_intr;
use rustix::net::{
    self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags,
    SocketType,
};

use crate::Preparation;

#[path = "preload/protocol.rs"]
mod protocol;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// Huge pages save faults. Other tunables would change the order of allocations, which a tool can show.
const MALLOC_TUNING: &str = "glibc.malloc.hugetlb=1";

/// How long a server may take over a step that does not run the program's `main`.
const PATIENCE: Duration = Duration::from_secs(10);

/// A program that waits before `main`, ready to be forked. Dropping it ends the program and its forks.
pub struct Server {
    program: PathBuf,
    process: Child,
    control: OwnedFd,
    idle_workers: Mutex<Vec<OwnedFd>>,
    buffers_stderr: bool,
}

/// A running command, which leads a process group of its own.
pub struct Fork<'s> {
    server: &'s Server,
    worker: Option<OwnedFd>,
    id: u32,
}

impl Server {
    /// Starts `program` with exactly these `variables`.
    ///
    /// # Errors
    ///
    /// Fails where a fork might not behave as a new process does: if the program does not load the
    /// library, if it starts threads before `main`, or if the environment already steers the loader.
    pub fn start<'v>(
        program: &Path,
        variables: impl IntoIterator<Item = (&'v OsStr, &'v OsStr)>,
        preparation: Preparation,
    ) -> io::Result<Self> {
        let [preload, tunables] = protocol::VARIABLES.map(|name| name.to_str().unwrap_or_default());
        let variables: Vec<_> = variables.into_iter().collect();
        if variables
            .iter()
            .any(|&(name, _)| name == preload || name == tunables)
        {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let (control, theirs) = socket_pair()?;
        // The library and the socket travel as standard descriptors, which every fork replaces.
        let process = Command::new(program)
            .arg("--version") // Harmless, should the library not load.
            .env_clear()
            .envs(variables)
            .env(preload, "/proc/self/fd/1")
            .env(tunables, MALLOC_TUNING)
            .stdin(theirs)
            .stdout(sealed_library()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let server = Self {
            program: program.into(),
            process,
            control,
            idle_workers: Mutex::default(),
            buffers_stderr: false,
        };

        send(
            &server.control,
            &[u8::from(preparation == Preparation::Thorough)],
            &[],
        )?;
        receive(&server.control, PATIENCE)?.ok_or(io::ErrorKind::TimedOut)?;

        Ok(server)
    }

    /// Gathers the small writes of each fork to its stderr. The program must never start a thread or a process. What it
    /// prints with C's `stderr` is not gathered, and so may come too early.
    pub fn buffer_stderr(&mut self) {
        self.buffers_stderr = true;
    }

    /// Runs the program with `args`, in `dir`, on the given stdin, stdout and stderr.
    ///
    /// # Errors
    ///
    /// Fails if the server is gone, or the command is too long for one message.
    pub fn fork(
        &self,
        args: &[OsString],
        dir: &Path,
        stdio: [BorrowedFd<'_>; 3],
    ) -> io::Result<Fork<'_>> {
        let words = [dir.as_os_str(), self.program.as_os_str()]
            .into_iter()
            .chain(args.iter().map(|arg| &**arg));
        let request: Vec<u8> = words
            .flat_map(|word| word.as_bytes().iter().copied().chain([0]))
            .collect();
        let word_count = request.iter().filter(|&&byte| byte == 0).count();
        if request.len() > protocol::MAX_BYTES
            || word_count >= protocol::MAX_WORDS
            || word_count != args.len() + 2
        {
            return Err(io::ErrorKind::InvalidInput.into());
        }

        let idle = self.idle_workers().pop();
        let worker = idle.map_or_else(|| self.new_worker(), Ok)?;
        send(&worker, &request, &stdio)?;
        let id = receive(&worker, PATIENCE)?.ok_or(io::ErrorKind::TimedOut)?;
        Ok(Fork {
            server: self,
            worker: Some(worker),
            id: id.try_into().map_err(io::Error::other)?,
        })
    }

    fn new_worker(&self) -> io::Result<OwnedFd> {
        let (ours, theirs) = socket_pair()?;
        send(
            &self.control,
            &[self.buffers_stderr.into()],
            &[theirs.as_fd()],
        )?;
        Ok(ours)
    }

    fn idle_workers(&self) -> MutexGuard<'_, Vec<OwnedFd>> {
        self.idle_workers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Given the chance, the server reaps its workers before it exits.
        let _ = net::shutdown(&self.control, net::Shutdown::Write);
        let _ = receive(&self.control, Duration::from_secs(1));
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Fork<'_> {
    /// The ID of the process, and of its group.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits at most `timeout` for the command to end.
    ///
    /// # Errors
    ///
    /// Fails if the server is gone, or the status was already returned.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let status = receive(
            self.worker.as_ref().ok_or(io::ErrorKind::NotFound)?,
            timeout,
        )?;
        if status.is_some() {
            self.server.idle_workers().extend(self.worker.take());
        }
        Ok(status.map(ExitStatus::from_raw))
    }
}

/// The library as a file that has no name, and that nobody can change.
fn sealed_library() -> io::Result<File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut file = File::from(rustix::fs::memfd_create("recheck-warm", flags)?);
    file.write_all(LIBRARY)?;
    rustix::fs::fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL,
    )?;
    Ok(file)
}

fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(net::socketpair(
        AddressFamily::UNIX,
        SocketType::SEQPACKET,
        SocketFlags::CLOEXEC,
        None,
    )?)
}

fn send(socket: &OwnedFd, message: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(descriptors));
    retry_on_intr(|| {
        net::sendmsg(
            socket,
            &[IoSlice::new(message)],
            &mut ancillary,
            SendFlags::NOSIGNAL,
        )
    })?;
    Ok(())
}

fn receive(socket: &OwnedFd, timeout: Duration) -> io::Result<Option<i32>> {
    let timeout = timeout.try_into().map_err(io::Error::other)?;
    if retry_on_intr(|| poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&timeout)))? == 0 {
        return Ok(None);
    }
    let mut reply = [0; 4];
    match retry_on_intr(|| rustix::io::read(socket, &mut reply))? {
        4 => Ok(Some(i32::from_ne_bytes(reply))),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
