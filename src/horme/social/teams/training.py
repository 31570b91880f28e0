"""The team's practice: self-tests of the whole team, and the members' own practice, in turns or at once."""

import itertools
from collections.abc import Callable, Generator, Iterator
from functools import partial

from horme.arrays import Array, draw
from horme.motivation.acting.pursuit import HORIZON
from horme.motivation.practising.episode import Episode, MakeAgent
from horme.motivation.practising.exercise import KEPT
from horme.motivation.practising.practice import Practice
from horme.motivation.state import aims
from horme.motivation.state.mind import Stream
from horme.purpose import Desire, Scope
from horme.shell import Loop
from horme.social.teams.commons import Commons
from horme.social.teams.crew import Crew
from horme.social.teams.policy import TeamPolicy
from horme.social.teams.roster import Roster
from horme.social.teams.seat import Seat
from horme.social.teams.shares import Survey
from horme.social.teams.turn import Turn, admire, syllabus

GLIMPSE = 40  # steps between the moments that the members remember together
DEEDS = 300
EXPECTED = 0.75  # the chance above which a leg counts as a test of the member's own skill


class Training:
    """Its generators pause after each step of the world, where the team can be saved."""

    def __init__(self, roster: Roster, world: Commons, *, together: bool, adopting: bool) -> None:
        self._roster, self._world, self._ledger = roster, world, roster.ledger
        self._together, self._adopting = together, adopting
        self._rng = roster.rng(Stream.PRACTICE)

    def run(self, is_done: Callable[[], bool]) -> Loop:
        roster, world, ledger = self._roster, self._world, self._ledger
        while not is_done():
            self._rng = roster.rng(Stream.PRACTICE, ledger.resets)
            world.reset(int(roster.rng(Stream.RESET, ledger.resets).integers(2**31)))
            ledger.resets += 1
            roster.remember(world.rows)
            began, desire = ledger.steps, self._to_serve()
            if desire and self._rng.random() < 0.3 + 0.5 * roster.record(desire).competence:
                yield from self._test(desire)
                if ledger.steps > began:
                    continue
            if not self._together:
                yield from self._practise({n: (m.scope, Practice) for n, m in roster.members.items()})
                continue
            names, ledger.turns = list(roster.members), ledger.turns + 1
            names = names[ledger.turns % len(names) :] + names[: ledger.turns % len(names)]
            if desire and Survey(roster).cargo:
                yield from self._supply(desire, names[0])
            for name in names:
                if world.present and name not in world.gone:
                    yield from self._turn(name, is_fresh=ledger.steps == began)

    def _to_serve(self) -> Desire | None:
        """One that the team does poorly; but none until every member has looked over its first steps."""
        roster = self._roster
        desires = aims.wanted(roster.first.scope)
        minds = (roster.members[name].mind for name in self._world.present)
        if not desires or not all(mind.reviewed or (mind.discrete and mind.steps) for mind in minds):
            return None
        return desires[draw(self._rng, [1.1 - roster.record(desire).competence for desire in desires])]

    def _test(self, desire: Desire) -> Iterator[None]:
        """A self-test. A member that has no plan for its leg then practises from there."""

        def is_over(crew: Crew) -> bool:
            is_kept = desire.hold is not None and crew.venture.held >= desire.hold + KEPT
            return bool(is_kept or crew.at_a_loss or crew.obstacle)

        crew = yield from self._serve(desire, is_over)
        outcome = crew.venture.outcome()
        self._roster.record(desire).add(self._ledger.steps, outcome.met, outcome.kept, bool(outcome.broke))
        # In turns, members get few tests of their own. A duty that had the whole episode is as good.
        for duty in crew.duties if self._together and (outcome.met or not self._world.present) else ():
            if duty.outcome().steps == duty.situation.step:
                duty.record(duty.desire)
        if crew.at_a_loss and self._world.present:
            yield from self._turn(crew.at_a_loss, is_fresh=False)

    def _supply(self, desire: Desire, name: str) -> Iterator[None]:
        """Let a relay run until it comes to a member, who may have no other way to get an object to try."""

        def is_over(crew: Crew) -> bool:
            is_relaying = not all(carry.leg.is_last for carry in crew.carriers.values())
            return bool(crew.at_a_loss) or name in crew.carriers or not is_relaying

        yield from self._serve(desire, is_over)

    def _serve(self, desire: Desire, is_over: Callable[[Crew], bool]) -> Generator[None, None, Crew]:
        """Pursue a desire as a team, and learn from how each leg goes. Returns the last crew."""
        roster, world = self._roster, self._world
        goal = {name: member.scope.desires[desire.name] for name, member in roster.members.items()}
        policy = TeamPolicy(roster, [goal], {}, self._rng, together=self._together, learning=True)
        crews = dict[Crew, None]()
        for _ in range(HORIZON + (desire.hold or 0)):
            crews[crew := policy.observe(world.rows, world.present)] = None
            for name in world.rows:
                mind = roster.members[name].mind
                mind.diary.broke(mind.steps, policy.seats[name].situation.avoidances.entered)
            if not world.present or is_over(crew):
                break
            self._step(policy.act())
            yield
        roster.remember(world.rows)
        policy.survey.keep_tries()
        for each in crews:
            self._credit(each)
        return crew

    def _credit(self, crew: Crew) -> None:
        deeds: list[dict[str, object]] = [
            {"member": name, "did": f"see to {share.name}"}
            for share, name in crew.owners.items()
            if crew.venture.is_true(share) and not any(share is own for own, *_ in crew.carries)
        ]
        for _, name, carry in crew.carries:
            pursuit = carry.pursuit
            if carry.success is not None and min(carry.take, carry.put) > EXPECTED:
                situation = pursuit.situation
                situation.mind.record(pursuit.desire).add(situation.mind.steps, carry.success, carry.success)
                situation.repertoire.note(pursuit.parts, pursuit.is_quick, carry.success)
            if carry.success and carry.leg.is_last:
                deeds.append({"member": name, "did": f"place {carry.cargo}"})
            elif carry.success:
                place = {"object": carry.cargo, "place": carry.leg.place.tolist()}
                deeds.append({"member": name, "did": f"hand over {carry.cargo}"} | place)
        self._ledger.deeds = [*self._ledger.deeds, *deeds][-DEEDS:]

    def _turn(self, name: str, *, is_fresh: bool) -> Iterator[None]:
        """While one practises and the others watch, whatever changes is that one's doing."""
        roster, world = self._roster, self._world
        member, survey, before = roster.members[name], Survey(roster), world.rows
        agent = partial(Turn, member=member, survey=survey, is_fresh=is_fresh)
        last = before
        for _ in self._practise({name: (syllabus(member, survey), agent)}):
            for other in last.keys() & world.rows.keys() - {name}:
                notes = roster.members[other].notes
                notes.stirred = notes.stirred + (world.rows[other] != last[other])
                notes.watched += 1
            last = world.rows
            yield
        survey.keep_tries()
        for other in sorted(before.keys() & last.keys() - {name}) if self._adopting else ():
            admire(roster.members[other], survey, before[other], last[other])

    def _practise(self, learners: dict[str, tuple[Scope, MakeAgent]]) -> Iterator[None]:
        """An episode for each learner, from when it appears. The others keep still."""
        world, members = self._world, self._roster.members
        episodes, seats = dict[str, Episode](), dict[str, Seat]()
        for step in itertools.count():
            for name in world.present:
                if name in learners and name not in episodes:
                    episodes[name] = Episode(members[name].mind, *learners[name], members[name].mender)
                    members[name].mind.resets += 1
                    episodes[name].begin(world.rows[name])
            acting = {name: episode for name, episode in episodes.items() if episode.move}
            is_awaited = not episodes and step < HORIZON
            if not world.present or not (acting or is_awaited):
                break
            codes = {name: episode.act() for name, episode in acting.items()}
            for name in (name for name in world.present if name not in acting):
                seats[name] = seats.get(name) or Seat(members[name], self._rng, in_practice=True)
                seats[name].observe(world.rows[name])
                codes[name] = seats[name].act()
            self._step(codes)
            for name, episode in acting.items():
                episode.see(row := world.rows[name], bool(row[-1]), name not in world.present)
                episode.learn()
                episode.choose()
            yield
        self._roster.remember(world.rows)

    def _step(self, codes: dict[str, Array]) -> None:
        self._world.step(codes)
        self._ledger.steps += 1
        if self._ledger.steps % GLIMPSE == 0:
            self._roster.remember(self._world.rows)
