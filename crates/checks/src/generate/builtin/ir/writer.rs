//! Writes the checks for IR's functions and global lines.

use std::borrow::Cow;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::without_comment;
use rustc_hash::FxHashMap;

use super::globals::{GlobalKind, GlobalLines, Phase, hide_environment, keep_directory_wildcard};
use super::queues::Queues;
use super::stable::{self, OldChecks};
use super::tbaa::{TypeNames, type_names};
use super::tokens::{self, Labels};
use super::variables::{GlobalVariables, Scanned, Spelling, Variables};
use crate::generate::generator::{Found, Heading, IrHeading, Job, Reading, Written};
use crate::generate::shared::merge::{Chosen, Merged, Turns};
use crate::generate::shared::place;
use crate::settings::options::Opt;
use crate::syntax::layout::Globals;
use crate::syntax::text::{BlockWriter, Text};
use crate::{Error, Options};

/// Where the IR comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Producer {
    Opt,
    Clang,
}

/// What does not change while a test is written.
struct Surroundings<'a> {
    job: &'a Job<'a>,
    readings: &'a [Reading<'a>],
    producer: Producer,
    leader: &'a str,
    merged: Merged<'a>,
    globals: GlobalLines<'a>,
    old_checks: OldChecks<'a>,
    /// One for each reading.
    type_names: Vec<TypeNames>,
}

pub(crate) struct Writer<'a> {
    inputs: &'a Surroundings<'a>,
    tables: FxHashMap<&'a str, GlobalVariables>,
    uses_dollar_names: bool,
    /// The function written last, and how many there have been.
    function: (&'a [u8], usize),
    /// Whether `--enable-var-scope` has cleared a variable before its use.
    is_out_of_scope: bool,
}

/// Writes a test whose blocks `place_blocks` places, unless `--include-generated-funcs` puts them last.
pub(crate) fn with_writer<'a>(
    job: &'a Job<'a>,
    readings: &'a [Reading<'a>],
    producer: Producer,
    place_blocks: impl Fn(&mut Writer<'_>) -> Written,
) -> Result<Written, Error> {
    let names_of = |reading: &Reading<'_>| -> Result<TypeNames, Error> {
        if job.options.format_version() < 6 || !reading.output.contains_str("!tbaa !") {
            return Ok(TypeNames::default());
        }
        // Parity: TBAA tags are named from Clang's own output by number, even if opt then renumbers
        // them.
        let is_compiled = producer == Producer::Clang && !job.rules.names_tbaa_from_checked_output;
        Ok(type_names(&if is_compiled {
            job.outputs.compiler_output(reading.index)?
        } else {
            reading.output.clone()
        }))
    };
    let keeps_names = producer == Producer::Opt && !job.options.has(Opt::ResetVariableNames);
    let inputs = Surroundings {
        job,
        readings,
        producer,
        leader: if producer == Producer::Clang {
            "//"
        } else {
            job.task.leader(";")
        },
        merged: Merged::new(job, job.task.row.merging, readings),
        globals: GlobalLines::new(job, readings)?,
        old_checks: if keeps_names {
            OldChecks::new(job.test)
        } else {
            OldChecks::default()
        },
        type_names: readings.iter().map(names_of).collect::<Result<_, _>>()?,
    };

    let write = |uses_dollar_names| {
        let (tables, function, is_out_of_scope) = Default::default();
        let mut writer = Writer {
            inputs: &inputs,
            tables,
            uses_dollar_names,
            function,
            is_out_of_scope,
        };
        let mut written = if job.options.has(Opt::IncludeGeneratedFuncs) {
            writer.append_all()
        } else {
            place_blocks(&mut writer)
        };
        writer.globals(Phase::Trailing, job.final_options(), &mut written.text);
        (written, writer.is_out_of_scope)
    };
    Ok(match write(false) {
        (_, true) if job.rules.fixes_variable_clashes_and_scope => write(true).0,
        (written, _) => written,
    })
}

impl<'a> Writer<'a> {
    fn append_all(&mut self) -> Written {
        let Surroundings {
            job,
            merged,
            leader,
            ..
        } = self.inputs;
        let mut written = place::copy_without_checks(job, leader);
        self.globals(Phase::Leading, job.final_options(), &mut written.text);
        // Parity: under `--include-generated-funcs`, `-p` is ignored and values become variables.
        let options = job
            .options
            .only(|opt| opt != Opt::PreserveNames || job.rules.preserves_names_everywhere);
        place::append_all(merged, leader, &mut written, |chosen, out| {
            self.block(chosen, Found::ByScripts, &options, out)
        });
        written
    }

    /// Writes every block of a function. `found` is about its place in the test.
    pub(crate) fn function(
        &mut self,
        name: &[u8],
        found: Found,
        options: &Options,
        written: &mut Written,
    ) {
        for chosen in self.inputs.merged.blocks(name) {
            self.block(&chosen, found, options, &mut written.text);
            written.add_block(&chosen.unit.name, chosen.prefix());
        }
    }

