"""recheck review, which needs only git."""

from __future__ import annotations

import random
from functools import partial

from harness import Bench, duration, generated_tests, write
from made_up import llc_test

FORMATS = ["text", "markdown", "html", "json"]


def many_tests(bench: Bench) -> None:
    """The changes are those between two releases."""
    older = bench.args.older_tests
    paths = [path for paths in generated_tests(older).values() for path in paths]
    new = bench.read(path for path in paths if (bench.args.tests / path).exists())
    changed = [path for path, text in new.items() if text != (older / path).read_bytes()]
    changed = random.Random(bench.args.seed).sample(changed, min(len(changed), bench.scaled(1000)))
    folder = bench.new_folder({})
    bench.commit(folder, {path: (older / path).read_bytes() for path in changed})
    write(folder, {path: new[path] for path in changed})

    review = partial(bench.time, bench.args.recheck, "review", "--output-format", cwd=folder)
    diff, *reviews = bench.medians(
        partial(bench.time, "git", "diff", cwd=folder), *(partial(review, name) for name in FORMATS)
    )
    for name, seconds in zip(FORMATS, reviews):
        bench.comparison(f"review, {len(changed):,} changed tests: {name}", seconds, "git diff", diff)


def long_function(bench: Bench) -> None:
    def seconds(size: int) -> float:
        old = [f"addi a{n % 8}, a{n % 5}, {n}" for n in range(size)]
        new = [line.replace("addi", "xori") if n % 10 == 0 else line for n, line in enumerate(old)]
        for n in range(0, size - 1, 7):
            new[n], new[n + 1] = new[n + 1], new[n]
        head, tail = "define void @f() {\n; CHECK-LABEL: f:\n", "  ret void\n}\n"
        before, after = (
            head + "".join(f"; CHECK-NEXT:    {it}\n" for it in lines) + tail for lines in (old, new)
        )
        folder = bench.new_folder({})
        bench.commit(folder, llc_test(before))
        write(folder, llc_test(after))
        return bench.medians(lambda: bench.time(bench.args.recheck, "review", cwd=folder))[0]

    size = bench.scaled(20_000)
    small, large = seconds(size), seconds(10 * size)
    cells = {"Work": f"review, a function of {size:,} lines", "recheck": duration(small)}
    bench.row(cells | {"At ten times the size": duration(large), "Ratio": f"{large / small:.1f}"})
