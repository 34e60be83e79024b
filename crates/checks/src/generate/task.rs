//! What one generator is to do for a test.

use itertools::Itertools;

use super::mc;
use super::roles::Role;
use super::table::{Layout, Row};
use crate::settings::options::Opt;
use crate::settings::rules::{Adoption, Rules};
use crate::syntax::check_line::{Prefixes, look_generated};
use crate::syntax::header;
use crate::syntax::outline::{self, Span};
use crate::syntax::source::Line;
use crate::syntax::test::Test;
use crate::{Options, Target};

pub(crate) struct Task {
    pub(crate) row: &'static Row,
    /// The comment marker of its header.
    pub(crate) marker: &'static str,
    pub(crate) options: Options,
    /// The function asked for by the caller, which the header does not record.
    pub(crate) function: Option<String>,
    /// The caller's own assembly targets.
    pub(crate) targets: Vec<Target>,
    /// The role of each run.
    pub(crate) roles: Vec<Role>,
    /// Its place among the test's headers, if it has one.
    pub(crate) header: Option<usize>,
}

impl Task {
    pub(crate) fn new_header(&self) -> String {
        let row = self.row;
        let names_usual_tool =
            row.tool_option_replaces && self.options.value(Opt::Tool) == Some(row.tool);
        let is_shown = |opt: &Opt| row.records_options && !(*opt == Opt::Tool && names_usual_tool);
        let arguments = self
            .options
            .recorded(row.accepted().into_iter().filter(is_shown));
        header::render(self.marker, row.script, &arguments)
    }

    /// Whether LLVM's script would take none of the runs.
    pub(crate) fn is_all_adopted(&self) -> bool {
        !self.roles.contains(&Role::Native)
    }

    /// Where the things that get blocks stand in `lines`.
    pub(crate) fn spans<'l>(&self, lines: &[Line<'l>]) -> Vec<Span<'l>> {
        match self.row.layout {
            Layout::BelowLines => mc::spans(lines, self.marker),
            _ => outline::functions(lines),
        }
    }

    /// The user's own lines, if the generator may reorder them and write more like them.
    pub(crate) fn reorderable<'l, 'a>(&self, lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
        (self.row.layout == Layout::BelowLines).then(|| mc::users_lines(lines))
    }

    /// The runs that the script takes, and those of the rest that the rules adopt.
    pub(super) fn choose_runs(
        &self,
        test: &Test<'_>,
        lines: &[Line<'_>],
        rules: &Rules,
    ) -> Vec<usize> {
        let native = self
            .roles
            .iter()
            .positions(|&role| role == Role::Native)
            .collect_vec();
        let taken = test.prefixes_of(&native);
        let is_adopted = |run: usize| {
            let own = test.prefixes[run]
                .iter()
                .filter(|it| !taken.contains(it))
                .collect_vec();
            match rules.adoption {
                Adoption::Nothing => false,
                Adoption::WithOwnPrefix if own.is_empty() => false,
                Adoption::Everything => true,
                Adoption::WithOwnPrefix | Adoption::WithoutHandWritten => {
                    let own: Prefixes<'_> = own.into_iter().collect();
                    let checks = lines.iter().filter_map(|line| Some(own.find(line.text)?.1));
                    native.is_empty() || look_generated(checks)
                }
            }
        };
        let is_chosen = |&run: &usize| match self.roles[run] {
            Role::Native => true,
            Role::Adoptable | Role::Unseen => is_adopted(run),
            Role::Foreign => false,
        };
        (0..test.runs.len()).filter(is_chosen).collect()
    }
}
