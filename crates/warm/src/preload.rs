//! The preloaded library, which runs inside the tool. It takes the place of `main`, and serves forks.
//!
//! It never allocates, so each fork finds the heap as the tool's constructors left it.

#![cfg_attr(preload, no_std)]
#![allow(unsafe_code)]

#[path = "preload/huge_pages.rs"]
mod huge_pages;
#[path = "preload/protocol.rs"]
#[allow(clippy::duplicate_mod)]
mod protocol;
#[path = "preload/stderr.rs"]
mod stderr;
#[path = "preload/sys.rs"]
mod sys;

use core::ffi::{CStr, c_char, c_int, c_void};
use core::{mem, ptr};

use protocol::{MAX_BYTES, MAX_WORDS, VARIABLES};
use stderr::Buffer;
use sys::*;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, usize, usize, usize, usize, usize) -> c_int;

/// The server's and each worker's socket is its stdin.
const SOCKET: c_int = 0;

static mut MAIN: Option<Main> = None;

// A fork's arguments point into these, and must outlive `main` for the sake of exit handlers.
static mut REQUEST: [u8; MAX_BYTES] = [0; MAX_BYTES];
static mut WORDS: [*mut c_char; MAX_WORDS] = [ptr::null_mut(); MAX_WORDS];

#[cfg(preload)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    _exit(127)
}

/// Lets glibc start the program as usual, constructors included, but with [`serve`] as its `main`.
#[cfg_attr(preload, unsafe(no_mangle))]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: usize,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: no other thread knows `MAIN`, and the next definition is glibc's, which has this signature.
    unsafe {
        MAIN = Some(main);
        let start =
            mem::transmute::<*mut c_void, Start>(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        start(serve, argc, argv, init, fini, loader_fini, stack_end)
    }
}

/// Returns only in a fork, with the status of the real `main`.
unsafe extern "C" fn serve(_: c_int, _: *mut *mut c_char, _: *mut *mut c_char) -> c_int {
    // Everything from here on counts on it, and a constructor may have started another.
    if !is_only_thread() {
        _exit(127);
    }
    // SAFETY: there is one thread, and these are the only references ever made to the two statics.
    let (request, words) = unsafe {
        (
            &mut *ptr::addr_of_mut!(REQUEST),
            &mut *ptr::addr_of_mut!(WORDS),
        )
    };
    VARIABLES.into_iter().for_each(erase_variable);
    if receive(request).is_some_and(|(message, _)| message == [1]) {
        huge_pages::remap_llvm();
    }
    reply(0);

    let buffers_stderr = become_worker(request);
    let len = become_command(request, buffers_stderr.then(Buffer::shared).flatten());

    let mut count = 0;
    for (slot, word) in words
        .iter_mut()
        .zip(request[..len].split_inclusive_mut(|&byte| byte == 0))
    {
        *slot = word.as_mut_ptr().cast();
        count += 1;
    }
    // SAFETY: the client sends a folder, a program name, and fewer words than `WORDS` holds, each ended
    // by NUL. So the arguments are C strings, followed by a null pointer.
    unsafe {
        match MAIN {
            Some(main) if chdir(words[0]) == 0 => main(count - 1, words[1..].as_mut_ptr(), environ),
            _ => _exit(127),
        }
    }
}

fn is_only_thread() -> bool {
    const ONE_THREAD: &[u8] = b"\nThreads:\t1\n";
    let mut status = [0_u8; 8192];
    // SAFETY: the path is a C string, the buffer has the stated length, and the descriptor is ours.
    let len = unsafe {
        let file = open(c"/proc/self/status".as_ptr(), O_RDONLY);
        let len = read(file, status.as_mut_ptr().cast(), status.len());
        close(file);
        len
    };
    let status = status
        .get(..usize::try_from(len).unwrap_or(0))
        .unwrap_or(&[]);
    status
        .windows(ONE_THREAD.len())
        .any(|line| line == ONE_THREAD)
}

