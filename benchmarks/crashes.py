"""Kill `horme learn` at random moments. The memory must open each time, and hold the last whole save."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import horme.cli
import horme.robot
import horme.shell
from horme.memory import folder
from horme.world.gym import World

PURPOSE = "env: FrozenLake-v1\nmissions: {cross: observation == 15}\n"
SAVE_EVERY = 0.002  # seconds, so that many kills land inside a save
LONGEST_RUN = 0.3
EARLY = 0.15  # the share of kills that are timed from the start, and not from the first step
RUNS = 10  # that resume one memory


class Kill(NamedTuple):
    moment: str
    lost_steps: int
    lost_seconds: float  # since the first step that was not saved


def child(log, *arguments):
    """The real command, with frequent saves, and each step and save written to a log."""
    events = Path(log).open("w", 1)  # noqa: SIM115
    step, save = World.step, horme.robot.Robot.save

    def logged_step(world, code):
        events.write(f"step {time.time()}\n")
        return step(world, code)

    def logged_save(robot, path):
        events.write(f"saving {robot.steps}\n")
        save(robot, path)
        events.write(f"saved {robot.steps}\n")

    World.step, horme.robot.Robot.save, horme.shell.SAVE_EVERY = logged_step, logged_save, SAVE_EVERY
    print("ready", flush=True)
    horme.cli.app(list(arguments))


def kill(memory, purpose, rng):
    """Start a run, kill it, and check what it left."""
    before, log = saved_steps(memory), purpose.with_name("log")
    command = [sys.executable, __file__, "--child", log, "learn", purpose, "--out", memory, "--minutes", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        run.stdout.readline()
        if rng.random() > EARLY:
            while run.poll() is None and not log.stat().st_size:
                time.sleep(0.01)
        time.sleep(rng.uniform(0, LONGEST_RUN))
        was_running = run.poll() is None
        run.kill()
        killed = time.time()
        assert was_running, f"the run ended by itself: {run.stderr.read()}"

    events = [line.split() for line in log.read_text().split("\n")[:-1]]
    begun, done, times = (
        [float(x) for name, x in events if name == kind] for kind in ("saving", "saved", "step")
    )
    now = saved_steps(memory)
    assert now in [[before, *done][-1], *begun[-1:]], f"it holds step {now}, and saved step {done[-1:]}"
    lost = times[now - before :]
    result = Kill(
        "inside a save" if len(begun) > len(done) else "between saves" if times else "while starting",
        len(lost),
        killed - lost[0] if lost else 0.0,
    )
    assert result.lost_seconds <= 60, f"it lost {result.lost_seconds:.0f} seconds"
    return result


def saved_steps(memory):
    folder.check_target(memory)  # raises if the folder is damaged
    return horme.load(memory).steps if folder.is_memory(memory) else 0


def kills(count, seed, scratch):
    rng, purpose = random.Random(seed), Path(scratch, "lake.yaml")
    for number in range(count):
        memory = Path(scratch, f"memory-{number // RUNS}")
        # Every other run brings a new purpose, which must not cost the old one.
        purpose.write_text(f"{PURPOSE}# version {number // 2}\n")
        before = purposes(memory)
        yield kill(memory, purpose, rng)
        assert purposes(memory) >= before, "a purpose was lost"


def purposes(memory):
    return {file.read_text() for file in memory.glob("purpose*.yaml")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = list(kills(options.kills, options.seed, scratch))
    print(f"The memory was sound after each of {len(results)} kills.")
    for moment in sorted({result.moment for result in results}):
        _, steps, seconds = zip(*(result for result in results if result.moment == moment), strict=True)
        print(f"{len(steps)} {moment}: at most {max(steps)} steps and {max(seconds):.2f} seconds lost")


if __name__ == "__main__":
    child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
