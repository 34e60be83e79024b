//! Moves LLVM's read-only segments to huge pages.
//!
//! A fork does not inherit the page tables of mapped files, so it would fault in all the code that it
//! runs. It does inherit anonymous huge pages, at the price of one table entry each.

use core::ffi::c_int;
use core::{ptr, slice};

use super::sys::*;

const HUGE_PAGE_SIZE: usize = 2 << 20;

pub(super) fn remap_llvm() {
    // SAFETY: the loader passes `visit` a valid description of each object.
    unsafe { dl_iterate_phdr(visit, 0) };
}

extern "C" fn visit(object: &Object, _: usize, _: usize) -> c_int {
    // SAFETY: the name is a C string, which is empty for the executable. The segments are an array.
    let (is_llvm, segments) = unsafe {
        let is_named = |part: &core::ffi::CStr| !strstr(object.name, part.as_ptr()).is_null();
        let is_llvm = *object.name == 0 || is_named(c"libLLVM") || is_named(c"libclang");
        (
            is_llvm,
            slice::from_raw_parts(object.segments, object.segment_count.into()),
        )
    };
    let is_constant =
        |s: &&Segment| s.kind == PT_GNU_RELRO || s.kind == PT_LOAD && s.flags & PF_W == 0;
    for segment in segments.iter().filter(is_constant).filter(|_| is_llvm) {
        let start = object.base + segment.address;
        let (start, end) = (
            start.next_multiple_of(HUGE_PAGE_SIZE),
            (start + segment.size) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
        );
        if start < end {
            remap(
                start,
                end - start,
                if segment.flags & PF_X == 0 {
                    PROT_READ
                } else {
                    PROT_READ | PROT_EXEC
                },
            );
        }
    }
    0
}

/// Replaces a read-only range by a copy. If any step fails, the range stays as it is.
fn remap(start: usize, len: usize, protection: c_int) {
    // SAFETY: the process has one thread, and the range is never written to, so it can be swapped for
    // equal bytes. The copy lies within the new mapping, which has a page to spare for alignment.
    unsafe {
        let space = mmap(
            0,
            len + HUGE_PAGE_SIZE,
            PROT_READ | PROT_WRITE,
            MAP_PRIVATE_ANONYMOUS,
            -1,
            0,
        );
        let Some(copy) = space.checked_next_multiple_of(HUGE_PAGE_SIZE) else {
            return;
        };
        if madvise(copy, len, MADV_HUGEPAGE) == 0 {
            ptr::copy_nonoverlapping(start as *const u8, copy as *mut u8, len);
            if mprotect(copy, len, protection) == 0 {
                mremap(copy, len, len, MREMAP_MAYMOVE_FIXED, start);
            }
        }
    }
}
