"""What `learn` and `live` share: a run that holds a memory folder's lock, and saves and reports to it."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from horme.cli.progress import Gauge, showing
from horme.cli.running import say
from horme.cli.text import command_line, count
from horme.shell import Budget

if TYPE_CHECKING:
    from horme.robot import Robot


class Run:
    """One run in the folder `out`, within a budget."""

    robot: "Robot"

    def __init__(
        self, out: Path, steps: int | None, minutes: float | None, *, clips: bool, logs: Path | None = None
    ) -> None:
        self.unlimited, self.interrupted = Budget(steps, minutes).unlimited, False
        self._out, self._steps, self._minutes, self._clips = out, steps, minutes, clips
        self._logs = logs
        self._report: Path | None = None
        self._cpu = time.process_time()

    @contextmanager
    def opened(
        self, purpose: Path | None, seed: int | None, domain: str | None, *, render: bool, move: bool = False
    ) -> Iterator["Robot"]:
        """The robot in the folder, or a new one for `purpose`, with the folder locked."""
        from horme.memory import folder
        from horme.robot import Robot, load
        from horme.world.offscreen import IF_OFFERED

        mode = "human" if render else IF_OFFERED if self._clips else None
        options: dict[str, Any] = {"domain": domain, "render_mode": mode, "move": move}
        out, existed = self._out, self._out.exists()
        folder.check_target(out)
        with ExitStack() as stack:
            # Made before the lock makes the folder, so that bad input leaves none.
            if purpose and not folder.is_memory(out):
                robot = stack.enter_context(Robot(purpose, seed=seed or 0, **options))
            stack.enter_context(folder.lock(out))
            if not purpose or folder.is_memory(out):  # perhaps only now, if another run has just ended
                # The folder's own copy must still find `file.py` beside the original.
                if purpose and purpose.resolve() == (out / folder.PURPOSE).resolve():
                    purpose = None
                robot = stack.enter_context(load(out, purpose=purpose, seed=seed, **options))
                _ = robot.world  # a wrong world is refused before anything is said or written
                say(f"Resuming {out} at step {robot.steps:,}.")
            self.robot, self._first_step, self._first_reset = robot, robot.steps, robot.resets
            try:
                yield robot
            except BaseException:
                # Some faults show only at the first step. An empty memory would refuse the mended world.
                if not existed and not robot.steps and not len(robot.mind.experience.steps()):
                    shutil.rmtree(out, ignore_errors=True)
                raise

    def study(self, data: list[Path]) -> None:
        """Learn from recordings until done or Ctrl-C, and save."""
        robot, gauges = self.robot, [Gauge("study", None, "reading")]
        before = len(robot.mind.experience.steps())
        try:
            with showing(lambda: gauges) as show:

                def progress(share: float) -> None:
                    gauges[0] = Gauge("study", share, f"{share:.0%} of the lessons")
                    show()

                robot.study(*data, progress=progress)
            say(
                f"Studied the data, which added {count(len(robot.mind.experience.steps()) - before, 'step')}."
            )
        except KeyboardInterrupt:
            self.interrupted = True
        robot.save(self._out)

    def carry_out(self, activity: Callable[..., object], name: str, more: Callable[[], list[Gauge]]) -> None:
        """Call the robot's `learn` or `live` until the budget is spent or Ctrl-C, showing its progress."""
        from horme.interplay import TensorBoard
        from horme.memory.folder import is_memory
        from horme.motivation.slips import slips
        from horme.report import Reporter, filming
        from horme.robot import load

        robot, out, began = self.robot, self._out, time.monotonic()
        for slip in slips(robot.scope, robot.mind.time_limit, robot.mind.experience.rows):
            say(f"Notice: {slip}")

        def gauges() -> list[Gauge]:
            steps, minutes = robot.steps - self._first_step, (time.monotonic() - began) / 60
            spent = (steps, self._steps), (minutes, self._minutes)
            share = max((used / allowed for used, allowed in spent if allowed), default=None)
            reading = f"{count(robot.steps, 'step')}, {count(robot.resets, 'reset')}"
            return [Gauge(name, share, reading), *more()]

        reporter = Reporter(out)
        try:
            with (
                filming(robot, out) if self._clips else nullcontext(),
                TensorBoard(robot, self._logs) if self._logs else nullcontext() as log,
                showing(gauges) as show,
            ):

                def progress(_: object) -> None:
                    show()
                    if log:
                        log()
                    reporter.tick()

                activity(self._steps, minutes=self._minutes, out=out, progress=progress)
        except KeyboardInterrupt:
            if not is_memory(out):
                raise
            # Read back, because a second Ctrl-C can cut the last save short.
            self.robot, self.interrupted = load(out), True
        finally:
            self._report = reporter.finish()

    def say_how_to_resume(self, *words: object) -> None:
        saved = f"The memory is saved at step {self.robot.steps:,}"
        say(f"Interrupted. {saved}. To resume: {command_line(*words)}")

    def totals(self) -> dict[str, Any]:
        return {
            "memory": str(self._out),
            "report": self._report and str(self._report),
            "steps": self.robot.steps,
            "new_steps": self.robot.steps - self._first_step,
            "resets": self.robot.resets,
            "new_resets": self.robot.resets - self._first_reset,
            "cpu_seconds": round(time.process_time() - self._cpu, 2),
            "interrupted": self.interrupted,
        }


def where_to_look(totals: Mapping[str, Any]) -> list[str]:
    return [f"Report: {totals['report']}"] if totals["report"] else []


@contextmanager
def changing(memory: Path, domain: str | None, *, move: bool = False) -> Iterator["Robot"]:
    """The robot in an existing memory, which stays locked so that no run's save is lost to this one's."""
    from horme.memory import folder
    from horme.robot import load

    folder.check_exists(memory)
    with folder.lock(memory), load(memory, domain=domain, move=move) as robot:
        yield robot
