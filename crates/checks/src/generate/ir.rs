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

pub(crate) use functions::{nearly_equal, read};
pub(crate) use globals::Phase;
pub(crate) use writer::{Producer, Writer, with_writer};

use crate::Error;
use crate::generate::job::{Job, Written};
use crate::generate::place::ir::{Site, Style, place};
use crate::generate::unit::Reading;

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    with_writer(job, readings, Producer::Opt, |writer| {
        place(job, Style::Tidy, |site, options, written| match site {
            Site::Top => writer.globals(Phase::Leading, options, &mut written.text),
            Site::Function(name, found) => writer.function(name, found, options, written),
        })
    })
}
