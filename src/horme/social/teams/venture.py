"""A goal of the whole team through one episode: where it stands, judged by every member's observations."""

from collections.abc import Mapping

from horme.arrays import Array
from horme.motivation.acting.pursuit import Course, Outcome
from horme.social.teams.seat import Seat
from horme.social.teams.shares import Goal, Share, Survey


class Venture:
    """A personal share must be true for every member; for one that has left, as of its last observation."""

    def __init__(self, survey: Survey, goal: Goal, variables: dict[str, Array]) -> None:
        self.goal, self.variables, self.desire = goal, variables, next(iter(goal.values()))
        self.stages = [survey.split(goal, stage) for stage in range(len(self.desire.stages))]
        self.stage = self.held = self.times_met = 0
        self.margins: dict[Share, float] = {}
        self._course, self._steps, self._has_ended = Course(self.desire, variables), -1, False

    @property
    def is_met(self) -> bool:
        return self.desire.hold is not None and self.held >= self.desire.hold

    def is_true(self, share: Share) -> bool:
        return self.margins.get(share, 0) > 0

    def observe(self, seats: Mapping[str, Seat], seeing: list[str]) -> None:
        """`seeing` are the members that have just had an observation."""

        def margin(share: Share) -> float:
            return min(
                float(
                    clause.margin(
                        seats[name].row[None], seats[name].situation.previous[None], self.variables
                    )[0]
                )
                for name in (seats if share.is_personal else seeing)
                for clause in share.clauses[name].values()
            )

        while True:
            self.margins = {share: margin(share) for share in self.stages[self.stage]}
            if min(self.margins.values()) <= 0 or self.stage == len(self.stages) - 1:
                break
            self.stage += 1
        self._steps += 1
        self.held = self.held + 1 if min(self.margins.values()) > 0 else 0
        self.times_met += self.held == self.desire.hold
        self._course.note(self._steps, self.held, [seats[name].situation.avoidances for name in seeing])
        self._has_ended |= any(seats[name].row[-1] for name in seeing)

    def outcome(self) -> Outcome:
        """The verdict, if the latest observations are the last. Any member's termination counts as one."""
        return self._course.outcome(
            self._steps, terminated=self._has_ended, margin=min(self.margins.values())
        )