/// The server's loop. Returns in each new worker, with whether it is to buffer error output.
fn become_worker(buffer: &mut [u8]) -> bool {
    // The workers to reap on the way out. Any beyond these are left to init.
    let mut workers = [0; 1024];
    let mut slots = workers.iter_mut();
    while let Some((message, [socket, ..])) = receive(buffer) {
        let worker = fork_mortal();
        if worker == 0 {
            install(socket, SOCKET);
            return message == [1];
        }
        slots.next().into_iter().for_each(|slot| *slot = worker);
        // SAFETY: the descriptor is ours, and was only needed by the worker.
        unsafe { close(socket) };
    }
    for worker in workers.into_iter().filter(|&worker| worker > 0) {
        // SAFETY: the worker has not been reaped, so its ID is still its own.
        unsafe {
            kill(worker, SIGKILL);
            waitpid(worker, ptr::null_mut(), 0);
        }
    }
    _exit(0)
}

/// A worker's loop. Returns in each fork, with the length of its request.
fn become_command(buffer: &mut [u8], mut errors: Option<&'static mut Buffer>) -> usize {
    while let Some((request, stdio)) = receive(buffer) {
        let child = fork_mortal();
        if child == 0 {
            setpgid(0, 0);
            stdio
                .into_iter()
                .zip(0..)
                .for_each(|(received, standard)| install(received, standard));
            if let Some(errors) = errors {
                errors.install();
            }
            return request.len();
        }
        let ([stdin, stdout, stderr], mut status) = (stdio, 0);
        // SAFETY: the descriptors are ours, and are not used once they are closed.
        unsafe {
            close(stdin);
            close(stdout);
            // The group must exist by the time that the client learns of it.
            setpgid(child, child);
            reply(child);
            if child < 0 || waitpid(child, &raw mut status, 0) != child {
                break;
            }
            if let Some(errors) = &mut errors {
                errors.flush(stderr);
            }
            close(stderr);
        }
        reply(status);
    }
    _exit(0)
}

/// Forks a child that is killed when this process dies.
fn fork_mortal() -> c_int {
    let parent = getpid();
    // SAFETY: there is one thread, so the child holds no lock of another.
    unsafe {
        let child = fork();
        if child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL as usize) != 0 || getppid() != parent) {
            _exit(127);
        }
        child
    }
}

fn install(received: c_int, standard: c_int) {
    // SAFETY: nothing else uses either descriptor before `main`.
    unsafe {
        dup2(received, standard);
        close(received);
    }
}

/// Removes a variable, also from the bytes that `/proc` shows.
fn erase_variable(name: &CStr) {
    // SAFETY: a variable's value follows its name and `=` in writable memory, which is unused once the
    // variable is unset.
    unsafe {
        let value = getenv(name.as_ptr());
        if !value.is_null() {
            let (before, len) = (name.count_bytes() + 1, CStr::from_ptr(value).count_bytes());
            unsetenv(name.as_ptr());
            value.sub(before).write_bytes(0, before + len);
        }
    }
}

/// The next message and its descriptors, or `None` if the client is gone or a part was cut off.
fn receive(buffer: &mut [u8]) -> Option<(&[u8], [c_int; 3])> {
    let mut data = IoVec {
        base: buffer.as_mut_ptr(),
        len: buffer.len(),
    };
    let mut rights = Rights::default();
    let mut message = Message {
        name: 0,
        name_len: 0,
        data: &raw mut data,
        data_len: 1,
        control: &raw mut rights,
        control_len: size_of::<Rights>(),
        flags: 0,
    };
    // SAFETY: each pointer is to a live buffer of the stated length.
    let len = usize::try_from(unsafe { recvmsg(SOCKET, &raw mut message, 0) })
        .ok()
        .filter(|&len| len > 0)?;
    if message.flags & (MSG_TRUNC | MSG_CTRUNC) != 0 {
        return None;
    }
    Some((buffer.get(..len)?, rights.descriptors))
}

fn reply(value: c_int) {
    // SAFETY: the pointer is to a live value of the stated length.
    unsafe { __write(SOCKET, (&raw const value).cast(), size_of::<c_int>()) };
}