    fn variables<'l>(&self, scope: &[&'a str]) -> Variables<'l, '_> {
        let Surroundings {
            job,
            readings,
            type_names,
            ..
        } = self.inputs;
        let first = readings.iter().find(|reading| {
            reading
                .prefixes
                .iter()
                .any(|prefix| scope.last() == Some(&&**prefix))
        });
        let source = readings
            .iter()
            .rposition(|reading| first.is_some_and(|first| first.prefixes == reading.prefixes));
        let spelling = Spelling {
            name_prefix: job.options.value(Opt::NamePrefix).unwrap_or_default(),
            type_names: &type_names[source.unwrap_or_default()],
            uses_dollar_names: self.uses_dollar_names,
            function: self.function.1,
            keeps_leading_dots: job.rules.release.keeps_leading_dots,
        };
        Variables::new(
            scope
                .iter()
                .filter_map(|prefix| self.tables.get(prefix))
                .filter(|_| job.shares_variables())
                .collect(),
            spelling,
        )
    }

    fn scopes_variables(&self, prefix: &str) -> bool {
        let mut readings = self
            .inputs
            .readings
            .iter()
            .filter(|reading| reading.prefixes.iter().any(|listed| listed == prefix));
        readings.any(|reading| reading.run.checker_has("enable-var-scope"))
    }

    fn block(&mut self, chosen: &Chosen<'a>, place: Found, options: &Options, out: &mut Text) {
        let Surroundings {
            job,
            leader,
            old_checks,
            ..
        } = self.inputs;
        let Heading::Ir(heading) = &chosen.unit.heading else {
            return;
        };
        if self.function.0 != chosen.unit.name {
            self.function = (&chosen.unit.name, self.function.1 + 1);
        }
        let version = job.options.format_version();
        let labels = if version >= 5 {
            Labels::Variable
        } else {
            Labels::Literal
        };
        let has_variables = !options.has(Opt::PreserveNames);
        let tokens = |line| tokens::in_function(line, labels).filter(move |_| has_variables);
        let strip = if options.has(Opt::CheckInstComments) {
            without_predecessors
        } else {
            without_comment
        };

        let mut variables = self.variables(chosen.scope);
        let signature = prepare_signature(without_comment(&heading.signature), job.options);
        let signature = [variables.scan(&signature, tokens(&signature))];
        let in_signature = variables.values.len();
        let lines = chosen.body.lines().map(strip);
        let body: Vec<_> = lines
            .map(|line| variables.scan(line, tokens(line)))
            .collect();
        if job.rules.fixes_variable_clashes_and_scope {
            variables.part_namesakes(&signature.iter().chain(&body).collect::<Vec<_>>());
        }
        let old = old_checks.of(&chosen.unit.name, chosen.prefix());
        stable::rename(&mut variables, in_signature, &body, old);

        let mut block = BlockWriter {
            out,
            leader,
            prefix: chosen.prefix(),
        };
        variables.note_forms(&signature);
        let signature = variables.spell(&signature[0]);
        write_heading(heading, &signature, version, options, &mut block);
        if body.is_empty() {
            return;
        }
        variables.note_forms(&body);
        write_body(job, &body, chosen.body, &mut variables, &mut block);

        let (crosses_label, save) = (variables.crosses_label, variables.into_new_values());
        // A block that the scripts lack keeps its variables to itself, so that theirs stay as they are.
        if [place, chosen.unit.found] == [Found::ByScripts; 2] {
            save(self.tables.entry(chosen.prefix()).or_default());
        }
        self.is_out_of_scope |= crosses_label && self.scopes_variables(chosen.prefix());
    }

    /// Writes the global checks of one phase.
    pub(crate) fn globals(&mut self, phase: Phase, options: &Options, out: &mut Text) {
        let Surroundings {
            job,
            readings,
            leader,
            globals,
            ..
        } = self.inputs;
        let mode = options.globals();
        // Parity: if the script would skip every RUN line, global checks get no `;.` lines around them.
        let mut queues = Queues::new(out, leader, !job.task.is_all_adopted());

        for kind in phase.kinds().into_iter().filter(|_| mode != Globals::None) {
            let mut turns = Turns::new(job.rules.fixes_global_checks);
            for reading in *readings {
                let prefixes: Vec<&'a str> = reading.prefixes.iter().map(String::as_str).collect();
                let lines_under = |scope: &[&'a str]| {
                    let tables = scope.iter().filter_map(|prefix| self.tables.get(prefix));
                    let visible = || tables.flat_map(GlobalVariables::metadata).collect();
                    let roots = (mode == Globals::Smart).then(visible);
                    Some(globals.select(scope.last()?, kind, roots))
                        .filter(|lines| !lines.is_empty())
                };
                let Some((scope, lines)) = turns.take(&prefixes, lines_under) else {
                    continue;
                };
                let prefix = scope[scope.len() - 1];
                if kind == GlobalKind::Metadata {
                    queues.flush(prefix);
                }
                let rendered = self.render(lines.iter().map(|line| line.text), scope, options);
                queues.push(prefix, lines.iter().map(|line| line.offset).zip(rendered));
            }
        }

        // Parity: a run's global checks are written under only the first of its prefixes that has any.
        for reading in *readings {
            let most = if job.rules.fixes_global_checks {
                usize::MAX
            } else {
                1
            };
            let served = reading.prefixes.iter().filter(|prefix| queues.has(prefix));
            for prefix in served.take(most).collect::<Vec<_>>() {
                queues.flush(prefix);
            }
        }
        queues.finish();
    }

    fn render<'l>(
        &mut self,
        lines: impl Iterator<Item = &'l [u8]>,
        scope: &[&'a str],
        options: &Options,
    ) -> Vec<Vec<u8>> {
        let Surroundings { job, globals, .. } = self.inputs;
        let prepared: Vec<Vec<u8>> = lines
            .map(|line| without_comment(&globals.with_hex(line, &job.literal(line))).into())
            .collect();
        let has_variables = !options.has(Opt::PreserveNames);
        let mut variables = self.variables(scope);
        let is_own_checksum =
            self.inputs.producer == Producer::Clang && job.rules.hides_own_checksum;
        let spell = |line| {
            let keeps_later_fields = job.rules.release.hides_only_directory
                && !(is_own_checksum && <[u8]>::contains_str(line, "checksum: "));
            let scanned = variables.scan(line, tokens::in_global(line).filter(|_| has_variables));
            let line = hide_environment(variables.spell(&scanned), keeps_later_fields);
            keep_directory_wildcard(&line, job.test.text).unwrap_or(line)
        };
        let rendered = prepared.iter().map(Vec::as_slice).map(spell).collect();

        let prefix = scope[scope.len() - 1];
        let (crosses_label, save) = (variables.crosses_label, variables.into_new_values());
        save(self.tables.entry(prefix).or_default());
        self.is_out_of_scope |= crosses_label && self.scopes_variables(prefix);
        rendered
    }
}

