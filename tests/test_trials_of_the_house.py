"""The 16 trials in section VI of Baldassarre and others, "Purpose for Open-Ended Learning Robots"."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from ruamel.yaml import YAML

from horme.envs.house import BATTERY, House
from horme.memory.experience import Experience
from horme.motivation.contexts import find_contexts
from horme.motivation.state.appraisal import Steps, payoff
from horme.purpose import read_purpose
from horme.world.actions import Actions
from horme.world.layout import Layout

LAYOUT, ACTIONS = Layout.of(House().observation_space), Actions.of(House().action_space)
FINAL = YAML(typ="safe").load(Path(__file__).parent.parent / "examples" / "house.yaml")
NEEDS_ONLY = FINAL | {"missions": {}, "avoid": {}}
WITH_VISITS = NEEDS_ONLY | {"missions": {"visit": FINAL["missions"]["visit"]}}
DAY, NIGHT = 40, 180


class Trial(NamedTuple):
    domain: int
    time: int
    start: tuple[int, int]
    moves: str  # north, east, south, west
    battery: float  # before the last move


FIRST_PHASE = [
    Trial(1, DAY, (1, 5), "w", 1.0),
    Trial(1, DAY, (0, 5), "neenneeeeeenn", 0.9),
    Trial(1, DAY, (5, 5), "ennneenn", 0.8),
    Trial(2, DAY, (2, 5), "wweeeeeneennnen", 0.02),
    Trial(2, NIGHT, (1, 2), "ssswe", 0.85),
    Trial(2, NIGHT, (0, 0), "sseeeneeseeenn", 0.5),
    Trial(1, NIGHT, (0, 4), "s", 1.0),
    Trial(1, NIGHT, (0, 0), "sseeeenneeee", 0.9),
]
# Played twice: as trials 9 to 12, and under the final purpose as 13 to 16.
LATER = [
    FIRST_PHASE[2],
    Trial(1, DAY, (2, 2), "sssww", 0.4),
    FIRST_PHASE[7],
    FIRST_PHASE[3]._replace(time=NIGHT, battery=0.3),
]


def play(trials):
    experience = Experience(LAYOUT.size, ACTIONS.size)
    for trial in trials:
        house = House(trial.domain)
        battery = trial.battery + (len(trial.moves) - 1) / BATTERY
        seen, _ = house.reset(options={"position": trial.start, "time": trial.time, "battery": battery})
        experience.begin(LAYOUT.flatten(seen))
        for action in map("nesw".index, trial.moves):
            experience.extend(np.eye(ACTIONS.size)[action], LAYOUT.flatten(house.step(action)[0]))
    return experience


def utilities(purpose, trial):
    """A trial's totals on the paper's three axes: social, energy and mission."""
    experience = play([trial])
    at = experience.steps()
    steps = Steps(experience.rows[at + 1], experience.rows[at], experience.before(at))
    desires = read_purpose(purpose).bind(LAYOUT).desires
    totals = {name: payoff(desire, steps, {}).sum() for name, desire in desires.items()}
    return totals.pop("social"), totals.pop("energy"), sum(totals.values())


# The text gives no battery level for trials 10, 12, 14 and 16, so their energy follows from its formula.
@pytest.mark.parametrize(
    ("number", "social", "energy", "mission"),
    [
        (1, 0, 0, 0),
        (2, 1, 0, 0),
        (3, 1, 0, 0),
        (4, 1, 0.98, 0),  # about 1
        (5, 0, 0, 0),
        (6, 0, 0.5, 0),
        (7, 0, 0, 0),
        (8, 0, 0, 0),
        (9, 1, 0, 1),
        (10, 0, 0.6, 0),
        (11, 0, 0, 0),
        (12, 0, 0.7, 0),
        (13, 1, 0, 1),
        (14, 0, 0.6, 0),
        (15, 0, 0, -10),
        (16, 0, 0.7, -9),
    ],
)
def test_a_trial_has_the_papers_utilities(number, social, energy, mission):
    purpose = NEEDS_ONLY if number <= 8 else WITH_VISITS if number <= 12 else FINAL
    trial = [*FIRST_PHASE, *LATER, *LATER][number - 1]
    assert utilities(purpose, trial) == pytest.approx((social, energy, mission))


def test_replaying_the_first_eight_trials_finds_day_and_night_and_the_battery():
    scope = read_purpose(NEEDS_ONLY).bind(LAYOUT)
    social, energy = find_contexts(play(FIRST_PHASE), scope, ACTIONS)
    assert [(c.occasion, c.condition, c.payoff, c.steps) for c in social.contexts] == [
        ("at_human becomes true", "day", 1, 3),
        ("at_human becomes true", "not day", 0, 2),
    ]
    low, high = energy.contexts
    threshold = low.condition.removeprefix("battery < ")
    assert 0.5 < float(threshold) < 1
    assert (low.occasion, low.payoff, low.steps) == ("at_charger becomes true", pytest.approx(0.74), 2)
    assert (high.condition, high.payoff, high.steps) == (f"battery >= {threshold}", 0, 2)
    assert all(context.tentative for context in social.contexts + energy.contexts)
