//! Starts a dynamically linked program once, and forks it for each command.
//!
//! Most of a short run of an LLVM tool goes to relocation and static constructors. A [`Server`] is the
//! tool itself, stopped by a preloaded library just before `main`. Each [`Fork`] of it enters `main` with
//! its own arguments, descriptors and folder.
//!
//! ```text
//! caller ── server ─┬─ worker ── main(argv)     A worker serves one command at a time. Each process is
//!                   └─ worker ── main(argv)     killed when its parent dies; the server exits when the
//!                                               caller's end of its socket closes.
//! ```
//!
//! This needs Linux with glibc, on x86-64 or AArch64. Elsewhere [`Server::start`] fails.

#[cfg_attr(not(supported), path = "unsupported.rs")]
mod client;

// The build script compiles this module on its own. It is declared here so that the linters see it.
#[cfg(all(supported, clippy))]
#[allow(dead_code)]
mod preload;

pub use client::{Fork, Server};

/// How much a server prepares before its first fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preparation {
    /// Nothing beyond what the program does before `main`.
    Light,
    /// Moves LLVM's code to huge pages, which forks inherit without faulting. This costs up to
    /// a few tenths of a second, and as much memory as the code takes.
    Thorough,
}
