//! One version of a test, parted into the user's lines and the generated blocks between them.

use std::ops::Range;

use super::format::Dialect;
use super::generated;
use crate::generate::table::Layout;
use crate::syntax::check_line::Directive;
use crate::syntax::header::{self, Header};
use crate::syntax::label;
use crate::syntax::source::{self, Line};

pub(super) struct Parts<'a> {
    pub(super) headers: Vec<Header<'a>>,
    /// With their trailing whitespace, which in a string is part of the program.
    pub(super) own: Vec<Line<'a>>,
    pub(super) blocks: Vec<Block<'a>>,
    pub(super) layout: Option<Layout>,
}

/// Generated lines that follow each other.
pub(super) struct Block<'a> {
    /// How many of the user's lines are above it.
    pub(super) position: usize,
    /// That of its checks, if it has any.
    pub(super) prefix: Option<&'a [u8]>,
    /// The name in the last label of this stretch of generated lines.
    pub(super) function: Vec<u8>,
    pub(super) lines: Vec<&'a [u8]>,
}

impl<'a> Parts<'a> {
    pub(super) fn new(text: &'a [u8], dialect: Option<&Dialect<'_>>) -> Self {
        let lines = source::lines(text);
        let headers = header::all(&lines);
        let dialect = dialect.filter(|_| !headers.is_empty());
        let marks = dialect.map_or_else(
            || vec![false; lines.len()],
            |it| generated::mark(&lines, it),
        );

        let (mut own, mut blocks) = (Vec::new(), Vec::<Block<'a>>::new());
        let mut function = Vec::new();
        let untrimmed = source::untrimmed(text);
        for ((line, text), is_generated) in lines.into_iter().zip(untrimmed).zip(marks) {
            let check = dialect.and_then(|dialect| dialect.check(line.text));
            if !is_generated {
                own.push(Line { text, ..line });
                if check.is_none() {
                    function.clear();
                }
                continue;
            }
            let label = check.filter(|check| check.directive == Directive::Label);
            if let Some(label) = label {
                function = label::name(label.pattern()).into_owned();
            }
            let prefix = check.map(|check| check.prefix);
            let goes_on = |block: &&mut Block<'_>| {
                block.position == own.len()
                    && label.is_none()
                    && (prefix.is_none() || prefix == block.prefix)
            };
            match blocks.last_mut().filter(goes_on) {
                Some(block) => block.lines.push(text),
                None => blocks.push(Block {
                    position: own.len(),
                    prefix,
                    function: function.clone(),
                    lines: vec![text],
                }),
            }
        }
        Self {
            headers,
            own,
            blocks,
            layout: dialect.map(|dialect| dialect.layout),
        }
    }

    /// The user's lines among those with these indices.
    pub(super) fn own_within(&self, indices: &Range<usize>) -> Vec<&'a [u8]> {
        let count_above = |index| self.own.partition_point(|line| line.number <= index);
        let lines = &self.own[count_above(indices.start)..count_above(indices.end)];
        lines.iter().map(|line| line.text).collect()
    }
}
