//! Writes the checks for IR's functions and global lines.

use std::borrow::Cow;

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::globals::{Class, GlobalLines, Phase, hide_environment};
use super::stable::{self, OldChecks};
use super::tbaa::{TypeNames, type_names};
use super::tokens::{self, Labels};
use super::variables::{Spelling, Table, Variables};
use crate::function::{Found, Heading, IrHeading, Reading};
use crate::job::{Job, Written};
use crate::merge::{Chosen, Merged, Rule};
use crate::options::{Globals, Opt};
use crate::scan::{pattern, without_comment};
use crate::text::{Block, Text};
use crate::{Error, Generator, Options, place};

/// What does not change while a test is written.
struct Inputs<'a> {
    job: &'a Job<'a>,
    readings: &'a [Reading<'a>],
    leader: &'a str,
    merged: Merged<'a>,
    globals: GlobalLines<'a>,
    old_checks: OldChecks<'a>,
    /// One for each reading.
    type_names: Vec<TypeNames>,
}

pub(crate) struct Writer<'a> {
    inputs: &'a Inputs<'a>,
    tables: FxHashMap<&'a str, Table>,
    has_global_variables: bool,
    /// The function written last, and how many there have been.
    function: (&'a [u8], usize),
    /// Whether `--enable-var-scope` has cleared a variable before its use.
    is_out_of_scope: bool,
}

/// Writes a test whose blocks `place_blocks` places, unless `--include-generated-funcs` puts them last.
pub(crate) fn with_writer<'a>(
    job: &'a Job<'a>,
    readings: &'a [Reading<'a>],
    leader: &'a str,
    place_blocks: impl Fn(&mut Writer<'_>) -> Written,
) -> Result<Written, Error> {
    let names_of = |reading: &Reading<'_>| -> Result<TypeNames, Error> {
        if job.options.version() < 6 || !reading.output.contains_str("!tbaa !") {
            return Ok(TypeNames::default());
        }
        // Parity: Clang's own output gives the names, even if opt then renumbers the nodes.
        let is_compiled = job.generator == Generator::Cc && !job.repairs();
        Ok(type_names(&if is_compiled {
            job.outputs.compiler_output(reading.index)?
        } else {
            reading.output.clone()
        }))
    };
    let keeps_names = job.generator == Generator::Opt && !job.options.has(Opt::ResetVariableNames);
    let inputs = Inputs {
        job,
        readings,
        leader,
        merged: Merged::new(job, Rule::AsWritten, readings),
        globals: GlobalLines::new(job, readings)?,
        old_checks: if keeps_names { OldChecks::new(&job.plan.lines) } else { OldChecks::default() },
        type_names: readings.iter().map(names_of).collect::<Result<_, _>>()?,
    };

    let write = |has_global_variables| {
        let (tables, function, is_out_of_scope) = Default::default();
        let mut writer = Writer { inputs: &inputs, tables, has_global_variables, function, is_out_of_scope };
        let mut written = if job.options.has(Opt::IncludeGeneratedFuncs) {
            writer.append_all()
        } else {
            place_blocks(&mut writer)
        };
        writer.globals(Phase::Trailing, job.final_options(), &mut written.text);
        (written, writer.is_out_of_scope)
    };
    Ok(match write(false) {
        (_, true) if job.extends() => write(true).0,
        (written, _) => written,
    })
}

impl<'a> Writer<'a> {
    fn append_all(&mut self) -> Written {
        let Inputs { job, merged, leader, .. } = self.inputs;
        let mut written = place::copy_without_checks(job, leader);
        self.globals(Phase::Leading, job.final_options(), &mut written.text);
        // Parity: `-p` does not reach these functions.
        let options = job.options.only(|opt| opt != Opt::PreserveNames || job.repairs());
        place::append_all(merged, leader, &mut written, |chosen, out| {
            self.block(chosen, Found::ByScripts, &options, out)
        });
        written
    }

    /// Writes every block of a function. `found` is about its place in the test.
    pub(crate) fn function(&mut self, name: &[u8], found: Found, options: &Options, written: &mut Written) {
        for chosen in self.inputs.merged.blocks(name) {
            self.block(&chosen, found, options, &mut written.text);
            written.mark_used(chosen.prefix());
        }
    }

