"""What `horme do` takes up to its first action, beyond the world's own start. See docs/scale.md."""

import contextlib
import subprocess
import sys
import tempfile
from statistics import median

from running import arguments, print_measures, run_all
from scaling import cpu_seconds
from wide_core import memory
from worlds import EXAMPLES

import horme

REMEMBERED = 30_000
CASES = {"push": ("place", 1500), "pendulum": ("upright", 600), "taxi": ("deliver", 4000)}

WORLD = "import gymnasium, os, sys; gymnasium.make(sys.argv[1]).reset(); os._exit(0)"
# It ends at the first action, and fails if JAX has been imported by then.
DO = """
import os, sys
from horme.cli import main
from horme.world.gym import World
World.step = lambda *_: os._exit("jax" in sys.modules)
main()
"""


def seconds(*arguments):
    began = cpu_seconds()
    subprocess.run([sys.executable, "-c", *arguments], capture_output=True, check=True)
    return cpu_seconds() - began


def run(case, seed):
    (goal, steps), purpose = CASES[case], EXAMPLES / f"{case}.yaml"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        folder = memory(purpose, steps, REMEMBERED)
        env = horme.load(folder).purpose.world().env
        pairs = [(seconds(WORLD, env), seconds(DO, "do", folder, goal, f"--seed={seed}")) for _ in range(3)]
    world, do = map(median, zip(*pairs, strict=True))
    return {"the world's start": world, "`horme do`": do, "beyond it": do - world}


if __name__ == "__main__":
    print_measures(run_all(run, arguments(__doc__, CASES, seeds=1)), median, lambda _, value: f"{value:.2f}")
