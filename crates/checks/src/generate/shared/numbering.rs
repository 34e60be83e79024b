//! Numbers for values that differ each time that a tool is started, such as addresses, and the variables made of them.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// Counts distinct values from 1, in the order written, and knows which prefixes have defined each.
#[derive(Default)]
pub(crate) struct Numbering {
    values: IndexSet<Vec<u8>>,
    defined: FxHashSet<(usize, String)>,
}

impl Numbering {
    /// The value's number, and whether this mention must define it. The last of `scope` is being written.
    pub(crate) fn mention(&mut self, value: &[u8], scope: &[&str]) -> (usize, bool) {
        let number = self.values.insert_full(value.into()).0 + 1;
        let is_new = !scope
            .iter()
            .any(|&prefix| self.defined.contains(&(number, prefix.into())));
        self.defined.extend(
            scope
                .last()
                .filter(|_| is_new)
                .map(|&own| (number, own.into())),
        );
        (number, is_new)
    }

    pub(crate) fn forget_definitions(&mut self) {
        self.defined.clear();
    }
}
