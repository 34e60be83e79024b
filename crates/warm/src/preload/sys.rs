//! The parts of glibc's interface that the library uses, as they are on 64-bit Linux.
//!
//! The build script runs plain `rustc`, so the `libc` crate is not at hand.

use core::ffi::{c_char, c_int, c_void};

pub(super) const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
pub(super) const PR_SET_PDEATHSIG: c_int = 1;
pub(super) const SIGKILL: c_int = 9;
pub(super) const MSG_TRUNC: c_int = 0x20;
pub(super) const MSG_CTRUNC: c_int = 0x08;
pub(super) const O_RDONLY: c_int = 0;
pub(super) const PT_LOAD: u32 = 1;
pub(super) const PT_GNU_RELRO: u32 = 0x6474_e552;
pub(super) const PF_X: u32 = 1;
pub(super) const PF_W: u32 = 2;
pub(super) const PROT_READ: c_int = 1;
pub(super) const PROT_WRITE: c_int = 2;
pub(super) const PROT_EXEC: c_int = 4;
pub(super) const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub(super) const MAP_SHARED_ANONYMOUS: c_int = 0x21;
pub(super) const MAP_FAILED: usize = usize::MAX;
pub(super) const MADV_HUGEPAGE: c_int = 14;
pub(super) const MREMAP_MAYMOVE_FIXED: c_int = 3;

#[repr(C)]
pub(super) struct IoVec {
    pub(super) base: *mut u8,
    pub(super) len: usize,
}

/// `struct msghdr`.
#[repr(C)]
pub(super) struct Message {
    pub(super) name: usize,
    pub(super) name_len: u32,
    pub(super) data: *mut IoVec,
    pub(super) data_len: usize,
    pub(super) control: *mut Rights,
    pub(super) control_len: usize,
    pub(super) flags: c_int,
}

/// `struct cmsghdr`, with room for three descriptors.
#[repr(C)]
#[derive(Default)]
pub(super) struct Rights {
    len: usize,
    level: c_int,
    kind: c_int,
    pub(super) descriptors: [c_int; 3],
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub(super) struct Object {
    pub(super) base: usize,
    pub(super) name: *const c_char,
    pub(super) segments: *const Segment,
    pub(super) segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub(super) struct Segment {
    pub(super) kind: u32,
    pub(super) flags: u32,
    offset: usize,
    pub(super) address: usize,
    physical_address: usize,
    file_size: usize,
    pub(super) size: usize,
    align: usize,
}

#[link(name = "c")]
unsafe extern "C" {
    pub(super) static mut environ: *mut *mut c_char;

    pub(super) safe fn _exit(status: c_int) -> !;
    pub(super) safe fn getpid() -> c_int;
    pub(super) safe fn getppid() -> c_int;
    pub(super) safe fn setpgid(process: c_int, group: c_int) -> c_int;
    pub(super) fn chdir(path: *const c_char) -> c_int;
    pub(super) fn close(descriptor: c_int) -> c_int;
    pub(super) fn dl_iterate_phdr(
        visit: extern "C" fn(&Object, usize, usize) -> c_int,
        data: usize,
    ) -> c_int;
    pub(super) fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub(super) fn dup2(from: c_int, to: c_int) -> c_int;
    pub(super) fn fork() -> c_int;
    pub(super) fn getenv(name: *const c_char) -> *mut c_char;
    pub(super) fn kill(process: c_int, signal: c_int) -> c_int;
    pub(super) fn madvise(start: usize, len: usize, advice: c_int) -> c_int;
    pub(super) fn mmap(
        start: usize,
        len: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> usize;
    pub(super) fn mprotect(start: usize, len: usize, protection: c_int) -> c_int;
    pub(super) fn mremap(start: usize, len: usize, new_len: usize, flags: c_int, ...) -> usize;
    pub(super) fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub(super) fn prctl(option: c_int, ...) -> c_int;
    pub(super) fn read(descriptor: c_int, bytes: *mut c_void, len: usize) -> isize;
    pub(super) fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    pub(super) fn strstr(haystack: *const c_char, needle: *const c_char) -> *const c_char;
    pub(super) fn unsetenv(name: *const c_char) -> c_int;
    pub(super) fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    /// `write`, under the name that this library does not replace.
    pub(super) fn __write(descriptor: c_int, bytes: *const c_void, len: usize) -> isize;
}
