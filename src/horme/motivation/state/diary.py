"""What the robot chose and why, and the avoidances that it broke."""

from dataclasses import dataclass, field
from typing import Any

RECENT = 20
SAMPLES = 200  # of a topic's interest, at most

Terms = dict[str, tuple[float, float]]


@dataclass
class Diary:
    choices: int = 0
    served: dict[str, int] = field(default_factory=dict)  # how often each desire was chosen
    paid: dict[str, int] = field(default_factory=dict)  # and became true, in life
    recent: list[dict[str, Any]] = field(default_factory=list)
    violations: dict[str, list[int]] = field(default_factory=dict)  # by avoidance: times, and the last step
    interest: dict[str, list[list[float]]] = field(default_factory=dict)  # for each topic: step and interest

    def found_interesting(self, step: int, interests: dict[str, float]) -> None:
        """Sample each topic's interest, the more sparsely the longer it has been known."""
        for name, interest in interests.items():
            samples = self.interest.setdefault(name, [])
            if not samples or step >= samples[-1][0] + 20 + (step - samples[0][0]) / 20:
                self.interest[name] = [*samples[1 - SAMPLES :], [step, round(interest, 4)]]

    def chose(
        self, step: int, name: str, options: dict[str, Terms], *, urgent: bool = False, goal: str = ""
    ) -> None:
        self.choices += 1
        self.served[name] = self.served.get(name, 0) + 1
        entry = {"step": step, "desire": name, "goal": goal, "urgent": urgent, "options": options}
        self.recent = [*self.recent[1 - RECENT :], entry]

    def add(self, other: "Diary", delay: int) -> None:
        """Take in what another mind chose and broke, `delay` steps later than it counted."""
        self.choices += other.choices
        for own, theirs in (self.served, other.served), (self.paid, other.paid):
            own |= {name: own.get(name, 0) + times for name, times in theirs.items()}
        self.recent = [*self.recent, *(e | {"step": e["step"] + delay} for e in other.recent)][-RECENT:]
        for name, (times, step) in other.violations.items():
            self.violations[name] = [self.violations.get(name, [0])[0] + times, step + delay]
        for name, samples in other.interest.items():
            self.found_interesting(int(samples[-1][0]) + delay, {name: samples[-1][1]})

    def was_paid(self, name: str) -> None:
        self.paid[name] = self.paid.get(name, 0) + 1

    def broke(self, step: int, names: set[str]) -> None:
        for name in sorted(names):
            self.violations[name] = [self.violations.get(name, [0])[0] + 1, step]
