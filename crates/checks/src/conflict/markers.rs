//! Reads git's conflict markers, in any style and of any size.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;
use recheck_base::scan::Scan;

use super::versions::Versions;
use crate::syntax::source::BYTE_ORDER_MARK;

/// The size of a marker, unless the attribute `conflict-marker-size` gives another.
const USUAL_SIZE: usize = 7;
const MIN_SIZE: usize = 3;

/// What is left of a conflict that someone began to resolve.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this conflict marker is not part of a whole conflict")]
#[non_exhaustive]
pub struct StrayMarker {
    /// Its line, from 1.
    pub line: usize,
}

/// A text with at least one conflict.
#[derive(Debug)]
pub struct Marked {
    sides: Versions,
    pub(super) conflicts: Vec<Conflict>,
}

#[derive(Debug)]
pub(super) struct Conflict {
    /// The number of the line that opens it.
    pub(super) line: usize,
    /// Indices into the lines of each side.
    pub(super) ours: Range<usize>,
    pub(super) theirs: Range<usize>,
    /// Whether the base is known to have had nothing here.
    pub(super) is_addition: bool,
}

impl Marked {
    /// Gives `None` for a text without conflicts.
    ///
    /// # Errors
    ///
    /// Fails on a marker whose fellows are missing.
    pub fn parse(text: &[u8]) -> Result<Option<Self>, StrayMarker> {
        let body = text.trim_prefix(BYTE_ORDER_MARK);
        let has = |start: &[u8]| memmem::find(body, start).is_some();
        if !(body.starts_with(b"<<<") || has(b"\n<<<") || has(b"\n>>>")) {
            return Ok(None);
        }

        let lines: Vec<&[u8]> = body.lines_with_terminator().collect();
        let mut sides = Versions {
            base: Some(Vec::new()),
            ..Versions::default()
        };
        let (mut conflicts, mut lone_divider) = (Vec::new(), None);
        let mut index = 0;
        while index < lines.len() {
            let line = index + 1;
            if let Some((sections, len)) = sections(&lines[index..]) {
                conflicts.push(Conflict {
                    line,
                    ours: append(&mut sides.ours, sections.ours),
                    theirs: append(&mut sides.theirs, sections.theirs),
                    is_addition: sections.base.is_some_and(<[_]>::is_empty),
                });
                sides.base = sides.base.zip(sections.base).map(|(mut base, section)| {
                    base.extend(section);
                    base
                });
                index += len;
                continue;
            }
            match marker(lines[index]) {
                // On its own, this one may just as well underline a heading.
                Some((b'=', USUAL_SIZE)) => lone_divider = lone_divider.or(Some(line)),
                Some((_, USUAL_SIZE)) => return Err(StrayMarker { line }),
                _ => {}
            }
            for side in [&mut sides.ours, &mut sides.theirs]
                .into_iter()
                .chain(&mut sides.base)
            {
                side.push(lines[index]);
            }
            index += 1;
        }

        if conflicts.is_empty() {
            return Ok(None);
        }
        if let Some(line) = lone_divider {
            return Err(StrayMarker { line });
        }
        let order_mark = &text[..text.len() - body.len()];
        let sides = sides.map(|lines| [order_mark, &lines.concat()].concat());
        Ok(Some(Self { sides, conflicts }))
    }

    /// The whole text with one side of each conflict. It has a base if every conflict shows one.
    pub fn sides(&self) -> &Versions {
        &self.sides
    }

    /// Whether `other` has the same two sides, whatever its markers and line endings look like.
    pub fn has_sides_of(&self, other: &Self) -> bool {
        let (mine, other) = (&self.sides, &other.sides);
        mine.ours.lines().eq(other.ours.lines()) && mine.theirs.lines().eq(other.theirs.lines())
    }
}

fn append<'a>(side: &mut Vec<&'a [u8]>, section: &[&'a [u8]]) -> Range<usize> {
    let start = side.len();
    side.extend(section);
    start..side.len()
}

/// The character and the size, if the line could be a marker.
fn marker(line: &[u8]) -> Option<(u8, usize)> {
    let sign = *line.first().filter(|sign| b"<|=>".contains(sign))?;
    let (signs, label) = line.run_of(|byte| byte == sign);
    let is_well_ended = label.trim_ascii().is_empty() || sign != b'=' && label.starts_with(b" ");
    (signs.len() >= MIN_SIZE && is_well_ended).then_some((sign, signs.len()))
}

/// The sections of the conflict that `lines` start with, and how many lines it takes up.
fn sections<'l, 'a>(lines: &'l [&'a [u8]]) -> Option<(Versions<&'l [&'a [u8]]>, usize)> {
    let (b'<', size) = marker(lines[0])? else {
        return None;
    };
    // Markers of another size are text, as in a base that is itself the result of a merge.
    let mut markers = (1..lines.len()).filter_map(|index| {
        let (sign, _) = marker(lines[index]).filter(|found| found.1 == size)?;
        Some((sign, index))
    });
    let first = markers.next()?;
    let (divider, base) = match first {
        (b'=', divider) => (divider, None),
        (b'|', bar) => {
            let (_, divider) = markers.next().filter(|found| found.0 == b'=')?;
            (divider, Some(&lines[bar + 1..divider]))
        }
        _ => return None,
    };
    let (_, end) = markers.next().filter(|found| found.0 == b'>')?;
    let (ours, theirs) = (&lines[1..first.1], &lines[divider + 1..end]);
    Some((Versions { base, ours, theirs }, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(text: &str) -> Versions<String> {
        let marked = Marked::parse(text.as_bytes()).unwrap().unwrap();
        marked.sides().map(|side| side.to_str_lossy().into_owned())
    }

    #[test]
    fn every_style_gives_the_same_sides() {
        for text in [
            "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> 12ab (Fold)\nd\n",
            "a\n<<<<<<< ours\nb\n||||||| base\nx\n=======\nc\n>>>>>>> theirs\nd\n",
            "a\n<<<<<<<<<<\nb\n==========\nc\n>>>>>>>>>>\nd\n",
            "a\n<<<< x\nb\n|||| x\n<<<<<< y\n======\n>>>>>> y\n====\nc\n>>>> x\nd\n",
        ] {
            let found = sides(text);
            assert_eq!([found.ours, found.theirs], ["a\nb\nd\n", "a\nc\nd\n"]);
            assert_eq!(found.base.is_some(), text.contains('|'));
        }
        let crlf = sides("<<<<<<< a\r\nb\r\n||||||| x\r\ny\r\n=======\r\n>>>>>>> b\r\n");
        assert_eq!(
            (&*crlf.ours, crlf.base.as_deref()),
            ("b\r\n", Some("y\r\n"))
        );
    }

    #[test]
    fn look_alikes_are_text() {
        for text in [
            "Heading\n=======\n<<<1, 2>>>();\n",
            "kernel\n<<< 1, 2\n>>> ();\n",
        ] {
            assert!(Marked::parse(text.as_bytes()).unwrap().is_none(), "{text}");
        }
    }

    #[test]
    fn half_a_conflict_is_refused() {
        for (text, line) in [
            ("a\n<<<<<<< HEAD\nb\n=======\nc\n", 2),
            ("a\n=======\nc\n>>>>>>> topic\n", 4),
            ("=======\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n", 1),
        ] {
            assert_eq!(Marked::parse(text.as_bytes()).unwrap_err().line, line);
        }
    }
}
