//! Turns an LLVM test and its tools' output into the test with new FileCheck assertions.
//!
//! The crate is pure: it starts no process, and reads no file, clock or environment.
//!
//! ```
//! use recheck_checks::{Plan, Request, Run, Strategy};
//!
//! let test = b"; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n\
//!              define void @f() {\n  ret void\n}\n";
//! let runs = [Run::new(1, &["llc", "-mtriple=riscv64"], &["%s"])];
//! let outputs = vec!["f: # @f\n# %bb.0:\n\tret\n.Lfunc_end0:\n"];
//!
//! let request = Request::default();
//! let plan = Plan::new("ll", test, &runs, &request)?;
//! let draft = plan.draft(&outputs, Strategy::Extended)?;
//! plan.check_for_loss(&draft)?;
//! assert!(String::from_utf8_lossy(draft.text()).contains("; CHECK-NEXT:    ret\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyze;
mod asm;
mod check_line;
mod clang;
mod draft;
mod error;
mod filter;
mod frame;
mod function;
mod generator;
mod guard;
mod header;
mod ir;
mod job;
mod mc;
mod mca;
mod merge;
mod mir;
mod numbering;
mod options;
mod outline;
mod outputs;
mod place;
mod plan;
mod prefixes;
mod roles;
mod run;
mod scan;
mod source;
mod stat;
mod text;

pub use asm::Target;
pub use clang::{AstScanner, Definition};
pub use draft::{Draft, Strategy};
pub use error::{Error, Skip};
pub use generator::Generator;
pub use guard::{DroppedCheck, Gap, Loss};
pub use header::is_generated;
pub use options::Options;
pub use outputs::{Outputs, Printed, Shared, Tolerance, ToolError};
pub use plan::{Choice, Plan, Request};
pub use prefixes::{Agreement, PrefixGoal};
pub use run::{Run, Stage};
pub use stat::{Change, changes};
