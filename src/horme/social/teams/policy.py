"""What `Team.pursue` returns: every member's raw observation in, and raw actions out."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from horme.arrays import Array, tame
from horme.errors import HormeError, nearest
from horme.motivation.acting.pursuit import Status
from horme.motivation.state.tracking import Tracker
from horme.social.teams.crew import Crew, Setting
from horme.social.teams.roster import Roster
from horme.social.teams.seat import Seat
from horme.social.teams.shares import Goal, Survey
from horme.social.teams.venture import Venture

ASIDE = 50  # steps for which a desire with no plan gives way to the others


class TeamPolicy:
    """Serves one episode, and teaches the team nothing. Of several goals, it serves the most pressing."""

    def __init__(
        self,
        roster: Roster,
        goals: list[Goal],
        given: Mapping[str, Any],
        rng: np.random.Generator,
        *,
        together: bool,
        learning: bool = False,
    ) -> None:
        self._roster, self.seats = roster, dict[str, Seat]()
        self.survey, first = Survey(roster), roster.first
        self._setting = Setting(self.survey, self.seats, rng, together, learning)
        remembered = first.remembered
        self.ventures = [Venture(self.survey, g, g[first.name].draw(rng, remembered, given)) for g in goals]
        self._trackers: dict[tuple[Venture, str], Tracker] = {}
        self._set_aside: dict[Venture, int] = {}  # until which step
        self._present, self._step = list[str](), -1
        self.crew: Crew | None = None

    def __call__(
        self, observations: Mapping[Any, Any], agents: Iterable[Any] | None = None
    ) -> dict[Any, Any]:
        """An action for each of `agents`: by default, for each member that has an observation."""
        members = self._roster.members
        if not isinstance(observations, Mapping) or not any(str(key) in members for key in observations):
            raise HormeError(
                f"Give a dict of observations by agent, as the world does, for {', '.join(members)}. "
                "Note that reset returns (observations, infos)."
            )
        ids = {str(key): key for key in observations if str(key) in members}
        present = list(ids if agents is None else map(str, agents))
        if unseen := [name for name in present if name not in ids]:
            raise HormeError(
                f"There is no observation for the agent '{unseen[0]}'. {nearest(unseen[0], ids)}"
            )
        self.observe(
            {name: members[name].mind.layout.flatten(observations[ids[name]]) for name in ids}, present
        )
        return {ids[name]: members[name].mind.actions.to_world(code) for name, code in self.act().items()}

    @property
    def status(self) -> Status:
        """`running`, `met` or `no plan`, as of the latest observations."""
        if self.crew and self.crew.venture.is_met:
            return "met"
        return "no plan" if self.reason else "running"

    @property
    def reason(self) -> str | None:
        """Why there is no plan, while there is none."""
        return self.crew.obstacle if self.crew else None

    @property
    def desire(self) -> str:
        """The name of the desire that the team serves, or the text of the condition."""
        return self._venture.desire.name

    @property
    def variables(self) -> dict[str, Any]:
        """The value of each variable, given or drawn."""
        return {name: value.tolist() for name, value in self._venture.variables.items()}

    @property
    def roles(self) -> dict[str, str]:
        """What each member is doing now, in words."""

        def role(seat: Seat) -> str:
            if carry := seat.carry:
                if carry.success is not None and not carry.is_keeping:
                    return "step back"
                return f"{'place' if carry.leg.is_last else 'hand over'} {carry.cargo}"
            return f"see to {seat.duty.name}" if seat.duty else "wait"

        return {name: role(self.seats[name]) for name in self._present}

    def observe(self, rows: Mapping[str, Array], present: list[str]) -> Crew:
        """Take in the rows, and give out the work among those `present`. Returns the crew that does it."""
        self._present, self._step = present, self._step + 1
        for name, row in rows.items():
            if name not in self.seats:
                member, setting = self._roster.members[name], self._setting
                self.seats[name] = Seat(member, setting.rng, in_practice=setting.learning)
            self.seats[name].observe(row)
        for venture in self.ventures:
            venture.observe(self.seats, list(rows))
        venture, crew = self._most_pressing(list(rows)), self.crew
        if not crew or (crew.venture, crew.stage) != (venture, venture.stage):
            if crew:
                crew.is_disbanded = True
            self.crew = crew = Crew(self._setting, venture)
        if present:
            crew.direct(present)
        return crew

    def act(self) -> dict[str, Array]:
        return {name: self.seats[name].act() for name in self._present}

    @property
    def _venture(self) -> Venture:
        return self.crew.venture if self.crew else self.ventures[0]

    def _most_pressing(self, seeing: list[str]) -> Venture:
        """Needs, then missions; the least often met first, and then by priority.

        A desire presses if it is unmet, and awake for any member.
        """
        if len(self.ventures) == 1:
            return self.ventures[0]
        if self.reason:
            self._set_aside[self._venture] = self._step + ASIDE
        ranks = {}
        for venture in self.ventures:
            priorities = []
            for name in seeing:
                desire, now = venture.goal[name], self.seats[name].situation
                tracker = self._trackers.setdefault((venture, name), Tracker(desire, venture.variables))
                tracker.observe(now.row, now.previous)
                priority = tame(desire.priority.value(now.row[None], now.previous[None], venture.variables))[
                    0
                ]
                priorities += [priority] * tracker.active
            is_sated = venture.is_met or (venture.desire.hold is None and venture.held)
            if max(priorities, default=0) > 0 and not is_sated:
                is_free = self._set_aside.get(venture, 0) <= self._step
                urgency = venture.desire.role == "need", -venture.times_met, max(priorities)
                ranks[venture] = is_free, *urgency, venture is self._venture
        return max(ranks, key=ranks.__getitem__, default=self._venture)
