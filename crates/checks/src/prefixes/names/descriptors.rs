//! What can be said of a RUN line in one word, such as `RV32`, `ZBB` or `GI`.

use itertools::Itertools;
use recheck_base::shell::option;

use super::habits::{Aspect, Habits, NOISE, SETTINGS, SYSTEMS, look_up};
use crate::Run;

/// A longer word leaves no room for a second.
const MAX_WORD: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Descriptor {
    pub(super) kind: Aspect,
    pub(super) word: String,
    /// Whether it is so by default, rather than by the words of the RUN line.
    pub(super) is_implied: bool,
}

/// All that can be said of one run. Of two words for one thing, the usual one is first.
pub(super) struct Descriptors {
    pub(super) habits: &'static Habits,
    pub(super) all: Vec<Descriptor>,
}

/// The options of a RUN line, sorted by what they are about.
#[derive(Default)]
struct CompilerOptions<'r> {
    triple: &'r str,
    processor: Option<&'r str>,
    /// Each with its sign.
    features: Vec<String>,
    /// The index of its instruction selector in [`Habits::selectors`], if it names one.
    selector: Option<usize>,
    settings: Vec<String>,
}

impl<'r> CompilerOptions<'r> {
    fn new(run: &'r Run, triple: Option<&'r str>) -> Self {
        let mut command = Self {
            triple: triple.unwrap_or_default(),
            ..Self::default()
        };
        let args = run.stages.iter().flat_map(|stage| &stage.args);
        for (arg, next) in args.map(String::as_str).chain([""]).tuple_windows() {
            if let Some((name, value)) = option(arg) {
                command.add(name, value, next);
            }
        }
        command
    }

    fn add(&mut self, name: &str, attached: Option<&'r str>, next: &'r str) {
        let value = attached.unwrap_or(next);
        let is_off = matches!(attached, Some("0" | "false"));
        match name {
            _ if NOISE.contains(&name) => {}
            "mtriple" | "triple" | "march" | "target" => self.triple = value,
            "mcpu" | "target-cpu" => self.processor = Some(value),
            "mattr" | "target-feature" => {
                for feature in value.replace("experimental-", "").split(',') {
                    let (sign, name) = match feature.strip_prefix('-') {
                        Some(name) => ('-', name),
                        None => ('+', feature.trim_start_matches('+')),
                    };
                    // The last mention of a feature counts.
                    self.features.retain(|earlier| earlier[1..] != *name);
                    self.features.push(format!("{sign}{name}"));
                }
            }
            "global-isel" | "fast-isel" if is_off => self.selector = self.selector.or(Some(0)),
            "global-isel" => self.selector = Some(1),
            "fast-isel" => self.selector = Some(2),
            "passes" | "p" | "run-pass" | "stop-after" | "stop-before" => {
                let passes = value.split([',', '(', ')', '<', '>', ';']);
                self.settings.extend(passes.map(String::from));
            }
            "target-abi" | "float-abi" | "code-model" | "relocation-model" => {
                self.settings.push(value.into());
            }
            _ => {
                let subject = look_up(SETTINGS, &[name]).unwrap_or_default();
                self.settings
                    .extend(subject.iter().map(|&word| word.into()));
                self.settings.push(setting(name, attached, is_off));
            }
        }
    }
}

/// A word for an option that no table knows.
fn setting(name: &str, value: Option<&str>, is_off: bool) -> String {
    if let Some(defined) = name.strip_prefix('D') {
        return [defined, value.unwrap_or_default()].concat();
    }
    let subject = name.rsplit('-').find(|part| part.len() > 2).unwrap_or(name);
    let is_negative = name.contains("disable") || name.split('-').contains(&"no");
    match value {
        Some(number) if !is_off && number != "1" && number.parse::<i64>().is_ok() => {
            format!("{subject}{}", number.replace('-', "MINUS"))
        }
        Some(word) if !is_off && word != "1" && word != "true" => word.into(),
        _ if is_off != is_negative => format!("NO{subject}"),
        _ => subject.into(),
    }
}

