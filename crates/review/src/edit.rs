//! Puts into words what a change does, however often it does it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use recheck_base::scan::to_string;

use crate::clauses::clauses;
use crate::flow::Flow;
use crate::kind::Kind;
use crate::line::Line;
use crate::wording::{code, exchange, first_of, repeated};

/// Changes with equal edits form a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub(crate) title: String,
    /// All that the title would list, if it had the room.
    particulars: Vec<String>,
}

/// The net change in each opcode's count, such as `("movl", -3)`.
pub(crate) type OpcodeGrowth = Vec<(String, i64)>;

impl Edit {
    /// `unmatched` are the lines of each side whose shape the other lacks.
    pub(crate) fn new(
        kind: Kind,
        flow: Flow,
        unmatched: [&[&Line<'_>]; 2],
        growth: &OpcodeGrowth,
    ) -> Self {
        let title = match kind {
            Kind::Added => "checks are added",
            Kind::Removed => "checks are removed",
            Kind::Names => "only names differ",
            Kind::Registers if flow.differs() => "registers differ, and so does the data flow",
            Kind::Order if flow.differs() => "the order differs, and so does the data flow",
            Kind::Registers => "only registers differ",
            Kind::Order => "the order differs",
            Kind::Operands if unmatched.iter().all(|lines| lines.is_empty()) => {
                "other values or labels are used"
            }
            Kind::Operands => return Self::of_operands(unmatched),
            Kind::Instructions => return Self::of_opcodes(unmatched, growth),
        };
        Self {
            title: title.into(),
            particulars: Vec::new(),
        }
    }

    fn of_opcodes(unmatched: [&[&Line<'_>]; 2], growth: &OpcodeGrowth) -> Self {
        let mut rest: BTreeMap<&str, i64> =
            growth.iter().map(|(opcode, by)| (&**opcode, *by)).collect();
        let mut clauses = take_modifiers(&mut rest);
        clauses.extend((!rest.is_empty()).then(|| replacement(&rest)));
        let mut title = first_of(&clauses);
        // Lines that the opcodes do not account for could hide anything, so such changes are kept apart.
        let accounted: i64 = growth.iter().map(|(_, by)| by.abs()).sum();
        let instructions = unmatched
            .into_iter()
            .flatten()
            .filter(|line| line.opcode.is_some());
        if instructions.count() as i64 > accounted {
            title += ", and operands change";
        }
        let opcodes = rest
            .iter()
            .map(|(opcode, by)| format!("{:+} {opcode}", by.signum()));
        Self {
            title,
            particulars: clauses.into_iter().chain(opcodes).collect(),
        }
    }

    fn of_operands(unmatched: [&[&Line<'_>]; 2]) -> Self {
        let particulars = clauses(unmatched);
        Self {
            title: first_of(&particulars),
            particulars,
        }
    }
}

/// Takes out the opcodes that only gain or lose a dotted part, as `atom.cas.b32` and `atom.add.b64` may both
/// gain `.sys`, and says what happens to them.
fn take_modifiers(growth: &mut BTreeMap<&str, i64>) -> Vec<String> {
    let mut clauses = BTreeSet::new();
    for (long, by) in growth.clone() {
        let parts = long.split('.').collect_vec();
        for at in (1..parts.len()).filter(|_| parts.len() > 2) {
            let short = [&parts[..at], &parts[at + 1..]].concat().join(".");
            if growth.contains_key(long) && growth.get(&*short) == Some(&-by) {
                growth.remove(long);
                growth.remove(&*short);
                let event = if by > 0 { "is added to" } else { "goes from" };
                let modifier = code(format!(".{}", parts[at]));
                clauses.insert(format!("{modifier} {event} {}", code(parts[0])));
            }
        }
    }
    clauses.into_iter().collect()
}

/// Numbers are given only where one opcode replaces another, and then in their lowest terms.
fn replacement(growth: &BTreeMap<&str, i64>) -> String {
    let (gone, come): (Vec<_>, Vec<_>) = growth.iter().partition(|(_, by)| **by < 0);
    if let ([(old, fewer)], [(new, more)]) = (&gone[..], &come[..]) {
        let each = gcd(-**fewer, **more);
        return exchange([
            vec![repeated(old, -**fewer / each)],
            vec![repeated(new, **more / each)],
        ]);
    }
    exchange([gone, come].map(|side| side.iter().map(|(opcode, _)| code(opcode)).collect()))
}

pub(crate) fn opcode_growth([gone, come]: [&[&Line<'_>]; 2]) -> OpcodeGrowth {
    let mut growth: BTreeMap<&[u8], i64> = BTreeMap::new();
    for (lines, by) in [(gone, -1), (come, 1)] {
        for operation in lines.iter().filter_map(|line| line.operation()) {
            *growth.entry(operation).or_default() += by;
        }
    }
    growth.retain(|_, by| *by != 0);
    growth
        .into_iter()
        .map(|(opcode, by)| (to_string(opcode), by))
        .collect()
}

fn gcd(one: i64, other: i64) -> i64 {
    if other == 0 {
        one
    } else {
        gcd(other, one % other)
    }
}
