//! IR from opt, and all that Clang's tests share with it.

pub(crate) mod embedded;
mod functions;
mod globals;
mod queues;
mod stable;
mod tbaa;
mod tokens;
mod value_regex;
mod variables;
pub(crate) mod whitespace;
mod writer;

pub(crate) use globals::Phase;
pub(crate) use writer::{Producer, Writer, with_writer};

use recheck_base::tool::Trait;

use crate::generate::generator::{
    Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::place::ir::{Site, Style, place};
use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::syntax::test::Test;
use crate::{Error, Run, ToolCall};

pub(crate) struct Ir;

impl Generate for Ir {
    fn row(&self) -> &'static Row {
        &Row {
            name: "opt",
            script: "update_test_checks.py",
            tool: "opt",
            options: &[
                Opt::Tool,
                Opt::Function,
                Opt::PreserveNames,
                Opt::FunctionSignature,
                Opt::ScrubAttributes,
                Opt::CheckAttributes,
                Opt::CheckGlobals,
                Opt::CheckInstComments,
                Opt::ResetVariableNames,
            ],
            marker: ";",
            shape: Shape::LastWithIf,
            placement: Placement::InIrFunctions,
            merging: Merging::AsWritten,
            properties: &[
                Property::ChecksIr,
                Property::KnownByOptions(&["S"]),
                Property::ToolOptionReplaces,
                Property::ResolvesIfAndEscapesOutput,
            ],
        }
    }

    fn suits(&self, opt: &ToolCall) -> bool {
        !opt.must_fail && opt.has(&["S"]) && !opt.has(&["disable-output"])
            || embedded::may_be_all(opt)
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        functions::read(reader)
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        with_writer(job, readings, Producer::Opt, |writer| {
            place(job, Style::Tidy, |site, options, written| match site {
                Site::Top => writer.globals(Phase::Leading, options, &mut written.text),
                Site::Function(name, found) => writer.function(name, found, options, written),
            })
        })
    }

    fn suits_pipeline(&self, opt: &ToolCall, later: &[ToolCall]) -> bool {
        let is_disassembled = later.iter().any(|stage| stage.is("llvm-dis"));
        (self.suits(opt) || is_disassembled) && later.iter().all(|stage| stage.is_a(Trait::Filter))
    }

    fn other_tool_in(&self, run: &Run) -> Option<&'static str> {
        run.stage("llc")
            .is_some_and(embedded::may_be_all)
            .then_some("llc")
    }

    fn recognises(&self, test: &Test<'_>, run: &Run, output: &[u8]) -> bool {
        !embedded::is_yaml(output) || embedded::is_all(test, run, output)
    }

    fn nearly_equal(&self, one: &Unit, other: &Unit) -> bool {
        functions::nearly_equal(one, other)
    }
}
