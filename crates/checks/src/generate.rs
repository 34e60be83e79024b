//! Makes drafts from the tools' output. Each module uses only those before it in this list.
//!
//! - [`generator`] says what a generator is, and what it is given.
//! - [`shared`] merges the runs' output under prefixes, and places blocks in the test.
//! - [`builtin`] has one generator for each of LLVM's scripts, and [`declared`] those made from patterns.
//! - [`draft`] runs the generators of a test.
//!
//! To add a generator, read `generator.rs` and `builtin/llubi.rs`, and add a line to `builtin.rs`.

pub(crate) mod builtin;
pub(crate) mod declared;
pub(crate) mod draft;
pub(crate) mod generator;
pub(crate) mod shared;
