//! Traces from llubi, which are checked whole.

use bstr::ByteSlice;
use recheck_base::pattern;

use crate::generate::generator::{
    Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::transcript::{self, Transcript};
use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::{Error, ToolCall};

pub(crate) struct Llubi;

impl Generate for Llubi {
    fn row(&self) -> &'static Row {
        &Row {
            name: "llubi",
            script: "update_llubi_test_checks.py",
            tool: "llubi",
            options: &[Opt::Tool],
            marker: ";",
            shape: Shape::First,
            placement: Placement::Transcript,
            merging: Merging::AsWritten,
            properties: &[Property::TakesFirstRunOnly, Property::WritesNoFooter],
        }
    }

    fn suits(&self, _: &ToolCall) -> bool {
        true
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let mut transcript = Transcript::default();
        for line in reader.output.lines() {
            // Its errors start with the path that it was called by.
            let line = pattern!(r"^\S*[/\\]llubi\S*:").replace(line, &b"llubi:"[..]);
            transcript.push(&reader.literal(&line));
        }
        Ok(transcript.into_whole(reader.output))
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        transcript::write(job, readings)
    }
}
