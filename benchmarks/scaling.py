"""Time features at their usual size and at ten times that.

A case is a function of the scale, 1 or 10. It sets up, in an empty working folder, and returns the call
to be timed:

    @case("`check`", "features, from 20")
    def check_features(scale):
        path = write_purpose(features=20 * scale)
        return lambda: horme_command("check", path)
"""

import contextlib
import re
import resource
import tempfile
from functools import partial
from pathlib import Path

from running import arguments, print_header, print_row, run_all

CASES = {}
SCALES = (1, 10)


def case(feature, grows):
    """Register a case."""

    def register(set_up):
        CASES[set_up.__name__] = (feature, grows, partial(measure, set_up))
        return set_up

    return register


def horme_command(*words):
    """Run a command in this process, and keep what it prints out of the table."""
    from typer.testing import CliRunner

    from horme.cli import app

    result = CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)
    if result.exit_code > 1:  # 1 is a goal that was not met
        raise RuntimeError(result.output)


def cpu_seconds():
    """Of this process and of the children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def timed(set_up, scale):
    """The call's CPU seconds, and the MB by which the process's memory rose during it, at most."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        call = set_up(scale)
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far
        held, start = peak_megabytes(), cpu_seconds()
        call()
        return cpu_seconds() - start, peak_megabytes() - held


def measure(set_up):
    timed(set_up, SCALES[0])  # so that imports do not flatter the ratio
    return [timed(set_up, scale) for scale in SCALES]


def run(name, _seed):
    return CASES[name][-1]()


def main(description):
    """Print a row for each case. Each has a fresh process, which times both sizes."""
    options = arguments(description, CASES, seeds=1)
    print_header("Feature", "What grows", "CPU s at 1x", "At 10x", "Ratio", "MB added at 1x", "At 10x")
    for name, runs in run_all(run, options):
        for (usual, usual_peak), (large, large_peak) in runs:
            figures = f"{usual:.3f}", f"{large:.3f}", f"{large / usual:.1f}"
            print_row(*CASES[name][:2], *figures, f"{usual_peak:.0f}", f"{large_peak:.0f}")
