//! Takes out of assembly what changes too often to be worth checking.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_blank, is_digit, is_word, push_squeezed};

use crate::Options;
use crate::settings::options::Opt;
use crate::settings::release::{Conventions, LLVM_22};
use crate::settings::targets::{Scrub, Target};

#[derive(Clone, Copy)]
pub(super) struct Scrubber {
    scrub: Scrub,
    keeps_stack_offsets: bool,
    keeps_spill_offsets: bool,
    hides_rip_symbols: bool,
    keeps_memory_shuffles: bool,
}

impl Scrubber {
    pub(super) fn plain() -> Self {
        Self::new(None, &Options::default(), &LLVM_22)
    }

    pub(super) fn new(target: Option<&Target>, options: &Options, release: &Conventions) -> Self {
        Self {
            scrub: target.map_or(Scrub::Nothing, |target| target.scrub),
            keeps_stack_offsets: options.has(Opt::NoScrubSp),
            keeps_spill_offsets: options.has(Opt::NoScrubSp) && release.keeps_spill_offsets,
            hides_rip_symbols: options.has(Opt::ScrubRip),
            keeps_memory_shuffles: options.has(Opt::NoScrubMemShuffle),
        }
    }

    /// Parity: a `# kill:` comment is dropped only where it is the first line.
    pub(super) fn drops_first_line(&self, line: &[u8]) -> bool {
        let comment = line
            .trim_ascii_start()
            .some_of(|byte| byte == b'#')
            .and_then(|(_, text)| text.some_of(is_blank));
        matches!(self.scrub, Scrub::Kill | Scrub::X86)
            && comment.is_some_and(|(_, text)| text.starts_with(b"kill:"))
    }

    /// Appends the scrubbed line, and a line feed.
    pub(super) fn push(&self, line: &[u8], body: &mut Vec<u8>) {
        let start = body.len();
        if let Some((first, rest)) = line.split_first() {
            body.extend_from_slice(if *first == b'\t' {
                b"  "
            } else {
                std::slice::from_ref(first)
            });
            push_squeezed(body, rest);
        }
        let rewritten = match self.scrub {
            Scrub::X86 if memchr::memchr3(b'(', b'=', b'L', line).is_some() => {
                Some(self.x86(&body[start..]))
            }
            Scrub::LoopComments if line.contains(&b'#') => {
                Some(without_loop_comment(&body[start..]))
            }
            _ => None,
        };
        if let Some(rewritten) = rewritten {
            body.splice(start.., rewritten);
        }
        body.truncate(start + body[start..].trim_ascii_end().len());
        body.push(b'\n');
    }

    /// The body as it is checked when 32-bit and 64-bit x86 differ only in their returns.
    pub(super) fn loosen(&self, body: &[u8]) -> Option<Vec<u8>> {
        let replace = || {
            replace_each(body, "ret", |_, after| {
                matches!(after, [b'l' | b'q' | b'|', ..]).then_some((0, 1, b"ret{{[l|q]}}".into()))
            })
        };
        (self.scrub == Scrub::X86).then(replace)
    }

    fn x86(&self, line: &[u8]) -> Vec<u8> {
        let shuffle = split_shuffle(line)
            .filter(|(_, mask)| !(self.keeps_memory_shuffles && reads_memory(mask)));
        let line = shuffle.map_or_else(
            || line.to_vec(),
            |(mnemonic, mask)| [mnemonic, b" {{.*#+}} ", mask].concat(),
        );

        let code = line.trim_ascii_end();
        let mut is_spill =
            !self.keeps_spill_offsets && (code.ends_with(b"Spill") || code.ends_with(b"Reload"));
        let line = replace_each(&line, "(%", |before, after| {
            let digits = trailing(before, is_digit);
            match after {
                [size @ (b'r' | b'e'), b's' | b'b', b'p', b')', ..]
                    if digits > 0 && std::mem::take(&mut is_spill) =>
                {
                    let signs =
                        trailing(&before[..before.len() - digits], |byte| byte == b'-').min(1);
                    Some((
                        signs + digits,
                        4,
                        [b"{{[-0-9]+}}(%", &[*size][..], b"{{[sb]}}p)"].concat(),
                    ))
                }
                [b'r' | b'e', b's', b'p', b')', ..] if digits > 0 && !self.keeps_stack_offsets => {
                    Some((digits, 0, b"{{[0-9]+}}(%".into()))
                }
                [b'r', b'i', b'p', b')', ..] if self.hides_rip_symbols => {
                    let symbol = trailing(before, |byte| is_word(byte) || byte == b'.');
                    (symbol > 0).then(|| (symbol, 0, b"{{.*}}(%".into()))
                }
                _ => None,
            }
        });
        replace_each(&line, "LCPI", |before, after| {
            let (_, rest) = after.some_of(is_digit)?.1.after("_")?.some_of(is_digit)?;
            Some((
                usize::from(before.ends_with(b".")),
                after.len() - rest.len(),
                br"{{\.?LCPI[0-9]+_[0-9]+}}".into(),
            ))
        })
    }
}

fn trailing(text: &[u8], class: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().take_while(|&&byte| class(byte)).count()
}

/// Offers `edit` the text around each `needle`. It answers how many bytes before and after the needle go
/// with it, and what comes in their place.
fn replace_each(
    text: &[u8],
    needle: &str,
    mut edit: impl FnMut(&[u8], &[u8]) -> Option<(usize, usize, Vec<u8>)>,
) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + 32);
    let mut copied = 0;
    for at in memchr::memchr_iter(needle.as_bytes()[0], text) {
        if let Some(after) = text[at..].after(needle).filter(|_| at >= copied)
            && let Some((back, forward, replacement)) = edit(&text[copied..at], after)
        {
            out.extend_from_slice(&text[copied..at - back]);
            out.extend(replacement);
            copied = at + needle.len() + forward;
        }
    }
    out.extend_from_slice(&text[copied..]);
    out
}

/// The mnemonic and the comment of a line like `pshufd $1, %xmm0, %xmm1 # xmm1 = xmm0[1,0,0,0]`.
fn split_shuffle(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (_, rest) = line.trim_ascii_start().some_of(is_word)?;
    let (operands, comment) = rest.after(" ")?.split_once_str("#")?;
    let mask = comment
        .run_of(|byte| byte == b'#')
        .1
        .after(" ")
        .filter(|_| !operands.is_empty())?;
    let destination = match mask {
        [b'x'..=b'z', b'm', b'm', number @ ..] => number.some_of(is_digit)?.1,
        _ => mask.after("mem")?,
    };
    let masked = || {
        destination
            .after(" {%k")?
            .some_of(is_digit)?
            .1
            .after("}")
            .map(|rest| rest.after(" {z}").unwrap_or(rest))
    };
    masked()
        .unwrap_or(destination)
        .after(" = ")
        .map(|_| (&line[..line.len() - rest.len()], mask))
}

fn reads_memory(mask: &[u8]) -> bool {
    mask.split_once_str(" = ")
        .is_some_and(|(_, sources)| sources.contains_str("mem"))
}

fn without_loop_comment(line: &[u8]) -> Vec<u8> {
    let comment = ["# =>This Inner Loop Header:", "# in Loop:"]
        .iter()
        .filter_map(|start| line.find(start))
        .min();
    let line = comment.map_or(line, |at| &line[..=at]).trim_ascii_end();
    line.strip_suffix(b"#")
        .filter(|code| !code.trim_ascii().is_empty())
        .unwrap_or(line)
        .to_vec()
}
