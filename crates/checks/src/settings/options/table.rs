//! Every option that a header can hold, declared once for the command line, `UTC_ARGS` and the library.

use clap::{Arg, ArgAction};

/// What follows an option's name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Nothing,
    /// One value, recorded bare.
    Value(&'static str),
    /// One value each time, and every time counts.
    Each(&'static str),
    /// All words up to the next option. Recorded in quotes.
    List(&'static str),
    /// One of these values, or none for the first.
    Choice(&'static [&'static str]),
    /// A number. On recheck's own command line it may be left out, to ask for the program's version.
    Version,
}

pub(super) struct Spec {
    pub(super) name: &'static str,
    pub(super) takes: Takes,
    /// Empty for options that are only accepted because headers hold them.
    help: &'static str,
}

macro_rules! options {
    ($($opt:ident $name:literal $takes:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Opt { $($opt),* }

        impl Opt {
            pub(crate) const ALL: &[Self] = &[$(Self::$opt),*];

            pub(super) fn spec(self) -> Spec {
                use Takes::*;
                match self { $(Self::$opt => Spec { name: $name, takes: $takes, help: $help }),* }
            }
        }
    };
}

options! {
    Function "function" Each("NAME"), "Regenerate only this function; may be repeated";
    Filter "filter" Each("REGEX"), "Check only lines that match";
    FilterOut "filter-out" Each("REGEX"), "Do not check lines that match";
    FilterOutAfter "filter-out-after" Each("REGEX"), "Check no line of a function after one that matches";
    IncludeGeneratedFuncs "include-generated-funcs" Nothing, "Check every function in the output, at the end of the test";
    Enable "enable" Nothing, "Generate checks from the top of the test (default)";
    Disable "disable" Nothing, "Generate no checks until a line says `UTC_ARGS: --enable`";
    NoFooter "no-generate-body-for-unused-prefixes" Nothing, "Do not list unused prefixes at the end";
    Tool "tool" Value("NAME"), "Also take RUN lines that call this program";
    Version "version" Version, "Write this version of the format; without N, print recheck's version";
    DefaultMarch "default-march" Value("ARCH"), "llc: the target, if the test names none";
    ScrubSp "x86_scrub_sp" Nothing, "llc: match any x86 stack offset (default)";
    NoScrubSp "no_x86_scrub_sp" Nothing, "llc: keep x86 stack offsets";
    ScrubRip "x86_scrub_rip" Nothing, "llc: match any symbol before (%rip)";
    NoScrubRip "no_x86_scrub_rip" Nothing, "llc: keep symbols before (%rip) (default)";
    NoScrubMemShuffle "no_x86_scrub_mem_shuffle" Nothing, "llc: keep the operands of x86 shuffles from memory";
    PrintFixedStack "print-fixed-stack" Nothing, "mir: check the fixed stack objects";
    PreserveNames "preserve-names" Nothing, "opt: check value names literally";
    ResetVariableNames "reset-variable-names" Nothing, "opt: ignore the variable names in the old checks";
    ScrubAttributes "scrub-attributes" Nothing, "opt: drop attribute groups from the ends of lines";
    CheckInstComments "check-inst-comments" Nothing, "opt: check comments in function bodies";
    FunctionSignature "function-signature" Nothing, "opt, cc: check signatures (default from version 2)";
    CheckAttributes "check-attributes" Nothing, "opt, cc: check the `Function Attrs` comment";
    CheckGlobals "check-globals" Choice(&["all", "smart", "none"]), "opt, cc: check globals, attributes and metadata";
    GlobalValueRegex "global-value-regex" List("REGEX"), "opt, cc: check only globals with these names";
    GlobalHexValueRegex "global-hex-value-regex" List("REGEX"), "opt, cc: show the integers of these globals in hex";
    ReplaceValueRegex "replace-value-regex" List("REGEX"), "opt, cc: check text that matches by the pattern itself";
    NamePrefix "prefix-filecheck-ir-name" Value("TEXT"), "opt, cc: put this before variables for names like %tmp1";
    Functions "functions" List("REGEX"), "cc: regenerate only functions with these names";
    ClangArgs "clang-args" Value("ARGS"), "cc: add these arguments to each clang command";
    Unique "unique" Nothing, "mc: drop repeated instructions";
    Sort "sort" Nothing, "mc: sort the instructions";
    ExtraScrub "extra_scrub" Nothing, "";
    X86ExtraScrub "x86_extra_scrub" Nothing, "";
}

impl Opt {
    pub(crate) const FILTERS: [Self; 3] = [Self::Filter, Self::FilterOut, Self::FilterOutAfter];

    /// What every generator accepts after its own options, in the order recorded.
    pub(crate) const SHARED: &[Self] = &[
        Self::Filter,
        Self::FilterOut,
        Self::FilterOutAfter,
        Self::IncludeGeneratedFuncs,
        Self::Enable,
        Self::Disable,
        Self::ReplaceValueRegex,
        Self::NamePrefix,
        Self::GlobalValueRegex,
        Self::GlobalHexValueRegex,
        Self::NoFooter,
        Self::Version,
    ];

    /// Switches that undo each other. The second of each pair is the default.
    pub(super) const PAIRS: [(Self, Self); 3] = [
        (Self::Disable, Self::Enable),
        (Self::NoScrubSp, Self::ScrubSp),
        (Self::ScrubRip, Self::NoScrubRip),
    ];

    pub(crate) fn arg(self) -> Arg {
        let Spec { name, takes, help } = self.spec();
        let short = (self == Self::PreserveNames).then_some('p');
        let arg = Arg::new(name)
            .long(name)
            .short(short)
            .help(help)
            .hide(help.is_empty())
            .overrides_with(name);
        match takes {
            Takes::Nothing => arg
                .action(ArgAction::Set)
                .num_args(0)
                .default_missing_value(""),
            Takes::Value(value) => arg.value_name(value).allow_hyphen_values(true),
            Takes::Each(value) => Arg::new(name)
                .long(name)
                .help(help)
                .value_name(value)
                .allow_hyphen_values(true)
                .action(ArgAction::Append),
            Takes::List(value) => arg.value_name(value).num_args(1..),
            Takes::Choice(values) => {
                let parser = clap::builder::PossibleValuesParser::new(values);
                arg.value_name("MODE")
                    .num_args(0..=1)
                    .value_parser(parser)
                    .default_missing_value(values[0])
            }
            Takes::Version => {
                let parser = |text: &str| text.parse::<i64>().map(|number| number.to_string());
                arg.value_name("N")
                    .num_args(0..=1)
                    .allow_negative_numbers(true)
                    .value_parser(parser)
            }
        }
    }
}
