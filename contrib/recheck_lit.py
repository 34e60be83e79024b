"""Lets `lit --update-tests` regenerate failing tests with recheck.

Copy this file next to lit.cfg.py, and add these lines to that:

    import os, sys
    sys.path.append(os.path.dirname(__file__))
    import recheck_lit
    recheck_lit.install(lit_config)
"""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any


def install(lit_config: Any) -> None:
    """Puts recheck ahead of LLVM's own updater, as lit stops at the first that answers."""
    if getattr(lit_config, "update_tests", False):
        lit_config.test_updaters.insert(0, update)


def update(_result: object, test: Any, _commands: object) -> str | None:
    """Returns what to add to the test's output, or None if its checks are not generated."""
    # lit's PATH leads to the tools under test, and the user's to recheck.
    path = os.pathsep.join([test.config.environment.get("PATH", ""), os.environ.get("PATH", "")])
    folder = getattr(test.config, "llvm_tools_dir", None)
    tools = ["--llvm-bin", folder] if folder else []
    command = ["recheck", "--update-only", "--output-format=json", *tools, "--", test.getFilePath()]
    environment = {**os.environ, **test.config.environment, "PATH": path}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    lines = finished.stderr.splitlines()
    for message in map(json.loads, finished.stdout.splitlines()):
        if message["type"] == "updated":
            lines.append(f"updated {message['path']}")
        elif message["type"] in ("warning", "error"):
            lines.append(f"{message['type']}: {message['message']}")
    return "\n".join(f"recheck: {line}" for line in lines) or None
