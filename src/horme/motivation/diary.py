"""What the robot chose and why, and the avoidances that it broke."""

from dataclasses import dataclass, field
from typing import Any

RECENT = 20

Terms = dict[str, tuple[float, float]]


@dataclass
class Diary:
    choices: int = 0
    served: dict[str, int] = field(default_factory=dict)  # how often each desire was chosen
    paid: dict[str, int] = field(default_factory=dict)  # and became true, in life
    recent: list[dict[str, Any]] = field(default_factory=list)
    violations: dict[str, list[int]] = field(
        default_factory=dict
    )  # for each avoidance: times, and the last step

    def chose(
        self, step: int, name: str, options: dict[str, Terms], *, urgent: bool = False, goal: str = ""
    ) -> None:
        self.choices += 1
        self.served[name] = self.served.get(name, 0) + 1
        entry = {"step": step, "desire": name, "goal": goal, "urgent": urgent, "options": options}
        self.recent = [*self.recent[1 - RECENT :], entry]

    def was_paid(self, name: str) -> None:
        self.paid[name] = self.paid.get(name, 0) + 1

    def broke(self, step: int, names: set[str]) -> None:
        for name in sorted(names):
            self.violations[name] = [self.violations.get(name, [0])[0] + 1, step]
