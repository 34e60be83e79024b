"""The headline ratios, over several samples or rounds."""

from __future__ import annotations

import statistics
from collections import defaultdict

from harness import ANY_STATUS, Bench, Timing
from made_up import make_stale


def spread(values: list[float], unit: str) -> str:
    return f"{statistics.median(values):.2f}{unit} ({min(values):.2f} to {max(values):.2f})"


def ranges(bench: Bench) -> None:
    """llc tests against the scripts, for each folder of tools."""
    samples = [bench.regenerated(bench.sample("llc", number=n)) for n in range(bench.args.samples)]
    for folder in [bench.args.llvm_bin, *bench.args.other_bin]:
        bench.use_tools(folder)
        found: dict[str, list[float]] = defaultdict(list)
        for files in samples:
            scripts = bench.scripts(files)
            found["scripts"].append(scripts)
            cold = bench.recheck(files, cold=True).seconds
            found["cold"].append(scripts / cold)
            found["warm"].append(scripts / bench.recheck(files, cold=False, repeat=3).seconds)
            stale = bench.recheck(make_stale(files), cold=True).seconds
            found["stale"].append(scripts / stale)
            found["extra"].append(100 * (stale / cold - 1))
        bench.row(
            {
                "llc": str(folder),
                "Tests in each sample": ", ".join(str(len(files)) for files in samples),
                "Scripts": spread(found["scripts"], " s"),
                "Cold": spread(found["cold"], "x"),
                "All stale": spread(found["stale"], "x"),
                "All stale over cold": spread(found["extra"], "%"),
                "Warm": spread(found["warm"], "x"),
            }
        )
    bench.use_tools(bench.args.llvm_bin)


def against_baseline(bench: Bench) -> None:
    files = make_stale(bench.regenerated(bench.sample("llc")))
    new, old = bench.medians(
        lambda: bench.recheck(files, cold=True),
        lambda: bench.recheck(files, cold=True, program=bench.args.baseline),
    )
    bench.comparison(f"llc, {len(files)} tests: all stale, cold", new, "the baseline", old)


def compare(bench: Bench) -> None:
    """`recheck compare` against `--check`, with an empty cache and with the old side in it."""
    tests = bench.lay_out(bench.regenerated(bench.sample("llc")))

    def run(*args: str, cold: bool) -> Timing:
        if cold:
            bench.empty_cache()
        command = [bench.args.recheck, *args, f"-j{bench.args.jobs}", tests]
        return bench.time(*command, cwd=bench.tree, statuses=ANY_STATUS)

    check, cold, again = bench.medians(
        lambda: run("--check", cold=True),
        lambda: run("compare", "--flag=-enable-misched=false", cold=True),
        # Another spelling is another command to the cache, as a rebuilt tool's would be.
        lambda: run("compare", "--flag=-enable-misched=0", cold=False),
    )
    bench.comparison("compare: cold", cold, "--check, cold", check)
    bench.comparison("compare: the old side cached", again, "--check, cold", check)
