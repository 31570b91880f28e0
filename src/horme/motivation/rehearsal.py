"""Whether the robot can meet a goal, with what chance and by which steps, worked out from memory alone.

It imagines starting as remembered episodes did. Operators play the episode out on their rules. Control
plans, and asks whether its past attempts came close enough for this goal. A network may be no good at a goal
that it has not practised, so that too is played out.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypedDict

import numpy as np

from horme.arrays import Array, draw, thin
from horme.motivation.acting.chain import Chain, stretched
from horme.motivation.acting.handling import missing
from horme.motivation.acting.planning import Errand
from horme.motivation.acting.pursuit import HORIZON, Pursuit
from horme.motivation.acting.routes import is_maze
from horme.motivation.acting.steering import Steering
from horme.motivation.practising.curriculum import describe
from horme.motivation.state.competence import WINDOW, Record, interval
from horme.motivation.state.mind import Mind
from horme.motivation.state.repertoire import Part
from horme.purpose import Desire
from horme.skills.effects import SLIDES
from horme.skills.foresight import Daydream
from horme.skills.goals import Point
from horme.skills.operators.sensors import number_actions
from horme.skills.things import Hand

PLANS = 48  # starts to plan from, for control
PLAYS, MOST_STEPS = 300, 12_000  # episodes to play out with operators, and their steps in all
DREAMS = 12  # the fewest to play out with a network
ENOUGH_TESTS = 5


class Answer(TypedDict):
    goal: str
    can: bool  # it has a plan from some of the usual starts
    chance: float  # of meeting the goal within a fresh episode
    steps: float | None  # the median that it expects, where it has a plan
    plan: list[str]  # from a typical start
    why_not: str | None  # the commonest reason, where some starts have no plan


class Guess(NamedTuple):
    chance: float
    steps: float = 0
    plan: tuple[str, ...] = ()
    obstacle: str | None = None


def answer(mind: Mind, desire: Desire, begin: Callable[[], Pursuit], *, is_usual: bool) -> Answer:
    """`begin` makes a fresh pursuit of the desire, with the variables of its self-tests if `is_usual`."""
    starts = np.unique(mind.experience.first(mind.experience.steps()))
    if not len(starts):
        why = "it has not practised here yet"
        return Answer(goal=desire.name, can=False, chance=0.0, steps=None, plan=[], why_not=why)
    record, daydream = (is_usual and mind.records.get(desire.key)) or Record(began=0), None
    if mind.body and mind.foresight and record.count < ENOUGH_TESTS:
        daydream = Daydream(mind.experience, mind.body, mind.foresight)
    guesses, spent, fewest = [], 0, PLANS if mind.discrete else DREAMS
    for start in np.resize(np.random.default_rng(0).permutation(starts), PLAYS if mind.discrete else PLANS):
        pursuit = begin()
        _perceive(pursuit, mind.experience.rows[start].copy())
        guesses.append(_guess(pursuit, daydream))
        if (spent := spent + pursuit.situation.step) > MOST_STEPS and len(guesses) >= fewest:
            break
    chance = _tested(statistics.fmean(guess.chance for guess in guesses), record, pursuit)
    planned = sorted((guess for guess in guesses if guess.chance), key=lambda guess: guess.steps)
    typical = planned[len(planned) // 2] if planned else None
    obstacles = Counter(guess.obstacle for guess in guesses if guess.obstacle).most_common(1)
    return Answer(
        goal=desire.name,
        can=bool(planned),
        chance=chance,
        steps=typical and round(typical.steps),
        plan=list(typical.plan) if typical else [],
        why_not=obstacles[0][0] if obstacles else None,
    )


def _tested(chance: float, record: Record, pursuit: Pursuit) -> float:
    """A chance that was worked out, corrected by the desire's own self-tests."""
    tests, planner = min(record.count, WINDOW // 2), pursuit.situation.planner
    if pursuit.is_quick:  # its steps may each be sure, and yet get in one another's way
        return min(chance, (2 * chance + tests * record.chance) / (2 + tests)) if tests > 1 else chance
    if tests < ENOUGH_TESTS or (planner and not planner.rules.is_chancy):
        return chance
    # A plan leans on whichever chances happen to be overrated.
    return min(chance, interval(round(record.chance * tests), tests)[1]) if planner else record.chance


def _perceive(pursuit: Pursuit, row: Array) -> None:
    pursuit.situation.observe(row)
    pursuit.observe()


def _guess(pursuit: Pursuit, daydream: Daydream | None) -> Guess:
    if pursuit.situation.planner:
        return _play(pursuit, _by_rules)
    guess = _weigh(pursuit)
    if guess.chance and daydream and _is_untried(pursuit):
        return _play(pursuit, partial(_by_daydream, daydream))._replace(plan=guess.plan)
    return guess


def _is_untried(pursuit: Pursuit) -> bool:
    """Whether the body's past misses tell little here: they are of its usual goals, at their nearest."""
    if not (steering := pursuit.steering):
        return False
    situation, point, is_held = pursuit.situation, steering.point, pursuit.desire.hold != 1
    if isinstance(steering.skill, Hand):
        return bool(is_held and point and not is_maze(situation, point))
    if not steering.is_body_network:
        return False
    if not point or is_held or situation.avoidances.binding:
        return True
    return bool(point.miss(point.wanted, steering.target).min() > 1)


def _play(pursuit: Pursuit, imagine: Callable[[Pursuit, Array], Array | None]) -> Guess:
    situation, mind, actions = pursuit.situation, pursuit.situation.mind, list[Array]()
    is_mortal = mind.time_limit and mind.experience.rows[:, -1].any()  # so a goal that is met can yet be lost
    while situation.step < (mind.time_limit or HORIZON) and not situation.row[-1]:
        if pursuit.outcome().met:
            if not is_mortal and pursuit.desire.hold:
                break
        elif obstacle := pursuit.obstacle():
            return Guess(0, obstacle=obstacle)
        actions.append(pursuit.act())
        if (row := imagine(pursuit, actions[-1])) is None:
            break
        _perceive(pursuit, row)
    if (steps := pursuit.outcome().met_at) is None:
        return Guess(0, obstacle="the episode may end before it is met")
    named = actions[:steps] if situation.planner else []  # control's plan is put in other words
    return Guess(1, steps, tuple(f"action {mind.actions.name(action)}" for action in named))


def _by_rules(pursuit: Pursuit, action: Array) -> Array | None:
    situation = pursuit.situation
    assert isinstance(pursuit.plan, Errand)
    results, chances = pursuit.plan.foresee(int(number_actions(situation.mind.actions, action)))
    return results[draw(situation.rng, chances)] if len(results) else None


def _by_daydream(daydream: Daydream, pursuit: Pursuit, action: Array) -> Array:
    situation = pursuit.situation
    situation.take(action)
    return daydream.step(situation.row, situation.previous, situation.arriving, situation.rng)


def _weigh(pursuit: Pursuit) -> Guess:
    situation, mind = pursuit.situation, pursuit.situation.mind
    if pursuit.status == "met":
        return Guess(1)
    if obstacle := pursuit.obstacle():
        return Guess(0, obstacle=obstacle)
    steps, steering = pursuit.prospect().steps, pursuit.steering
    tests = situation.repertoire.tests(pursuit.parts, quick=pursuit.is_quick)
    if isinstance(pursuit.plan, Chain) and not pursuit.plan.is_simple:
        links = [_sureness(pursuit, part) for part in pursuit.plan.order]
        chance = statistics.fmean(tests) if len(tests) >= ENOUGH_TESTS else float(np.prod(links))
    elif steering and steering.point:
        chance = _accuracy(pursuit, steering, steering.point)
    else:
        chance = _practised(pursuit)
    if not chance:
        return Guess(0, obstacle="its attempts have never come close enough, or it lies beyond their reach")
    if mind.time_limit and steps / 1.5 + (pursuit.desire.hold or 1) - 1 > mind.time_limit:
        return Guess(0, obstacle=f"it would take longer than the episode's {mind.time_limit} steps")
    if (stage := pursuit.desire.stages.index(pursuit.stage) + 1) < len(pursuit.desire.stages):
        following = Pursuit(situation, pursuit.desire, pursuit.variables, stage=stage)
        following.observe()
        if not (rest := _weigh(following)).chance:
            return rest
        return Guess(chance * rest.chance, steps + rest.steps, (*_words(pursuit), *rest.plan))
    return Guess(chance, steps, tuple(_words(pursuit)))


def _sureness(pursuit: Pursuit, part: Part) -> float:
    """The chance of one step of a chain that has had too few tests as a whole."""
    repertoire = pursuit.situation.repertoire
    effects = repertoire.setters(part.number) if part.kind == "switch" else [repertoire.handle(part.number)]
    if part.kind == "grip":
        return 1
    if part.kind != "hand" and effects[0] and effects[0].kind not in SLIDES:
        recent = effects[0].results[-12:]
        return 1 - (1 - (sum(recent) + 0.5) / (len(recent) + 1)) ** 2  # there is time for a second try
    return statistics.fmean(repertoire.tests([part], quick=True) or [1 if part.kind == "hand" else 0.5])


def _accuracy(pursuit: Pursuit, steering: Steering, point: Point) -> float:
    """The share of past attempts that would have met this goal, had they been as far off as they were."""
    situation, mind, condition = pursuit.situation, pursuit.situation.mind, pursuit.stage
    assert mind.body
    columns, body = (
        point.columns,
        stretched(situation.repertoire, mind.body, pursuit.parts * pursuit.is_quick),
    )
    goal, has_walls = steering.target, is_maze(situation, point)
    # Not all of the range seen can be reached: there are walls, and an arm's reach is round.
    if has_walls or steering.is_body_network:
        seen = thin(mind.experience.rows, 20_000)[:, mind.body.original[columns]]
        apart = point.miss(seen, goal)
        goal = seen[apart.argmin()] if has_walls or apart.min() > 1 else goal
    misses = mind.misses.get(pursuit.way, np.empty(0))
    rows = np.tile(situation.row, (max(len(misses), 1), 1))
    rows[:, columns] = (goal + misses if len(misses) else goal).clip(body.low[columns], body.high[columns])
    share = float(condition.holds(rows, None, pursuit.variables).mean())
    if len(misses):
        return share
    return share * (_sureness(pursuit, pursuit.parts[0]) if pursuit.is_quick else 0.5)


def _practised(pursuit: Pursuit) -> float:
    """For a skill that learned on a condition: how well it does at that one, if this one has ever held."""
    mind, rows = pursuit.situation.mind, thin(pursuit.situation.remembered, 50_000)
    if not pursuit.stage.uses_previous and not pursuit.stage.holds(rows, None, pursuit.variables).any():
        return 0
    skill = pursuit.steering and pursuit.steering.skill
    served = {focus.condition for focus in mind.foci if focus.skill is skill}
    desires = [d for d in pursuit.situation.scope.desires.values() if d.stages[-1].expanded in served]
    return max((mind.records[d.key].chance for d in desires if d.key in mind.records), default=0.5)


def _words(pursuit: Pursuit) -> Iterator[str]:
    situation, repertoire, steering = pursuit.situation, pursuit.situation.repertoire, pursuit.steering
    if isinstance(chain := pursuit.plan, Chain):
        for part in chain.order:
            place = np.round(chain.place(part), 3).tolist()
            if part.kind == "hand":
                yield f"move {situation.scope.name(part.columns)} to {place}"
                continue
            if part.kind == "grip":
                yield "let go"
                continue
            effect = (
                repertoire.setters(part.number)[0]
                if part.kind == "switch"
                else repertoire.handle(part.number)
            )
            yield from (describe(repertoire, each) for each in (missing(situation, effect) if effect else []))
            if effect and part.kind == "switch":
                yield describe(repertoire, effect)
            else:
                verb = "steer" if not effect else "carry" if effect.kind == "hold" else effect.kind
                yield from [f"hold {repertoire.name(part.number)}"] * (verb == "carry")
                yield f"{verb} {repertoire.name(part.number)} to {place}"
    elif steering and steering.point:
        name = situation.scope.name(steering.point.columns.tolist())
        yield f"steer {name} to {np.round(steering.target, 3).tolist()}"
    else:
        yield f"steer until {pursuit.stage.text}"
