//! Turns an LLVM test and its tools' output into the test with new FileCheck assertions.
//!
//! The crate is pure: it starts no process, and reads no file, clock or environment.
//!
//! In the order that data meets them:
//!
//! 1. A [`Run`] describes a RUN line, and a [`Request`] what the caller asks for.
//! 2. A [`Plan`] reads the test, and picks each [`Generator`] and its [`Options`].
//! 3. The caller's [`Outputs`] supply what the tools print.
//! 4. A [`Drafter`] reads that once, and makes a [`Draft`] for any [`Strategy`].
//! 5. The drafter asks a [`Checker`] which hand-written checks must stay, and puts those back.
//! 6. The plan compares a draft with the old text, and names any [`Loss`].
//!
//! [`review`] and [`conflict`] work on texts alone.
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

// Each module uses only those above it.

mod error;

mod syntax;

mod settings;

mod generate;

mod prefixes;

mod compare;

pub mod flags;

mod plan;

pub use compare::guard::trace::{Checker, TRACE_ARGS};
pub use compare::guard::{DroppedCheck, Keep, Loss};
pub use compare::{conflict, review};
pub use error::{Cause, Error, Gap, Skip, ToolError, Unusable};
pub use generate::asm::Target;
pub use generate::clang::{AstScanner, Definition};
pub use generate::declaration::Declaration;
pub use generate::draft::Draft;
pub use generate::outputs::{Outputs, Printed, Shared, Tolerance};
pub use generate::table::Generator;
pub use plan::{Choice, Drafter, Plan, Request};
pub use prefixes::{Agreement, PrefixGoal};
pub use settings::options::Options;
pub use settings::release::Release;
pub use settings::rules::Strategy;
pub use syntax::command::{Run, ToolCall};
pub use syntax::header::is_generated;
