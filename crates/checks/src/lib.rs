//! Turns an LLVM test and its tools' output into the test with new FileCheck assertions.
//!
//! The crate is pure: it starts no process, and reads no file, clock or environment.
//!
//! In the order that data meets them:
//!
//! 1. A [`Run`] describes a RUN line, and a [`Request`] what the caller asks for.
//! 2. A [`Plan`] reads the test, and picks each [`Generator`] and its [`Options`].
//! 3. The caller's [`Outputs`] supply what the tools print.
//! 4. [`Plan::regenerate`] makes a [`Draft`] for one [`Strategy`] after another. It asks the caller's
//!    [`Tools`] which hand-written checks must stay, and whether the draft passes.
//! 5. The result is the first draft that does, with any [`Warning`], or else the [`Loss`] in the way.
//!
//! [`conflict`] merges the two sides of a test, from their texts alone.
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

/// The parsed form of a test, for `recheck-review`. It changes freely.
#[doc(hidden)]
pub mod syntax;

mod loss;

mod warning;

mod error;

mod settings;

mod filecheck;

mod generate;

mod guard;

mod prefixes;

pub mod conflict;

pub mod flags;

mod plan;

pub use error::{Cause, Error, Skip, ToolError, Unusable};
pub use filecheck::{Checker, Report};
pub use generate::builtin::Generator;
pub use generate::builtin::clang::AstScanner;
pub use generate::declared::Declaration;
pub use generate::draft::Draft;
pub use generate::generator::outputs::{Definition, Outputs, Printed, Tolerance};
pub use loss::{Loss, NoBlock, Obstacle, Quote, Unchecked};
#[doc(hidden)]
pub use plan::listings;
pub use plan::{Choice, Demands, Plan, Regenerated, Request, Tools};
pub use prefixes::{Agreement, PrefixGoal};
pub use recheck_base::Bytes;
pub use settings::options::Options;
pub use settings::release::Release;
pub use settings::rules::Strategy;
pub use settings::targets::Target;
#[doc(hidden)]
pub use settings::targets::{idiom::Idiom, operands};
pub use syntax::command::{Run, ToolCall};
pub use syntax::header::is_generated;
pub use warning::Warning;
