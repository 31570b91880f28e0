"""Who does what, through one stage of a goal. Members bid for shares; objects go by the likeliest route."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.acting.plans import Prospect
from horme.motivation.acting.pursuit import Pursuit
from horme.purpose import Desire
from horme.social.teams.reach import Leg, Router
from horme.social.teams.seat import Carry, Seat
from horme.social.teams.shares import Share, Survey, mission
from horme.social.teams.venture import Venture

RETHINK = 10  # steps
SURE = 0.5  # the chance with which a member must bid for an object, to be left to it alone
HOPELESS = 0.01  # a route with less chance is tried only while learning
ELBOW_ROOM = 3  # between the ends of legs that are under way at once, in units of what counts as near
NARROWING = (8, 4, 2, 1, 0.5, 0.25, 0.1, 0.05)  # the spreads of successive samples, in the same units


@dataclass(frozen=True)
class Setting:
    """What all the crews of an episode have in common."""

    survey: Survey
    seats: Mapping[str, Seat]
    rng: np.random.Generator
    together: bool
    learning: bool


class Crew:
    """A share has an owner, who pursues it as a duty; or else its object is carried, a leg at a time."""

    def __init__(self, setting: Setting, venture: Venture) -> None:
        self.venture, self.stage, self.shares = venture, venture.stage, venture.stages[venture.stage]
        self.is_disbanded = False
        self.owners: dict[Share, str] = {}
        self.carries: list[tuple[Share, str, Carry]] = []  # all that were begun
        self.obstacles: dict[Share, str] = {}
        self.at_a_loss: str | None = None  # the latest member that had no plan for its leg
        self._setting, self._seats, self._present = setting, setting.seats, list[str]()
        self._duties: dict[str, list[Share]] = {}
        self._waited = RETHINK
        self._seen: object = None

    @property
    def carriers(self) -> dict[str, Carry]:
        return {name: carry for name in self._present if (carry := self._seats[name].carry)}

    @property
    def duties(self) -> list[Pursuit]:
        return [duty for seat in self._seats.values() if (duty := seat.duty)]

    @property
    def obstacle(self) -> str | None:
        """Why the stage cannot be met, once nobody has anything left to try."""
        seats = [self._seats[name] for name in self._present]
        if self.venture.held or any(not carry.is_keeping for carry in self.carriers.values()):
            return None
        duties = {seat.member.name: seat.duty for seat in seats if seat.duty and not seat.duty.held}
        whys = {name: duty.obstacle() for name, duty in duties.items()}
        if not all(whys.values()):
            return None
        reasons = [f"{name}: {why}" for name, why in whys.items()]
        return "; ".join([*reasons, *self.obstacles.values()]) or None

    def direct(self, present: list[str]) -> None:
        """Give out the work anew, if anything has changed or some time has passed."""
        self._present, self._waited = present, self._waited + 1
        if self._waited < RETHINK and self._state() == self._seen:
            return
        self.obstacles = {}
        common = [s for s in self.shares if self._setting.together and not s.is_personal]
        self.owners = {s: name for s, name in self.owners.items() if name in present and self._can(name, s)}
        bids = {s: self._bids(s) for s in common if s not in self.owners and not self._is_handled(s)}
        # What is unmet comes first, and then what the fewest can do.
        for share in sorted(bids, key=lambda share: (self.venture.is_true(share), len(bids[share]))):
            self._award(share, bids[share])
        for share in common:
            if share not in self.owners and not self.venture.is_true(share):
                self._send(share)
        for name in present:
            shares = [s for s in self.shares if s not in common or self.owners.get(s) == name]
            if shares != self._duties.get(name):
                self._duties[name] = shares
                self._seats[name].duty = self._pursue(name, shares) if shares else None
        self._waited, self._seen = 0, self._state()

    def _state(self) -> object:
        return [*map(self.venture.is_true, self.shares)], self._present, self.carriers

    def _mission(self, name: str, shares: list[Share]) -> Desire:
        if not self._setting.together:
            shares = [replace(share, asks=share.clauses) for share in shares]
        return mission(self._seats[name].member, self.venture.goal[name], self.stage, shares)

    def _pursue(self, name: str, shares: list[Share]) -> Pursuit:
        return self._seats[name].pursue(self._mission(name, shares), self.venture.variables)

    def _can(self, name: str, share: Share) -> bool:
        duty = self._seats[name].duty
        return self.venture.is_true(share) or bool(duty and not duty.obstacle())

    def _is_handled(self, share: Share) -> bool:
        """Whether routes decide. A hand's own plans take no account of its reach, and a relay goes on."""
        reaches = (reach for name in share.cargo for reach in self._setting.survey.cargo[name].values())
        is_begun = any(share is own for own, *_ in self.carries) and not self.venture.is_true(share)
        return is_begun or any(reach.anchor is not None for reach in reaches)

    def _bids(self, share: Share) -> dict[str, Prospect]:
        """Each member's own forecast, if it is worth hearing."""
        bids = {name: self._pursue(name, [share]).prospect() for name in self._present}
        best = max((bid.chance for bid in bids.values()), default=0)
        least = max(best / 2, SURE if share.cargo else 1e-9)
        return {name: bid for name, bid in bids.items() if bid.chance >= least}

    def _award(self, share: Share, bids: dict[str, Prospect]) -> None:
        load = Counter(self.owners.values())
        if bids:
            self.owners[share] = min(bids, key=lambda n: (load[n], (bids[n].steps + 1) / bids[n].chance))

    def _send(self, share: Share) -> None:
        """Begin the next leg for a share, unless it must wait for a member, an object or room."""
        running = [carry for carry in self.carriers.values() if not carry.is_keeping]
        # A share of fewer objects goes first, so that a support is placed before what is to rest on it.
        before = (s for s in self.shares if s.cargo and {*s.cargo} < {*share.cargo})
        if any(carry.cargo in share.cargo for carry in running) or not all(map(self.venture.is_true, before)):
            return
        # What is well as it is must stay so.
        shares = [share, *(s for s in self.shares if self.venture.is_true(s) and {*s.cargo} & {*share.cargo})]
        legs = {cargo: leg for cargo in share.cargo if (leg := self._route(shares, cargo))}
        cargo = max(legs, key=lambda cargo: legs[cargo].chance, default=None)
        if cargo is None or legs[cargo].chance < (0 if self._setting.learning else HOPELESS):
            self.obstacles[share] = self._excuse(share)
            return
        leg = legs[cargo]
        seat, reach = self._seats[leg.member], self._setting.survey.cargo[cargo][leg.member]
        ends = np.array([seat.row[reach.columns], leg.place])
        busy = [
            end for carry in running for end in (carry.origin, carry.leg.place) if end.shape == ends[0].shape
        ]
        if seat.carry or (busy and reach.distances(ends, np.array(busy)).min() < ELBOW_ROOM**2):
            return
        if leg.is_last or not reach.mission:
            pursuit = self._pursue(leg.member, shares)
        else:
            near = np.where(reach.is_whole, reach.near, reach.near / 2)
            pursuit = seat.pursue(reach.mission, {"_goal": leg.place, "_near": near})
        is_held = self._was_dropped(share)

        def is_kept() -> bool:
            return not self.is_disbanded and (is_held or self.venture.held > 0)

        carry = Carry(seat, cargo, reach, leg, pursuit, lambda: not self.is_disbanded, is_kept)
        if why := pursuit.obstacle():
            carry.refuse()
            self.at_a_loss, self.obstacles[share] = leg.member, f"{leg.member} cannot move {cargo}: {why}"
        else:
            seat.carry = carry
            self.carries.append((share, leg.member, carry))

    def _excuse(self, share: Share) -> str:
        """Why nobody takes a share on, with the reasons of the members that have a skill for it."""
        pursuits = {name: self._pursue(name, [share]) for name in self._present}
        whys = [f" ({name}: {why})" for name, own in pursuits.items() if own.plan and (why := own.obstacle())]
        return f"no member, and no relay of members, is known to bring about {share.name}{''.join(whys)}"

    def _was_dropped(self, share: Share) -> bool:
        """Whether the share was met before and came undone, as when a thing is wanted in the air."""
        return any(own is share and carry.leg.is_last and carry.success for own, _, carry in self.carries)

    def _route(self, shares: list[Share], cargo: str) -> Leg | None:
        setting, viewer = self._setting, self._seats[self._present[0]]
        reaches = {name: setting.survey.cargo[cargo][name] for name in self._present}
        router = Router(reaches, setting.rng if setting.learning else None)
        here = viewer.row[viewer.member.objects[cargo]]
        if not len(goals := self._destinations(shares, cargo, router)):
            return None
        if any(reach.anchor is not None for reach in reaches.values()):
            others = (
                viewer.row[viewer.member.objects[name]] for name in setting.survey.cargo if name != cargo
            )
            return router.best(here, goals, [place for place in others if place.shape == here.shape])
        if bids := self._bids(shares[0]):
            name = max(bids, key=lambda name: bids[name].chance)
            return Leg(name, goals[reaches[name].chance("put", goals).argmax()], True, bids[name].chance)
        return router.best(here, goals)

    def _destinations(self, shares: list[Share], cargo: str, router: Router) -> Array:
        """Places for an object at which the shares would be true, with all else as it is."""
        viewer, variables = self._seats[self._present[0]], self.venture.variables
        condition, row = self._mission(viewer.member.name, shares).stages[0], viewer.row
        reach = max(router.reaches.values(), key=lambda reach: reach.moves.sum())
        columns, features = viewer.member.objects[cargo], viewer.member.objects.values()
        hints = [*(row[feature] for feature in features), *map(np.ravel, variables.values())]
        places = np.vstack([router.places(), *(hint for hint in hints if len(hint) == len(columns))])
        for spread in NARROWING:
            rows = np.tile(row, (len(places), 1))
            rows[:, columns] = places
            margins = condition.margin(rows, None, variables)
            if margins.max() > 0:
                return thin(places[margins > 0], 64)
            best = places[margins.argmax()]
            places = np.vstack([best, self._setting.rng.normal(best, spread * reach.near, (256, len(best)))])
            places = np.where(reach.is_whole, places.round(), places)
        return places[:0]
