"""What the robot chose and why, and the avoidances that it broke."""

from dataclasses import dataclass, field
from typing import Any

RECENT = 20

Terms = dict[str, tuple[float, float]]


@dataclass
class Diary:
    choices: int = 0
    recent: list[dict[str, Any]] = field(default_factory=list)
    violations: dict[str, list[int]] = field(default_factory=dict)  # for each avoidance: times, and the last step

    def chose(self, step: int, name: str, options: dict[str, Terms], *, urgent: bool = False, goal: str = "") -> None:
        self.choices += 1
        entry = {"step": step, "desire": name, "goal": goal, "urgent": urgent, "options": options}
        self.recent = [*self.recent[1 - RECENT :], entry]

    def broke(self, step: int, name: str) -> None:
        self.violations[name] = [self.violations.get(name, [0])[0] + 1, step]
