//! The options of the checks as clap's arguments, for a command line of your own.

use clap::{Arg, ArgMatches};

use crate::settings::options::Opt;
use crate::{Generator, Options};

/// The arguments of one generator, or of all.
pub fn args(generator: Option<Generator>) -> impl Iterator<Item = Arg> {
    let accepted =
        generator.map_or_else(|| Opt::ALL.to_vec(), |generator| generator.row().accepted());
    accepted.into_iter().map(Opt::arg)
}

/// The options among `matches`, whose command has [`args`].
pub fn options(matches: &ArgMatches) -> Options {
    Options::from_matches(matches)
}
