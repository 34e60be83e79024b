"""recheck in a checkout with a build, where it asks lit."""

from __future__ import annotations

import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Bench, Failure, Files, Timing, generated_tests, write
from made_up import make_fail

TARGETS = ["RISCV", "X86"]


class Scratch:
    """Up-to-date copies of some llc tests, in a folder of their own within the suite."""

    def __init__(self, bench: Bench, folder: Path) -> None:
        self.bench, self.folder, self.root = bench, folder, bench.args.checkout
        self.lit = [self.root / bench.args.build / "bin/llvm-lit", f"-j{bench.args.jobs}"]
        folders = [self.root / "llvm/test/CodeGen" / target for target in TARGETS]
        paths = [folder / path for folder in folders for path in generated_tests(folder)["llc"]]
        sample = random.Random(bench.args.seed).sample(paths, min(len(paths), bench.args.count))
        write(folder, {Path(f"{n}-{path.name}"): path.read_bytes() for n, path in enumerate(sample)})
        self.files: Files = bench.up_to_date(folder.relative_to(self.root), self.root)

    def recheck(self, *args: str | Path, cold: bool, program: Path | None = None) -> Timing:
        if cold:
            self.bench.empty_cache()
        return self.bench.time(*self.bench.command(program), *args, cwd=self.root)


def record_of(bench: Bench) -> Path:
    return Path(bench.args.checkout, bench.args.build, "test/.lit_test_times.txt")


@contextmanager
def scratch(bench: Bench) -> Iterator[Scratch]:
    """Leaves the checkout, and lit's record of its last run, as they were."""
    record = record_of(bench)
    saved = record.read_bytes() if record.exists() else None
    with tempfile.TemporaryDirectory(prefix="bench-", dir=bench.args.checkout / "llvm/test") as folder:
        try:
            yield Scratch(bench, Path(folder))
        finally:
            shutil.rmtree(record.parent / Path(folder).name, ignore_errors=True)
            record.unlink(missing_ok=True)
            if saved is not None:
                record.write_bytes(saved)


def start(bench: Bench) -> None:
    with scratch(bench) as tests:
        by_size = sorted(tests.files, key=lambda path: len(tests.files[path]))
        small = by_size[len(by_size) // 4]
        first, again, lit = bench.medians(
            lambda: tests.recheck(small, cold=True),
            lambda: tests.recheck(small, cold=False),
            lambda: bench.time(*tests.lit, "--show-tests", small, cwd=tests.root),
        )
        bench.comparison("checkout, one up-to-date test: empty cache", first, "lit's start", lit)
        bench.comparison("checkout, one up-to-date test: cached", again, "lit's start", lit)
        if bench.args.baseline:
            new, old = bench.medians(
                lambda: tests.recheck(*tests.files, cold=True),
                lambda: tests.recheck(*tests.files, cold=True, program=bench.args.baseline),
            )
            bench.comparison(f"checkout, {len(tests.files)} tests: cold", new, "the baseline", old)


def failed(bench: Bench) -> None:
    """One test in twenty has failed."""
    with scratch(bench) as tests:
        broken = make_fail(dict(list(tests.files.items())[::20]))
        write(tests.root, broken)
        bench.time(*tests.lit, tests.folder, cwd=tests.root, statuses=[1])
        record = record_of(bench).read_bytes()

        def mend(*command: str | Path, status: int = 0) -> Timing:
            write(tests.root, broken)
            record_of(bench).write_bytes(record)
            bench.empty_cache()
            timing = bench.time(*command, tests.folder, cwd=tests.root, statuses=[status])
            if any(b"bogus" in (tests.root / path).read_bytes() for path in broken):
                raise Failure(f"{command[0]} left a test failing")
            return timing

        cold, lit = bench.medians(
            lambda: mend(*bench.command(), "--failed"),
            lambda: mend(*tests.lit, "--update-tests", "--filter-failed", status=1),
        )
        work, rival = f"--failed, {len(broken)} of {len(tests.files)} tests", "lit --update-tests"
        bench.comparison(f"{work}: empty cache", cold, rival, lit)