    fn variables<'l>(&self, scope: &[&'a str]) -> Variables<'l, '_> {
        let Inputs { job, readings, type_names, .. } = self.inputs;
        let first = readings
            .iter()
            .find(|reading| reading.prefixes.iter().any(|prefix| scope.last() == Some(&&**prefix)));
        let source = readings
            .iter()
            .rposition(|reading| first.is_some_and(|first| first.prefixes == reading.prefixes));
        let spelling = Spelling {
            name_prefix: job.options.value(Opt::NamePrefix).unwrap_or_default(),
            type_names: &type_names[source.unwrap_or_default()],
            is_global: self.has_global_variables,
            function: self.function.1,
        };
        Variables::new(scope.iter().filter_map(|prefix| self.tables.get(prefix)).collect(), spelling)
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
        let Inputs { job, leader, old_checks, .. } = self.inputs;
        let Heading::Ir(heading) = &chosen.function.heading else { return };
        if self.function.0 != chosen.function.name {
            self.function = (&chosen.function.name, self.function.1 + 1);
        }
        let version = job.options.version();
        let labels = if version >= 5 { Labels::Variable } else { Labels::Literal };
        let (has_variables, checks_comments) =
            (!options.has(Opt::PreserveNames), options.has(Opt::CheckInstComments));

        let mut variables = self.variables(chosen.scope);
        let signature = prepare_signature(without_comment(&heading.signature), job.options);
        let signature =
            [variables.scan(&signature, tokens::in_function(&signature, labels).filter(|_| has_variables))];
        let in_signature = variables.values.len();
        let prepared = chosen
            .body
            .lines()
            .map(|line| if checks_comments { without_predecessors(line) } else { without_comment(line) });
        let body: Vec<_> = prepared
            .map(|line| variables.scan(line, tokens::in_function(line, labels).filter(|_| has_variables)))
            .collect();
        if job.extends() {
            variables.part_namesakes(&signature.iter().chain(&body).collect::<Vec<_>>());
        }
        stable::rename(
            &mut variables,
            in_signature,
            &body,
            old_checks.of(&chosen.function.name, chosen.prefix()),
        );

        let mut block = Block { out, leader, prefix: chosen.prefix() };
        variables.note_forms(&signature);
        write_heading(heading, &variables.spell(&signature[0]), version, options, &mut block);
        if body.is_empty() {
            return;
        }
        variables.note_forms(&body);
        let (mut is_after_gap, is_filtered) = (false, job.filters.leave_gaps());
        for (line, raw) in body.iter().zip(chosen.body.lines()) {
            if raw.is_empty() && version >= 7 && !(job.repairs() && (is_after_gap || is_filtered)) {
                block.check(Block::EMPTY, b"");
            } else if line.text.is_empty() {
                is_after_gap = true;
            } else {
                let adjacent = if is_filtered { Block::PICKED } else { Block::NEXT };
                block.check(
                    if std::mem::take(&mut is_after_gap) { Block::FIRST } else { adjacent },
                    &variables.spell(line),
                );
            }
        }
        block.separator();

        let (crosses_label, save) = (variables.crosses_label, variables.into_new_values());
        // A block that the scripts lack keeps its variables to itself, so that theirs stay as they are.
        if [place, chosen.function.found] == [Found::ByScripts; 2] {
            save(self.tables.entry(chosen.prefix()).or_default());
        }
        self.is_out_of_scope |= crosses_label && self.scopes_variables(chosen.prefix());
    }

    /// Writes the global checks of one phase.
    pub(crate) fn globals(&mut self, phase: Phase, options: &Options, out: &mut Text) {
        let Inputs { job, readings, leader, globals, .. } = self.inputs;
        let mode = options.globals();
        let mut queues: IndexMap<&str, Vec<(usize, Vec<u8>)>> = IndexMap::new();
        // Parity: a script that takes none of the RUN lines removes these lines, and leaves the checks.
        let separate = |out: &mut Text| {
            if !job.is_all_adopted() {
                out.join(&[leader.as_bytes(), b"."]);
            }
        };
        let flush = |prefix: &str, queue: &mut Vec<(usize, Vec<u8>)>, out: &mut Text| {
            queue.sort_by_key(|&(offset, _)| offset);
            if !queue.is_empty() {
                separate(out);
            }
            queue.drain(..).for_each(|(_, line)| Block { out, leader, prefix }.check(": ", &line));
        };

        for class in phase.classes().into_iter().filter(|_| mode != Globals::None) {
            let mut served = Vec::new();
            for reading in *readings {
                let prefixes: Vec<&'a str> = reading.prefixes.iter().map(String::as_str).collect();
                for (position, &prefix) in prefixes.iter().enumerate() {
                    if served.contains(&prefix)
                        || job.repairs() && prefixes.iter().any(|it| served.contains(it))
                    {
                        break;
                    }
                    let scope = &prefixes[..=position];
                    let visible = || {
                        scope.iter().filter_map(|it| self.tables.get(it)).flat_map(Table::metadata).collect()
                    };
                    let lines = globals.select(prefix, class, (mode == Globals::Smart).then(visible));
                    if !lines.is_empty() {
                        let queue = queues.entry(prefix).or_default();
                        if class == Class::Metadata {
                            flush(prefix, queue, out);
                        }
                        let rendered = self.render(lines.iter().map(|line| line.text), scope, options);
                        queue.extend(lines.iter().map(|line| line.offset).zip(rendered));
                        served.push(prefix);
                        break;
                    }
                }
            }
        }

        // Parity: only the first queue of each run is flushed.
        for reading in *readings {
            let served = reading.prefixes.iter().filter_map(|prefix| queues.get_index_of(&**prefix));
            for index in served.take(if job.repairs() { usize::MAX } else { 1 }).collect::<Vec<_>>() {
                queues.get_index_mut(index).into_iter().for_each(|(prefix, queue)| flush(prefix, queue, out));
            }
        }
        if !queues.is_empty() {
            separate(out);
        }
    }

    fn render<'l>(
        &mut self,
        lines: impl Iterator<Item = &'l [u8]>,
        scope: &[&'a str],
        options: &Options,
    ) -> Vec<Vec<u8>> {
        let Inputs { job, globals, .. } = self.inputs;
        let prepared: Vec<Vec<u8>> =
            lines.map(|line| without_comment(&globals.with_hex(line, &job.literal(line))).into()).collect();
        let has_variables = !options.has(Opt::PreserveNames);
        let mut variables = self.variables(scope);
        let spell = |line| {
            let scanned = variables.scan(line, tokens::in_global(line).filter(|_| has_variables));
            hide_environment(variables.spell(&scanned))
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
    line.find("; preds = ").map_or(line, |at| line[..at].trim_ascii_end())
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
    block: &mut Block<'_>,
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
    let on_label = if !signature.contains_str("[[") { signature.len() } else { usize::from(version >= 3) };
    label.extend(&signature[..on_label]);
    block.check(Block::LABEL, &label);
    if on_label < signature.len() {
        block.check(Block::SAME, &signature[on_label..]);
    }
}
