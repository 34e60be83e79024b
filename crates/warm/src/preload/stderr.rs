//! Buffers the error output of a fork, for a program with one thread.
//!
//! LLVM's error stream is unbuffered, and FileCheck writes its dump to it a byte at a time. That takes
//! twenty times as long as the rest of its work. The buffer is shared with the worker, which writes what
//! is left once the fork has ended, so that not even a crash loses anything.

use core::ffi::{c_int, c_void};
use core::ptr;

use super::sys::*;

const STDERR: c_int = 2;
const CAPACITY: usize = 32 << 10;

#[repr(C)]
pub(super) struct Buffer {
    len: usize,
    bytes: [u8; CAPACITY],
}

/// Null, except in a fork whose error output is buffered.
static mut IN_USE: *mut Buffer = ptr::null_mut();

impl Buffer {
    /// An empty buffer that later forks share.
    pub(super) fn shared() -> Option<&'static mut Self> {
        let protection = PROT_READ | PROT_WRITE;
        // SAFETY: a new mapping is aligned, is never unmapped, and holds zeros, which are an empty buffer.
        unsafe {
            let start = mmap(
                0,
                size_of::<Self>(),
                protection,
                MAP_SHARED_ANONYMOUS,
                -1,
                0,
            );
            (start != MAP_FAILED).then(|| &mut *(start as *mut Self))
        }
    }

    /// Takes this process's error output from now on.
    pub(super) fn install(&'static mut self) {
        // SAFETY: there is one thread.
        unsafe { IN_USE = self };
    }

    pub(super) fn flush(&mut self, descriptor: c_int) {
        let mut rest = self.bytes.get(..self.len).unwrap_or(&[]);
        self.len = 0;
        while !rest.is_empty() {
            // SAFETY: the pointer is to a live slice of the stated length.
            let written = unsafe { __write(descriptor, rest.as_ptr().cast(), rest.len()) };
            let Ok(written) = usize::try_from(written) else {
                return;
            };
            rest = rest.get(written..).unwrap_or(&[]);
        }
    }
}

/// Takes the place of glibc's `write`. Any other output flushes the buffer, as both may go to one pipe.
#[cfg_attr(preload, unsafe(no_mangle))]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, len: usize) -> isize {
    // SAFETY: only a program with one thread has a buffer. The caller vouches for the bytes, and they fit.
    unsafe {
        if let Some(buffer) = IN_USE.as_mut() {
            if descriptor != STDERR || len > CAPACITY - buffer.len {
                buffer.flush(STDERR);
            }
            if descriptor == STDERR && len <= CAPACITY {
                let end = buffer.bytes.as_mut_ptr().add(buffer.len);
                ptr::copy_nonoverlapping(bytes.cast(), end, len);
                buffer.len += len;
                return len.cast_signed();
            }
        }
        __write(descriptor, bytes, len)
    }
}
