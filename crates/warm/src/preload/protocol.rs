//! What both sides agree on. Every reply is one `i32`.
//!
//! | To | Message | Replies |
//! |---|---|---|
//! | server, once | one byte: 1 to prepare thoroughly | 0 |
//! | server | one byte: 1 to buffer error output; and the socket of a new worker | |
//! | worker | the folder and the arguments, each ended by NUL, and three descriptors | process ID, then wait status |

use core::ffi::CStr;

pub(crate) const MAX_BYTES: usize = 64 * 1024;
pub(crate) const MAX_WORDS: usize = 1024;

/// What the caller adds to the server's environment, and the server takes out again.
pub(crate) const VARIABLES: [&CStr; 2] = [c"LD_PRELOAD", c"GLIBC_TUNABLES"];
