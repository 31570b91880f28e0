"""Where a desire stands in an episode: awake or asleep, at which stage, and true for how long."""

from horme.arrays import Array
from horme.purpose import Condition, Desire


class Tracker:
    def __init__(self, desire: Desire, variables: dict[str, Array]) -> None:
        self.desire, self.variables = desire, variables
        self.stage = 0
        self.held = 0  # observations in a row on which the last stage has been true
        self.margin = 0.0  # of the present stage
        self.awake = desire.trigger is None
        self.counts = True  # `when` holds

    @property
    def met(self) -> bool:
        return self.desire.hold is not None and self.held >= self.desire.hold

    @property
    def active(self) -> bool:
        return self.awake and self.counts

    def observe(self, row: Array, previous: Array) -> None:
        def margin(condition: Condition) -> float:
            return float(condition.margin(row[None], previous[None], self.variables)[0])

        desire, was_met = self.desire, self.met
        while (value := margin(desire.stages[self.stage])) > 0 and self.stage < len(desire.stages) - 1:
            self.stage += 1
        self.margin, self.held = value, self.held + 1 if value > 0 else 0
        self.counts = desire.when is None or margin(desire.when) > 0
        if desire.trigger:
            sated = was_met and not self.met if desire.role == "avoid" else self.met
            self.awake = (self.awake and not sated) or margin(desire.trigger) > 0
