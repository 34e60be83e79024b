//! Traces from llubi, which are checked whole.

use bstr::ByteSlice;

use super::reader::Reader;
use super::transcript::Transcript;
use super::unit::Unit;
use crate::Error;
use crate::syntax::scan::pattern;

pub(crate) fn read(reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
    let mut transcript = Transcript::default();
    for line in reader.output.lines() {
        // Its errors start with the path that it was called by.
        let line = pattern!(r"^\S*[/\\]llubi\S*:").replace(line, &b"llubi:"[..]);
        transcript.push(&reader.literal(&line));
    }
    Ok(transcript.into_whole(reader.output))
}
