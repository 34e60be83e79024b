//! Reads the RUN lines of a lit test and runs them. It knows nothing of check lines.
//!
//! In the order that data meets them:
//!
//! 1. [`Suites`] asks the real lit for the [`FolderConfig`] of a test's folder: its features, its
//!    [`Substitutions`] and its [`Environment`].
//! 2. [`Script::parse`] reads the test as lit's internal shell would. Each [`RunLine`] becomes
//!    [`Step`]s, which are pipelines of [`Stage`]s, which are made of [`Word`]s.
//! 3. A [`Session`] runs steps for a [`TestFile`], whose text need not be on disk. It runs one process
//!    at a time, and none whose [`Output`] it already has, in memory or in the [`Cache`].
//! 4. The [`Toolbox`] finds the [`Tool`] of each stage, whose [`Runner`] runs the [`Command`].
//!
//! Each module uses only those before it in this list: `system`, `cache`, `lit` (the syntax), `error`,
//! `runner`, `tools`, `suite`, `session`.

mod cache;
mod error;
mod lit;
mod runner;
mod session;
mod suite;
mod system;
mod tools;

pub use cache::{Cache, Key};
pub use error::{Error, Failure};
pub use lit::{
    Expect, Feature, PathForm, Restriction, RunLine, Script, Segment, Sink, Stage, Step, Streams,
    Substitutions, SyntaxError, Word,
};
pub use runner::{Cancel, Command, Environment, Exit, Limits, Runner, Stderr};
pub use session::{BuildFacts, Context, Effort, Features, Output, Session, TestFile};
pub use suite::{ConfigError, FolderConfig, Lit, Root, Suite, Suites};
pub use system::Stamp;
pub use tools::{Backlog, Search, Starts, Tool, ToolOverride, Toolbox};
