//! End-to-end tests of the command, with the real llc and FileCheck.

mod builds;
mod checkout;
mod compare;
mod conflicts;
mod faults;
mod flags;
mod forks;
mod hooks;
mod integrations;
mod parity;
mod prefixes;
mod projects;
mod promises;
mod property;
mod review;
#[path = "../sandbox.rs"]
mod sandbox;
mod selection;
mod tools;

use sandbox::Sandbox;

const STALE: &str = include_str!("../../../../testdata/demo/scale.ll");
/// A check that only the regenerated sample has.
const FRESH_CHECK: &str = "; ZBA-NEXT:    sh2add a0, a0, a0\n";
const HAND_WRITTEN: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\ndefine void @f() {\n; CHECK: ret\n  ret void\n}\n";

impl Sandbox {
    /// A sandbox that holds the stale sample under each of these names.
    fn with_stale(names: &[&str]) -> Self {
        let sandbox = Self::new();
        names
            .iter()
            .for_each(|name| drop(sandbox.write(name, STALE)));
        sandbox
    }

    fn is_fresh(&self, name: &str) -> bool {
        self.read(name).contains(FRESH_CHECK)
    }
}
