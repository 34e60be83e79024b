"""Times recheck beside LLVM's scripts, lit, git and the bare commands.

Every contestant works on its own copy of a seeded sample of TESTS. docs/performance.md explains the rows.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import checkout_rows
import feature_rows
import generator_rows
import ratio_rows
import review_rows
import schedule_rows
from harness import GENERATORS, ROOT, Bench


class Group(NamedTuple):
    rows: Callable[[Bench], None]
    # The option without which it cannot run.
    needs: str | None = None


GROUPS = {
    **{name: Group(partial(generator_rows.sampled, name=name, generators=[name])) for name in GENERATORS},
    "mixed": Group(partial(generator_rows.sampled, name="mixed", generators=GENERATORS)),
    "single": Group(generator_rows.single_files),
    "synthetic": Group(generator_rows.long_functions),
    "scaling": Group(generator_rows.scaling),
    "hook": Group(generator_rows.hook),
    "memory": Group(generator_rows.memory),
    "library": Group(generator_rows.library),
    "ranges": Group(ratio_rows.ranges),
    "compare": Group(ratio_rows.compare),
    "many-cores": Group(schedule_rows.many_cores),
    "baseline": Group(ratio_rows.against_baseline, "baseline"),
    "start": Group(checkout_rows.start, "checkout"),
    "failed": Group(checkout_rows.failed, "checkout"),
    "review": Group(review_rows.many_tests, "older_tests"),
    "review-scaling": Group(review_rows.long_function),
    "features": Group(feature_rows.features),
    "selection": Group(feature_rows.selection),
}


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        if not os.path.exists(text):
            raise argparse.ArgumentTypeError(f"{text} does not exist")
        return Path(text).absolute()

    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("tests", type=path, metavar="TESTS", help="a folder of LLVM's tests")
    add("scripts", type=path, metavar="UTILS", help="LLVM's llvm/utils")
    add("--only", nargs="+", choices=GROUPS, metavar="ROWS", help=f"some of: {', '.join(GROUPS)}")
    add("--count", type=int, default=200, help="tests in each sample")
    add("--samples", type=int, default=3, help="samples for `ranges`")
    add("--rounds", type=int, default=5, help="runs of each contestant, where a median is taken")
    add("--scale", type=float, default=1, help="a factor for the size of the inputs that are made up")
    add("--seed", default="", help="picks other samples")
    add("--jobs", type=int, default=os.cpu_count())
    add("--recheck", type=path, help="default: a release build of this checkout")
    add("--baseline", type=path, metavar="RECHECK", help="an older recheck to compare with")
    add("--other-bin", type=path, action="append", default=[], metavar="DIR", help="more tools for `ranges`")
    add("--older-tests", type=path, metavar="DIR", help="TESTS as an earlier release had them")
    add("--checkout", type=path, metavar="DIR", help="an LLVM checkout, which gets a folder for a while")
    add("--build", type=Path, default="build", metavar="DIR", help="its build, with X86 and RISC-V")
    args = parser.parse_args()

    if not (args.scripts / "update_any_test_checks.py").exists():
        parser.error(f"{args.scripts} has no update_any_test_checks.py")
    lacking = {name: it.needs for name, it in GROUPS.items() if it.needs and not getattr(args, it.needs)}
    args.only = args.only or [name for name in GROUPS if name not in lacking]
    for name in lacking.keys() & args.only:
        parser.error(f"`{name}` needs --{lacking[name].replace('_', '-')}")
    return args


def main() -> None:
    args = parse_arguments()
    args.llvm_bin = Path(subprocess.check_output([ROOT / "scripts/llvm-bin"], text=True).strip())
    os.environ["RECHECK_LLVM_BIN"] = str(args.llvm_bin)
    if not args.recheck:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
        args.recheck = ROOT / "target/release/recheck"

    with tempfile.TemporaryDirectory() as work:
        bench = Bench(args, Path(work))
        for name in args.only:
            start = time.perf_counter()
            with bench.attempt(name):
                GROUPS[name].rows(bench)
            print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    sys.exit(bench.has_failed)


if __name__ == "__main__":
    main()
