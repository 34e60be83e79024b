//! Which RUN lines a text checks for which functions.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::generate::task::Task;
use crate::syntax::check_line::Directive;
use crate::syntax::label::Names;
use crate::syntax::source::Line;
use crate::syntax::test::Test;

pub(super) struct Coverage<'a> {
    prefixes: &'a [Vec<String>],
    /// The emitted functions that the text defines or checks, in order.
    pub(super) functions: IndexSet<&'a [u8], FxBuildHasher>,
    checked: FxHashSet<(&'a [u8], &'a [u8])>,
    used: FxHashSet<&'a [u8]>,
    /// Whether it checks more than labels.
    pub(super) has_bodies: bool,
}

impl<'a> Coverage<'a> {
    /// A check counts for the function that it labels or, without a label, for the one that it stands in.
    pub(super) fn new(
        test: &'a Test<'_>,
        task: &Task,
        lines: &[Line<'a>],
        names: &Names<'a>,
    ) -> Self {
        let spans = task.spans(lines);
        let (functions, checked, used) = Default::default();
        let mut coverage = Self {
            prefixes: &test.prefixes,
            functions,
            checked,
            used,
            has_bodies: false,
        };
        let prefixes = test.all_prefixes();

        let mut spans = spans.iter().peekable();
        let (mut enclosing, mut end) = (None, 0);
        let mut labelled = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            if let Some(span) = spans.next_if(|span| span.lines.start == index) {
                (enclosing, end) = (names.0.get(&*span.name).copied(), span.lines.end);
                coverage.functions.extend(enclosing);
                labelled.clear();
            }
            let Some((_, check)) = prefixes
                .find(line.text)
                .filter(|(_, check)| !check.is_stub())
            else {
                continue;
            };
            coverage.has_bodies |= !matches!(check.directive, Directive::Label | Directive::Same);
            if check.directive.follows_on() && labelled.contains(&check.prefix) {
                continue;
            }
            coverage.used.insert(check.prefix);
            let named = names.labelled_by(&check);
            if named.is_some() && !labelled.contains(&check.prefix) {
                labelled.push(check.prefix);
            }
            if let Some(function) =
                named.or(enclosing.filter(|_| index < end && !labelled.contains(&check.prefix)))
            {
                coverage.checked.insert((check.prefix, function));
                coverage.functions.insert(function);
            }
        }
        coverage
    }

    pub(super) fn has(&self, run: usize, function: &[u8]) -> bool {
        self.prefixes[run]
            .iter()
            .any(|prefix| self.checked.contains(&(prefix.as_bytes(), function)))
    }

    pub(super) fn has_any(&self, run: usize) -> bool {
        self.prefixes[run]
            .iter()
            .any(|prefix| self.used.contains(prefix.as_bytes()))
    }
}
