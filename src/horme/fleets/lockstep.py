"""Practice in all the copies of a vector environment, which step together."""

from collections.abc import Callable
from math import inf

from horme.motivation.practising.debriefing import debrief
from horme.motivation.practising.episode import Episode
from horme.motivation.practising.scouting import Camp, Scout, Store, brief
from horme.motivation.state.mind import Mind
from horme.purpose import Scope
from horme.shell import Budget, Loop, afterwards
from horme.world.faults import Mender
from horme.world.gym import World


def practise(mind: Mind, scope: Scope, world: World, budget: Budget, is_done: Callable[[], bool]) -> Loop:
    """It pauses after each step of the vector. A copy's steps reach the mind when its scout reports."""
    copies, layout, actions = world.copies, mind.layout, mind.actions
    assert copies
    store, camp, numbers = Store(mind), Camp(scope), range(copies.count)
    menders = [Mender(layout) for _ in numbers]
    scouts: dict[int, Scout] = {}
    episodes: dict[int, Episode] = {}

    def report(number: int) -> None:
        scout = scouts.pop(number)
        debrief(mind, scope, scout.briefing, scout.findings())

    def report_all(_: bool) -> None:
        for number in sorted(scouts):
            report(number)

    taken, world.is_moving = 0, True
    with afterwards(report_all), afterwards(lambda _: world.stop()):
        while budget.allows(taken + copies.count - 1) and not is_done():
            new = {}
            for i in sorted({*numbers} - episodes.keys() - (copies.resetting if taken else set())):
                if i not in scouts:
                    scouts[i] = Scout(brief(mind, i, copies.count, inf, menders[i]), store.stock(), camp)
                new[i] = scouts[i].episode()
                scouts[i].mind.resets += 1
            observations = copies.begin({i: episode.seed for i, episode in new.items()}, first=not taken)
            for i, episode in new.items():
                episode.begin(layout.flatten(observations[i]))
            episodes |= new
            codes = [episodes[i].act() if i in episodes else actions.nought for i in numbers]
            steps = copies.step_all([actions.to_world(code) for code in codes])
            taken += len(episodes)
            for i, episode in sorted(episodes.items()):
                observation, terminated, truncated = steps[i]
                truncated |= episode.situation.step + 1 >= (world.time_limit or inf)
                scouts[i].see(episode, layout.flatten(observation, terminated), terminated, truncated)
                if not episode.move:
                    del episodes[i]
                    if scouts[i].has_enough:
                        report(i)
            yield