impl Descriptors {
    /// `triple` is the one that the test names.
    pub(super) fn new(run: &Run, triple: Option<&str>) -> Self {
        let command = CompilerOptions::new(run, triple);
        let mut descriptors = Self {
            habits: Habits::of(command.triple),
            all: Vec::new(),
        };
        descriptors.add_triple(command.triple);
        descriptors.add_generation(&command);
        descriptors.add_selector(&command);
        if let Some(processor) = command.processor {
            let words = look_up(descriptors.habits.nicknames, &[processor]);
            descriptors.add(Aspect::Processor, words.unwrap_or(&[processor]));
        }
        // What a RUN line is there for tends to come last.
        for feature in command.features.iter().rev() {
            descriptors.add_feature(feature);
        }
        descriptors.add(Aspect::Setting, &command.settings);
        descriptors
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.all.iter().any(|known| known.word == word)
    }

    fn add(&mut self, kind: Aspect, texts: &[impl AsRef<str>]) {
        for text in texts {
            let mut word = text.as_ref().to_ascii_uppercase();
            word.retain(|char| char.is_ascii_alphanumeric());
            if (1..=MAX_WORD).contains(&word.len()) && !self.has(&word) {
                self.all.push(Descriptor {
                    kind,
                    word,
                    is_implied: false,
                });
            }
        }
    }

    fn imply(&mut self, kind: Aspect, words: &[&str]) {
        let start = self.all.len();
        self.add(kind, words);
        for added in &mut self.all[start..] {
            added.is_implied = true;
        }
    }

    fn add_triple(&mut self, triple: &str) {
        let mut parts = triple.split('-');
        let architecture = [parts.next().unwrap_or_default()];
        let words = look_up(self.habits.architectures, &[triple]);
        self.add(Aspect::Architecture, words.unwrap_or(&architecture));
        for part in parts {
            let unversioned =
                [part.trim_end_matches(|char: char| char.is_ascii_digit() || char == '.')];
            let words = look_up(SYSTEMS, &[part]);
            self.add(Aspect::System, words.unwrap_or(&unversioned));
        }
    }

    fn add_generation(&mut self, command: &CompilerOptions<'_>) {
        let features = command.features.iter().map(String::as_str);
        let keys = features.clone().chain(command.processor).collect_vec();
        let is_turned_off = |word: &&str| {
            let mut negated = features
                .clone()
                .filter_map(|feature| feature.strip_prefix('-'));
            negated.any(|name| name.replace('.', "").eq_ignore_ascii_case(word))
        };
        let is_intact = |words: &&[&str]| !words.iter().any(is_turned_off);
        if let Some(words) = look_up(self.habits.generations, &keys) {
            self.add(
                Aspect::Generation,
                Some(words).filter(is_intact).unwrap_or(&[]),
            );
        } else if command.processor.is_none() {
            let words = look_up(self.habits.baselines, &[command.triple]);
            self.imply(Aspect::Generation, words.filter(is_intact).unwrap_or(&[]));
        }
    }

    fn add_selector(&mut self, command: &CompilerOptions<'_>) {
        let selectors = self.habits.selectors;
        match command.selector {
            Some(index) => self.add(Aspect::Selector, selectors[index]),
            // Without optimization, the default depends on the target.
            None if command.settings.iter().any(|setting| setting == "O0") => {}
            None => self.imply(Aspect::Selector, selectors[0]),
        }
    }

    fn add_feature(&mut self, feature: &str) {
        let (sign, name) = feature.split_at(1);
        if let Some(words) = look_up(self.habits.nicknames, &[feature]) {
            return self.add(Aspect::Extension, words);
        }
        let negation = if sign == "-" { "NO" } else { "" };
        let whole = format!("{negation}{name}");
        match name.split_once('-') {
            None => self.add(Aspect::Extension, &[whole]),
            // `fast-hops` is `FAST` where that is enough.
            Some((speed @ ("fast" | "slow"), _)) if sign == "+" => {
                self.add(Aspect::Setting, &[speed, &whole]);
            }
            Some(_) if whole.replace('-', "").len() <= MAX_WORD => {
                self.add(Aspect::Setting, &[whole])
            }
            Some((first, _)) => self.add(Aspect::Setting, &[format!("{negation}{first}")]),
        }
    }
}
