//! What a generator is: a [`Row`] of data, and the behaviour in [`Generate`].
//!
//! A [`Task`] is one generator's share of one test. The generator first reads each run's output into
//! [`Unit`]s, through a [`Reader`]. It then writes the test's lines and its new blocks, from a [`Job`].

mod job;
pub(crate) mod outputs;
mod reader;
mod task;
mod unit;

pub(crate) use job::{Job, Written};
pub(crate) use reader::{Reader, ReadingCache};
pub(crate) use task::{Role, Task, mark_generated};
pub(crate) use unit::{Found, Heading, IrHeading, Reading, Unit, emitted};

use recheck_base::tool::Trait;

use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::syntax::source::Line;
use crate::syntax::test::Test;
use crate::{Error, Run, ToolCall};

/// The behaviour of a generator. Most need only the methods that have no default.
pub(crate) trait Generate: Send + Sync {
    fn row(&self) -> &'static Row;

    /// Whether this call of its tool prints what it checks.
    fn suits(&self, call: &ToolCall) -> bool;

    /// Finds what is to be checked in one run's output.
    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error>;

    /// Writes the test with new blocks.
    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error>;

    /// Whether FileCheck gets what it checks, if the output of `call` passes through the `later` stages.
    fn suits_pipeline(&self, call: &ToolCall, later: &[ToolCall]) -> bool {
        self.suits(call) && later.iter().all(|stage| stage.is_a(Trait::Filter))
    }

    /// Whether it checks this call too, in a test that it has for other calls. The generator for llc takes on calls that print MIR in this way.
    fn also_suits(&self, _: &ToolCall) -> bool {
        false
    }

    /// Another generator's tool in this run, whose output may turn out to be of this one's kind.
    fn other_tool_in(&self, _: &Run) -> Option<&'static str> {
        None
    }

    /// Whether a run's output is of its kind, where the RUN line alone cannot tell.
    fn recognises(&self, _: &Test<'_>, _: &Run, _output: &[u8]) -> bool {
        true
    }

    /// Makes the units of different runs correspond, where their names do not.
    fn align(&self, _: &mut [Reading<'_>]) {}

    /// Whether two variants of a unit that differ can share a block all the same.
    fn nearly_equal(&self, _: &Unit, _: &Unit) -> bool {
        false
    }

    /// Whether its script lists the prefixes of this run in the footer if they get no block.
    fn lists_idle_prefixes(&self, _: &Run) -> bool {
        !self.row().has(Property::WritesNoFooter)
    }

    /// The user's own `lines`, if it may reorder them and write more like them.
    fn reorderable<'l, 'a>(&self, _lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
        None
    }
}

/// The data of a generator.
pub(crate) struct Row {
    /// As `--generator` takes it.
    pub(crate) name: &'static str,
    /// The file name of the script that it stands for.
    pub(crate) script: &'static str,
    pub(crate) tool: &'static str,
    /// Its own options, in the order that the header records them.
    pub(crate) options: &'static [Opt],
    /// How the comments of its header and footer start, unless the file's extension says otherwise.
    pub(crate) marker: &'static str,
    pub(crate) shape: Shape,
    pub(crate) placement: Placement,
    pub(crate) merging: Merging,
    pub(crate) properties: &'static [Property],
}

/// Something that is true of only some generators.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Property {
    /// Its tool compiles for the host, unless it is given a triple.
    DependsOnTriple,
    /// It checks IR, whose globals and attributes have options of their own.
    ChecksIr,
    /// Its labels hold symbols, which need not be the names of the functions.
    LabelsSymbols,
    /// The first line of a unit is a heading, which no filter removes.
    KeepsFirstLine,
    /// Its blocks are the same whatever the old ones said. Those of IR are not, as they keep old names.
    IgnoresOldBlocks,
    /// It runs the tool on input of its own, and does not read what FileCheck is given.
    MakesOwnInput,
    /// A hand-written test that names no target is meant to hold for every target.
    MaySuitAnyTarget,
    /// A program that is given one of these options counts as its tool, whatever its name.
    KnownByOptions(&'static [&'static str]),
    /// `--tool` takes the place of the usual tool, and does not add to it.
    ToolOptionReplaces,
    /// Its marker is the same for every extension.
    FixedMarker,
    /// Its header records no options.
    RecordsNoOptions,
    /// Its script reads only the first RUN line.
    TakesFirstRunOnly,
    /// After LLVM 23, its script resolves `%if` and escapes the tool's output.
    ResolvesIfAndEscapesOutput,
    /// In a release that preprocesses analyses, its script takes [`Shape::Last`].
    PreprocessesInLaterReleases,
    /// Its script lists no prefix in a footer.
    WritesNoFooter,
    /// Its script leaves an old footer where it is.
    KeepsFooter,
}

/// Where in a RUN line a script expects its tool.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// `tool | FileCheck`
    Alone,
    /// `… | tool | FileCheck`
    Last,
    /// `… | tool | FileCheck`, also within `%if`.
    LastWithIf,
    /// `tool | … | FileCheck`
    First,
    /// There is no script, and so no line that it would skip.
    Any,
}

/// The ways in which LLVM's scripts merge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merging {
    /// Prefixes are tried as written, and none of a run that lacks the function is used.
    AsWritten,
    /// Prefixes are tried as written, and a run that lacks the function has no say.
    FirstUsable,
    /// The most widely shared prefixes are tried first, and a run that lacks the function has no say.
    WidestFirst,
}

impl Row {
    pub(crate) fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// The options that it takes, in the order recorded.
    pub(crate) fn accepted(&self) -> Vec<Opt> {
        [self.options, Opt::SHARED].concat()
    }

    /// The comment marker for a file with this extension.
    pub(crate) fn marker_for(&self, extension: &str) -> &'static str {
        match &*extension.to_ascii_lowercase() {
            _ if self.has(Property::FixedMarker) => self.marker,
            "mir" | "txt" => "#",
            "s" => "//",
            _ => self.marker,
        }
    }
}
