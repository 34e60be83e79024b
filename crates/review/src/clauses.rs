//! Says what happens to lines whose opcodes stay.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::line::Line;
use crate::multiset::surplus;
use crate::wording::{LISTED, code, exchange, list};
use crate::words::{Class, Word};

/// Each thing that happens, once, in alphabetical order. Lines are compared in order within each topic.
pub(crate) fn clauses([gone, come]: [&[&Line<'_>]; 2]) -> Vec<String> {
    let mut waiting: FxHashMap<Topic<'_>, VecDeque<&Line<'_>>> = FxHashMap::default();
    for line in come {
        waiting.entry(Topic::of(line)).or_default().push_back(line);
    }
    let mut events: BTreeMap<Event, BTreeSet<Topic<'_>>> = BTreeMap::new();
    let mut note = |topic, lines| {
        events
            .entry(Event::of(topic, lines))
            .or_default()
            .insert(topic)
    };
    let mut seen = FxHashSet::default();
    for &old in gone {
        let topic = Topic::of(old);
        let new = waiting.get_mut(&topic).and_then(VecDeque::pop_front);
        if seen.insert((old.shape, new.map(|new| new.shape))) {
            note(topic, [Some(old), new]);
        }
    }
    for (topic, lines) in waiting {
        if let Some(new) = lines.front() {
            note(topic, [None, Some(new)]);
        }
    }
    // All else in llvm-mca's report goes with its cycles.
    let is_about_cycles = |event: &Event, topics: &BTreeSet<Topic<'_>>| {
        matches!(event, Event::Joined(..)) && topics.contains(&Topic::Statistic)
    };
    if events
        .iter()
        .any(|(event, topics)| is_about_cycles(event, topics))
    {
        events.retain(|event, topics| is_about_cycles(event, topics));
    }
    if events.len() > 1 {
        events.remove(&Event::ANNOTATED);
    }
    events
        .iter()
        .map(|(event, topics)| event.spell(topics))
        .sorted()
        .dedup()
        .collect()
}

/// What a line is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Topic<'l> {
    /// An opcode, a directive or a keyword.
    Word(&'l [u8]),
    /// The start of a function in IR.
    Signature,
    /// A comment or a label.
    Annotation,
    /// A row of a table, or a key and a number.
    Statistic,
    Other,
}

impl<'l> Topic<'l> {
    fn of(line: &'l Line<'_>) -> Self {
        match &line.words[..] {
            _ if is_statistic(line) => Self::Statistic,
            _ if let Some(operation) = line.operation() => Self::Word(operation),
            [first, ..] if first.is_in_comment => Self::Annotation,
            [label] if label.class == Class::Name => Self::Annotation,
            [label, colon, rest @ ..]
                if label.class == Class::Name
                    && colon.is(":")
                    && rest.iter().all(|word| word.is_in_comment) =>
            {
                Self::Annotation
            }
            [first, .., last] if first.is("define") || last.is_any(&["(", "{"]) => Self::Signature,
            [first, ..] if first.class == Class::Plain => Self::Word(first.text),
            _ => Self::Other,
        }
    }
}

fn is_statistic(line: &Line<'_>) -> bool {
    let is_number = |word: &Word<'_>| word.class == Class::Number;
    match &line.words[..] {
        [] => false,
        _ if line.figures.instructions > 0 => false,
        [first, ..] if is_number(first) => true,
        [dash, next, ..] if dash.is("-") => next.follows_space,
        [bracket, index, ..] if bracket.is("[") => is_number(index),
        [_, value] => line.opcode.is_some() && is_number(value),
        [.., colon, value] => colon.is(":") && is_number(value) && value.follows_space,
        _ => false,
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// What happens, whatever the topic.
    Plain(&'static str),
    /// What happens, and the words that join it to its topic, if it has only one.
    Joined(&'static str, &'static str),
    /// Which words come or go, and the word that joins that to its topics, if there are few.
    Exchange(String, &'static str),
}

impl Event {
    /// Comments and labels come and go with the code, so they are worth a word only on their own.
    const ANNOTATED: Self = Self::Plain("comments or labels differ");

    fn of(topic: Topic<'_>, lines: [Option<&Line<'_>>; 2]) -> Self {
        match (topic, lines) {
            (_, [Some(old), Some(new)]) if let Some(event) = cost_event(old, new) => event,
            (Topic::Annotation, _) => Self::ANNOTATED,
            (Topic::Statistic, _) => Self::Plain("statistics change"),
            // Another format of the checks moves the arguments between lines.
            (Topic::Signature, [Some(old), Some(new)]) if is_same_format(old, new) => {
                Self::between(old, new)
            }
            (Topic::Signature, _) => Self::Plain("the signature changes"),
            (_, [Some(old), Some(new)]) => Self::between(old, new),
            (_, [Some(_), None]) => Self::Joined("lines go", "that start with"),
            (_, [None, _]) => Self::Joined("lines are added", "that start with"),
        }
    }

    fn between(old: &Line<'_>, new: &Line<'_>) -> Self {
        let [old, new] = [old, new].map(|line| line.words.iter().collect_vec());
        let words = surplus([&old, &new], Word::shape);
        let differing = || words.iter().flatten();
        let differs = |class| differing().any(|word| word.class == class);
        let is_in_comment =
            differing().next().is_some() && differing().all(|word| word.is_in_comment);
        let plain = words.each_ref().map(|words| {
            let plain = words.iter().filter(|word| word.class == Class::Plain);
            plain.map(|word| word.text).unique().collect_vec()
        });
        let preposition = match plain.each_ref().map(Vec::len) {
            _ if is_in_comment => return Self::Joined("the comment changes", "on"),
            [0, 0]
                if differs(Class::Number) && !differs(Class::Name) && !differs(Class::Register) =>
            {
                return Self::Joined("constants change", "in");
            }
            [0, 1..=LISTED] => "to",
            [1..=LISTED, 0] => "from",
            [1..=LISTED, 1..=LISTED] => "in",
            _ => return Self::Joined("operands change", "in"),
        };
        Self::Exchange(
            exchange(plain.map(|words| words.into_iter().map(code).collect())),
            preposition,
        )
    }

    /// Topics are named if they are few, so that an edit that is made all over is one edit.
    fn spell(&self, topics: &BTreeSet<Topic<'_>>) -> String {
        let (event, joint, most) = match self {
            Self::Plain(event) => return (*event).into(),
            Self::Joined(event, joint) => (*event, *joint, 1),
            // `undef` becoming `poison` is one edit, in whichever instruction.
            Self::Exchange(event, "in") => return event.clone(),
            Self::Exchange(event, joint) => (event.as_str(), *joint, 2),
        };
        let name = |topic: &Topic<'_>| match topic {
            Topic::Word(word) => Some(code(word)),
            Topic::Signature => Some("the signature".into()),
            Topic::Annotation | Topic::Statistic | Topic::Other => None,
        };
        match topics.iter().map(name).collect::<Option<Vec<_>>>() {
            Some(names) if names.len() <= most => format!("{event} {joint} {}", list(&names)),
            _ => event.into(),
        }
    }
}

fn cost_event(old: &Line<'_>, new: &Line<'_>) -> Option<Event> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let (before, after) = (old.figures, new.figures);
    match (
        after.invalid_costs.cmp(&before.invalid_costs),
        after.cost.cmp(&before.cost),
    ) {
        (Greater, _) => Some(Event::Joined("the cost becomes `Invalid`", "for")),
        (Less, _) => Some(Event::Joined("the cost stops being `Invalid`", "for")),
        (Equal, Greater) => Some(Event::Joined("the cost rises", "for")),
        (Equal, Less) => Some(Event::Joined("the cost falls", "for")),
        (Equal, Equal) => None,
    }
}

fn is_same_format(old: &Line<'_>, new: &Line<'_>) -> bool {
    let format = |line: &Line<'_>| {
        [
            line.words[0].is("define"),
            line.words[0].is("("),
            line.words[1].text.starts_with(b"{{"),
        ]
    };
    format(old) == format(new)
}
