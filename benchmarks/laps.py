"""Time programs side by side: each runs in its own process and environment, and they take turns, a lap at a time.

A side's script ends with `serve`. This module needs only the standard library, as peers' environments import it.
"""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

# `seconds`, the process's `peak_gb` so far, and whatever the side adds.
Lap = dict[str, Any]


class Side(NamedTuple):
    """A function of a script in this folder, with JSON-ready arguments."""

    script: str
    function: str
    arguments: Mapping[str, Any]
    python: str = sys.executable


def race(sides: Mapping[str, Side]) -> dict[str, list[Lap]]:
    """Each side's laps. Only one side is ever at work, setting up included."""
    laps: dict[str, list[Lap]] = {name: [] for name in sides}
    running = {}
    for name, side in sides.items():
        command = [side.python, str(Path(__file__).with_name(side.script))]
        running[name] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        laps[name] += _next_lap(running[name], json.dumps([side.function, side.arguments]))
    while running := {name: process for name, process in running.items() if process.returncode is None}:
        for name, process in running.items():
            laps[name] += _next_lap(process, "")
    return laps


def _next_lap(process: subprocess.Popen, line: str) -> list[Lap]:
    time.sleep(0.05)  # the last side's threads may still be spinning
    print(line, file=process.stdin, flush=True)
    if reply := process.stdout.readline():
        return [json.loads(reply)]
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return []


def serve(*functions: Callable[..., None]) -> None:
    """Run the function that `race` asks for."""
    name, arguments = json.loads(sys.stdin.readline())
    sys.stdout = sys.stderr  # the real one carries the laps
    os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HAYSTACK_TELEMETRY_ENABLED": "False"}
    {function.__name__: function for function in functions}[name](**arguments)


@contextmanager
def lap() -> Iterator[Lap]:
    """Time the block, report it, and wait for the other sides."""
    result: Lap = {}
    started = time.perf_counter()
    yield result
    result["seconds"] = time.perf_counter() - started
    # Not RUSAGE_SELF, which starts from the peak of the process that launched this one.
    own = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    result["peak_gb"] = max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * 1024 / 1e9
    print(json.dumps(result), file=sys.__stdout__, flush=True)
    sys.stdin.readline()