fn without_predecessors(line: &[u8]) -> &[u8] {
    line.find("; preds = ")
        .map_or(line, |at| line[..at].trim_ascii_end())
}

/// Where globals are not checked, each run of metadata attachments other than `!dbg` matches anything.
fn prepare_signature<'s>(signature: &'s [u8], options: &Options) -> Cow<'s, [u8]> {
    if options.globals() != Globals::None || !signature.contains(&b'!') {
        return signature.into();
    }
    let mut run_end = None;
    pattern!(r"(![A-Za-z_]\w*)(?:\s+!\d+)?\s*").replace_all(
        signature,
        |found: &regex::bytes::Captures<'_>| {
            let whole = found.get_match();
            match &found[1] {
                b"!dbg" => whole.as_bytes().to_vec(),
                _ if run_end.replace(whole.end()) == Some(whole.start()) => Vec::new(),
                _ => b"{{.*}}".to_vec(),
            }
        },
    )
}

fn write_heading(
    heading: &IrHeading,
    signature: &[u8],
    version: i64,
    options: &Options,
    block: &mut BlockWriter<'_>,
) {
    if !heading.attributes.is_empty() {
        block.check(": Function Attrs: ", &heading.attributes);
    }
    let mut label = match version {
        2.. => [b"define ", &heading.head[..], b"@", &heading.name].concat(),
        _ if options.checks_signature() => [b"define {{[^@]+}}@", &heading.name[..]].concat(),
        _ => [b"@", &heading.name[..]].concat(),
    };
    // A label can hold no variable.
    let on_label = if !signature.contains_str("[[") {
        signature.len()
    } else {
        usize::from(version >= 3)
    };
    label.extend(&signature[..on_label]);
    block.check(BlockWriter::LABEL, &label);
    if on_label < signature.len() {
        block.check(BlockWriter::SAME, &signature[on_label..]);
    }
}

/// `raw` is the body before its comments were removed.
fn write_body(
    job: &Job<'_>,
    body: &[Scanned<'_>],
    raw: &[u8],
    variables: &mut Variables<'_, '_>,
    block: &mut BlockWriter<'_>,
) {
    let (mut is_after_gap, is_filtered) = (false, job.filters.leave_gaps());
    let checks_empty_lines = job.options.format_version() >= 7;
    for (line, raw) in body.iter().zip(raw.lines()) {
        let would_fail = job.rules.fixes_blank_lines && (is_after_gap || is_filtered);
        if raw.is_empty() && checks_empty_lines && !would_fail {
            block.check(BlockWriter::EMPTY, b"");
        } else if line.text.is_empty() {
            is_after_gap = true;
        } else {
            let adjacent = if is_filtered {
                BlockWriter::PICKED
            } else {
                BlockWriter::NEXT
            };
            let directive = if std::mem::take(&mut is_after_gap) {
                BlockWriter::FIRST
            } else {
                adjacent
            };
            block.check(directive, &variables.spell(line));
        }
    }
    block.separator();
}
