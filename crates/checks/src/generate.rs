//! Makes drafts from the tools' output.
//!
//! A generator is a row of [`table`] and a module. It reads each output into [`unit::Unit`]s through a
//! [`reader::Reader`], and writes the test from a [`job::Job`], with [`merge`] and [`place`].

pub(crate) mod author;
pub(crate) mod declaration;
pub(crate) mod draft;
pub(crate) mod job;
pub(crate) mod merge;
pub(crate) mod outputs;
pub(crate) mod roles;
pub(crate) mod table;
pub(crate) mod task;
pub(crate) mod unit;

mod frame;
mod inst_variables;
mod limit;
mod numbering;
mod place;
mod reader;
mod transcript;

mod analyze;
pub(crate) mod asm;
pub(crate) mod clang;
mod declared;
mod ir;
mod llubi;
pub(crate) mod mc;
mod mca;
mod mir;
