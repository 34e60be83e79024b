"""The headline ratios, over several samples or rounds."""

from __future__ import annotations

from collections import defaultdict

from harness import Bench
from made_up import make_stale


def spread(values: list[float], unit: str) -> str:
    return f"{min(values):.2f} to {max(values):.2f}{unit}"


def ranges(bench: Bench) -> None:
    """llc tests against the scripts, for each folder of tools."""
    samples = [bench.regenerated(bench.sample("llc", number=n)) for n in range(bench.args.samples)]
    for folder in [bench.args.llvm_bin, *bench.args.other_bin]:
        bench.use_tools(folder)
        found: dict[str, list[float]] = defaultdict(list)
        for files in samples:
            scripts = bench.scripts(files)
            found["scripts"].append(scripts)
            found["cold"].append(scripts / bench.recheck(files, cold=True).seconds)
            found["warm"].append(scripts / bench.recheck(files, cold=False, repeat=3).seconds)
            found["stale"].append(scripts / bench.recheck(make_stale(files), cold=True).seconds)
        bench.row(
            {
                "llc": str(folder),
                "Tests in each sample": ", ".join(str(len(files)) for files in samples),
                "Scripts": spread(found["scripts"], " s"),
                "Cold": spread(found["cold"], "x"),
                "All stale": spread(found["stale"], "x"),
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
