//! Holds back the global checks of each prefix, so that they are written in the order of the output.

use rustc_hash::FxHashMap;

use crate::syntax::text::{BlockWriter, Text};

pub(super) struct Queues<'a> {
    out: &'a mut Text,
    leader: &'a str,
    /// Whether each group of checks stands between `;.` lines.
    is_marked: bool,
    /// Each pattern, with the offset of the line that it matches.
    waiting: FxHashMap<&'a str, Vec<(usize, Vec<u8>)>>,
}

impl<'a> Queues<'a> {
    pub(super) fn new(out: &'a mut Text, leader: &'a str, is_marked: bool) -> Self {
        Self {
            out,
            leader,
            is_marked,
            waiting: FxHashMap::default(),
        }
    }

    pub(super) fn push(&mut self, prefix: &'a str, checks: impl Iterator<Item = (usize, Vec<u8>)>) {
        self.waiting.entry(prefix).or_default().extend(checks);
    }

    /// Whether the prefix has had any checks.
    pub(super) fn has(&self, prefix: &str) -> bool {
        self.waiting.contains_key(prefix)
    }

    pub(super) fn flush(&mut self, prefix: &str) {
        let mut checks = self
            .waiting
            .get_mut(prefix)
            .map(std::mem::take)
            .unwrap_or_default();
        checks.sort_by_key(|&(offset, _)| offset);
        if !checks.is_empty() {
            self.mark();
        }
        let mut block = BlockWriter {
            out: self.out,
            leader: self.leader,
            prefix,
        };
        for (_, pattern) in checks {
            block.check(": ", &pattern);
        }
    }

    pub(super) fn finish(mut self) {
        if !self.waiting.is_empty() {
            self.mark();
        }
    }

    fn mark(&mut self) {
        if self.is_marked {
            self.out.join(&[self.leader.as_bytes(), b"."]);
        }
    }
}
