//! The command line, and what it means for the library.

pub(crate) mod selection;
pub(crate) mod tools;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches};
use recheck::{Builder, Choice, Generator, Options, PrefixGoal, Regenerator};

const ANY_SCRIPT: &str = "update_any_test_checks";

/// Regenerates the FileCheck assertions in LLVM tests.
#[derive(clap::Parser)]
#[command(
    name = "recheck",
    version,
    disable_version_flag = true,
    args_override_self = true
)]
#[command(
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    disable_help_subcommand = true
)]
#[command(
    max_term_width = 110,
    after_help = "Exit status: 0 if all went well, 1 if --check or --diff found stale tests, 2 on any error."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) subcommand: Option<Subcommand>,

    #[command(flatten)]
    pub(crate) selection: selection::SelectionArgs,

    /// Read the test at PATH from standard input, and print its new text
    #[arg(long, value_name = "PATH", help_heading = "Choosing tests")]
    #[arg(conflicts_with_all = ["paths", "failed", "since", "staged", "unmerged", "stat", "output_format"])]
    pub(crate) stdin_filename: Option<PathBuf>,
    /// Write nothing; list stale tests
    #[arg(long)]
    pub(crate) check: bool,
    /// Write nothing; print a patch
    #[arg(long)]
    pub(crate) diff: bool,
    /// Sum up what changed, as `recheck review` does
    #[arg(long)]
    pub(crate) stat: bool,
    /// Rewrite only the functions whose old checks fail
    #[arg(long)]
    only_failing: bool,
    /// Add prefixes where RUN lines disagree
    #[arg(long)]
    fix_prefixes: bool,
    /// Choose the prefixes that make the checks shortest
    #[arg(long)]
    optimize_prefixes: bool,

    /// Show each command, each test that is left alone, and whether a stale test fails
    #[arg(short, long)]
    pub(crate) verbose: bool,

    /// Skip tests whose checks are hand-written
    #[arg(short, long, help_heading = "Choosing tests")]
    update_only: bool,

    /// Use this generator, whatever the header and the RUN lines say
    #[arg(long, value_name = "NAME", value_parser = generator_parser(), help_heading = "Choosing tests")]
    generator: Option<Generator>,
    /// When called as one of LLVM's scripts, also take tests that another generated
    #[arg(long, help_heading = "Choosing tests")]
    force_update: bool,

    /// Write a test even if it loses checks
    #[arg(long, help_heading = "Guards")]
    accept_loss: bool,
    /// Write a test even if its RUN lines then fail
    #[arg(long, help_heading = "Guards")]
    no_verify: bool,
    #[command(flatten)]
    tools: tools::ToolArgs,
    /// Write what the scripts of this release would [default: that of the checkout, or of the tool]
    #[arg(long, value_name = "N", help_heading = "Checks")]
    llvm_release: Option<u32>,

    /// How to report
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "text",
        help_heading = "Output"
    )]
    pub(crate) output_format: OutputFormat,
    /// Report only errors and stale tests
    #[arg(short, long, short_alias = 'w', help_heading = "Output")]
    pub(crate) quiet: bool,
    /// Print version
    #[arg(short = 'V', action = clap::ArgAction::Version, help_heading = "Output")]
    print_version: (),

    // Flags of LLVM's scripts that have no use of their own here.
    #[arg(long, num_args = 0.., hide = true)]
    utc_dir: Vec<PathBuf>,
    #[arg(short = 'W', value_parser = ["error"], hide = true)]
    warnings_as: Option<String>,
}

#[derive(clap::Subcommand)]
pub(crate) enum Subcommand {
    /// Show what a change did to the generated tests
    Review(crate::review::ReviewArgs),
    /// Show what another compiler or a flag would change
    Compare(Box<crate::compare::CompareArgs>),
    /// Manage the cache of tool output
    Cache {
        #[command(subcommand)]
        action: CacheAction,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Clone, Copy, clap::Subcommand)]
pub(crate) enum CacheAction {
    /// Empty the cache
    Clean,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum OutputFormat {
    Text,
    Json,
    Github,
}

fn generator_parser() -> impl TypedValueParser<Value = Generator> {
    let named = |name: String| {
        Generator::ALL
            .iter()
            .copied()
            .find(|generator| generator.name() == name)
            .ok_or("no such generator")
    };
    PossibleValuesParser::new(Generator::ALL.iter().map(|generator| generator.name()))
        .try_map(named)
}

/// The command as `recheck`.
pub(crate) fn command() -> clap::Command {
    command_for(None)
}

fn command_for(script: Option<Generator>) -> clap::Command {
    let options = recheck_checks::flags::args(script).map(|arg| arg.help_heading("Checks"));
    let command = Args::command()
        .args(options)
        .infer_long_args(script.is_some());
    with_short_help(command).mut_subcommand("compare", with_short_help)
}

/// `-h` has only the flags that stand under no heading, so that it fits one screen.
fn with_short_help(command: clap::Command) -> clap::Command {
    command.mut_args(|arg| {
        let has_heading = arg.get_help_heading().is_some();
        arg.hide_short_help(has_heading)
    })
}

impl Args {
    pub(crate) fn prefix_goal(&self) -> Option<PrefixGoal> {
        let fix = self.fix_prefixes.then_some(PrefixGoal::Fix);
        self.optimize_prefixes
            .then_some(PrefixGoal::Optimize)
            .or(fix)
    }
}

/// A parsed command line.
pub(crate) struct Invocation {
    pub(crate) args: Args,
    pub(crate) asks_for_version: bool,
    options: Options,
    /// The generator whose script the program was called as.
    script: Option<Generator>,
    is_any_script: bool,
}

impl Invocation {
    /// Exits on a bad command line, or after printing help.
    pub(crate) fn parse() -> Self {
        let words: Vec<PathBuf> = std::env::args_os().map(PathBuf::from).collect();
        let name = words
            .first()
            .and_then(|program| program.file_stem()?.to_str())
            .unwrap_or_default();
        let (script, is_any_script) = (Generator::for_script(name), name == ANY_SCRIPT);

        let matches = command_for(script).get_matches_from(&words);
        let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let asks_for_version = matches
            .get_many::<String>("version")
            .is_some_and(|values| values.len() == 0);
        if args.selection.is_empty()
            && args.stdin_filename.is_none()
            && args.subcommand.is_none()
            && !asks_for_version
        {
            let message =
                "no test or folder was given; `recheck .` takes every generated test below here";
            command_for(script)
                .error(clap::error::ErrorKind::MissingRequiredArgument, message)
                .exit();
        }
        Self {
            args,
            asks_for_version,
            options: recheck_checks::flags::options(&matches),
            script,
            is_any_script,
        }
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.args.check || self.args.diff
    }

    pub(crate) fn settings(&self) -> Builder {
        let args = &self.args;
        let choice = match (args.generator, self.script) {
            (Some(generator), _) => Choice::Force(generator),
            (None, Some(generator)) if args.force_update => Choice::Force(generator),
            (None, Some(generator)) => Choice::Only(generator),
            (None, None) => Choice::Automatic,
        };
        let mut settings = Regenerator::builder()
            .generator(choice)
            .options(self.options.clone())
            .generated_only(args.update_only || self.is_any_script)
            .only_failing(args.only_failing)
            .prefixes(args.prefix_goal())
            .verify(!args.no_verify)
            .accept_loss(args.accept_loss)
            .keep_commands(args.verbose);
        if let Some(major) = args.llvm_release {
            settings = settings.llvm_release(major);
        }
        args.tools.apply(settings)
    }
}
