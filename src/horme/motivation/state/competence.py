"""How well the robot does what a desire asks, by its own tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

WINDOW = 40
COMPETENT = 0.95
PATIENCE = 30_000  # steps without a new best before practice counts as stalled
RECHECK = 5  # tests in a row that confirm a verdict from an earlier run


@dataclass
class Record:
    """The self-tests of one goal, oldest first. Each is a fresh episode without exploration."""

    began: int
    count: int = 0
    tests: list[list[int]] = field(default_factory=list)  # step, whether met, whether true at the end
    best: float = 0.0
    best_at: int = 0
    reached: bool = False  # in some test, if only by breaking an avoidance
    owed: int = 0  # passes in a row, before practice may end

    def add(self, step: int, met: bool, kept: bool, broke: bool = False) -> None:
        """A test that `broke` an avoidance fails."""
        self.count, self.reached = self.count + 1, self.reached or bool(met)
        met, kept = met and not broke, kept and not broke
        self.owed = self.owed and (self.owed - 1 if met else RECHECK)
        self.tests = [*self.tests[-1000:], [step, int(met), int(kept)]]
        score = sum(met + kept for _, met, kept in self.tests[-WINDOW:]) / WINDOW
        if score > self.best:
            self.best, self.best_at = score, step

    def postpone(self, steps: int) -> None:
        """Allow for steps that were no practice of this goal."""
        self.began, self.best_at = self.began + steps, self.best_at + steps

    @property
    def competence(self) -> float:
        """The share of recent tests in which the goal was met."""
        recent = self.tests[-WINDOW // 2 :]
        return sum(met for _, met, _ in recent) / max(len(recent), 2)

    @property
    def chance(self) -> float:
        """Of passing the next test."""
        return latest_chance([met for _, met, _ in self.tests[-WINDOW // 2 :]])

    @property
    def ever_met(self) -> bool:
        return self.reached or self.best > 0

    @property
    def competent(self) -> bool:
        """It reliably meets the goal, and either keeps it or has stopped getting better at that."""
        results = np.array(self.tests[-2 * WINDOW :]).reshape(-1, 3)[:, 1:]
        if results[-WINDOW * 3 // 4 :].sum() == 2 * WINDOW * 3 // 4:
            return True
        met, kept = results[-WINDOW:].sum(0) / WINDOW
        settled = len(results) == 2 * WINDOW and kept <= results[:WINDOW, 1].mean()
        return bool(met >= COMPETENT and (kept >= COMPETENT or settled))

    def is_settled(self, step: int) -> bool:
        """Whether practice with no budget is done with it."""
        return (self.competent and not self.owed) or self.stalled(step)

    def stalled(self, step: int) -> bool:
        """No new best for a long while, and for as long as it took to reach the last one."""
        since = max(self.best_at, self.began)
        return step - since > max(PATIENCE, since - self.began)


def until_settled(records: list[Record], now: Callable[[], int]) -> Callable[[], bool]:
    """Tells when practice with no budget is over.

    If that is so from the outset, the world may have changed since, so the verdicts are earned again.
    """

    def is_over() -> bool:
        return all(record.is_settled(now()) for record in records)

    if is_over():
        for record in records:
            record.owed = RECHECK * record.competent
            record.postpone(now() - max(record.best_at, record.began))
    return is_over


def latest_chance(results: list[int]) -> float:
    """The share of successes, where failures before a likely breakthrough count for little."""

    def evidence(some: list[int]) -> float:
        """How likely they are, if they share one unknown chance."""
        return 1 / (len(some) + 1) / math.comb(len(some), sum(some))

    # It is as likely as not that the skill has got better at some time among them.
    shares, odds = [sum(results) / max(len(results), 2)], [evidence(results)]
    for split in range(1, len(results)):
        before, after = results[:split], results[split:]
        if (share := sum(after) / len(after)) > shares[0]:
            shares.append(share)
            odds.append(evidence(before) * evidence(after) / (len(results) - 1))
    return math.fsum(share * odd for share, odd in zip(shares, odds, strict=True)) / math.fsum(odds)


def interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a success rate."""
    z = 1.96
    centre = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)
