"""Ways round walls and what is to be avoided, over the places that the robot remembers."""

import numpy as np

from horme.arrays import Array, norm, thin
from horme.motivation.state.situation import Situation
from horme.skills.atlas import Atlas, chart, chart_surface
from horme.skills.effects import SLIDES, Effect
from horme.skills.goals import Point
from horme.skills.limb import Target

NEAR, FORBIDDEN = 3, 1e4  # what a link costs beside an avoidance, and in it
AHEAD = 8  # places from the robot to its waypoint, at most
LEAD = 2  # cells, at least
WINDING = 1.5  # how much longer than a straight line the tracks over open ground may be
PATIENCE = 4  # strides
POINTS, GAPS = 48, 3  # along a line, and how many may lie on unknown ground


class Route:
    """To one goal, for as long as the avoidances and their parameters stay as they are."""

    def __init__(self, situation: Situation, point: Point, goal: Array, always: bool) -> None:
        self._situation, self._columns, self._goal = situation, point.columns, goal
        is_placed = situation.avoidances.columns & set(point.columns)
        is_sensed = situation.avoidances.binding and not is_placed
        atlas = _atlas(situation, point)
        self._atlas = atlas = atlas if is_sensed else atlas.reaching(goal)  # hazards are kept by place
        self._inside = self._remembered_violations() if is_sensed else self._violations(atlas.centres)
        self._barred = inside = np.asarray(self._inside.any(1))
        offsets = np.vstack([np.diag(atlas.cell), -np.diag(atlas.cell)]) * 0.6
        self._berth: Array | None = None  # for a slid thing
        self._leg = situation.row[point.columns]  # its end
        if (up := _surface(situation, point)) is not None:
            self._berth = offsets = offsets[offsets @ up == 0]
        near = self._violations((atlas.centres[:, None] + offsets).reshape(-1, len(goal))).any(1)
        near = near.reshape(len(inside), -1)
        links = np.linspace(atlas.centres[atlas.start], atlas.centres[atlas.end], 9)[1:-1]
        crossing = self._violations(links.reshape(-1, len(goal))).sum(1).reshape(7, len(atlas.start)).any(0)
        barred = inside[atlas.end] | crossing
        self._costs = atlas.lengths * np.where(barred, FORBIDDEN, np.where(near[atlas.end].any(1), NEAR, 1))
        if always:  # places with few links lie along the walls, where corners catch
            self._costs *= (
                1 + np.maximum(8 - np.bincount(atlas.start, minlength=len(inside)), 0)[atlas.end] / 3
            )
        body = situation.mind.body
        assert body
        # A nimble body that gets no nearer is caught: on a wall, or at the berth that the shield keeps.
        is_nimble = (body.driven & (body.carry < 0.5))[point.columns].all()
        self._patience = PATIENCE * body.stride(point.columns) if always or is_nimble else np.inf
        self._moved: tuple[float, Array] = situation.step, situation.row[point.columns]  # the last progress
        self._gained: tuple[float, float] = situation.step, np.inf  # and the least distance that was left
        self._detour = -np.inf, goal  # until when, and where to
        self._last = atlas.nearest(goal, inside)
        self._distance = atlas.distances(self._last, self._costs)

        # The skill's own way is kept unless it could well lead through an avoidance.
        here = situation.row[point.columns]
        there, first = atlas.distances(self._last, atlas.lengths), atlas.nearest(here)
        through = atlas.distances(first, atlas.lengths, outwards=True)[atlas.start] + there[atlas.end]
        tempting = (through[barred] < 2 * there[first] + AHEAD).any()
        self.is_needed = bool(np.isfinite(there[first]) and (always or tempting or self._crosses(here, goal)))
        # A vehicle cannot step sideways, so waypoints on its old, winding tracks hold it up.
        is_vehicle = not (body.driven | body.resting)[point.columns].any()
        self._apart = atlas.apart(self._last) if self.is_needed and is_vehicle else None

    def blockers(self) -> list[str]:
        """The avoidances that bar every known way, unless the robot is in one already."""
        avoidances, atlas = self._situation.avoidances, self._atlas
        if not self.is_needed or avoidances.broken:
            return []
        place = self._place()
        if not FORBIDDEN / 10 < self._distance[place] < np.inf or self._is_clear():
            return []
        return avoidances.to_blame(self._inside[self._path(place, len(atlas.centres))].max(0))

    def waypoint(self) -> Array:
        if not self.is_needed or self._is_in_sight():
            return self._goal
        here = self._situation.row[self._columns]
        if self._berth is None:
            return self._furthest(here)
        # A slid thing cannot be turned at speed, so it is brought to the end of each leg.
        if norm((self._leg - here) / self._atlas.cell) < 0.6 or self._crosses(here, self._leg):
            self._leg = self._furthest(here)
        return self._leg

    def _furthest(self, here: Array) -> Array:
        atlas = self._atlas
        if (detour := self._way_out(here)) is not None:
            return detour
        path = self._path(self._place(), AHEAD)
        if self._situation.avoidances.broken and not self._barred[path].all():  # first of all, get out
            return self._beyond(here, atlas.centres[path[self._barred[path].argmin()]])
        arrives = bool(path[-1] == self._last) or len(path) == 1
        options = np.vstack([atlas.centres[path[1:]], *[self._goal] * arrives])
        # The furthest that lies in a straight line over known ground.
        lines = np.linspace(here, options, POINTS + 1)[1:]
        clear = (~atlas.has_been(lines.reshape(-1, len(here)))).reshape(POINTS, -1).sum(0) <= GAPS
        # A line that is much shorter than the path may pass through a chink.
        walked = norm(np.diff(options, axis=0, prepend=here[None]) / atlas.cell).cumsum()
        clear &= norm((options - here) / atlas.cell) > 0.7 * walked - 0.5
        if not self._situation.avoidances.broken:
            clear &= ~self._is_risky(here, lines)
        clear[-1] |= arrives and len(options) <= 2
        best = np.flatnonzero(clear)[-1] if clear.any() else min(1, len(options) - 1)
        if arrives and best == len(options) - 1:
            return self._goal
        return self._beyond(here, options[best])

    def _beyond(self, here: Array, there: Array) -> Array:
        """A skill slows down near its goal, so a close waypoint is pushed out."""
        return here + (there - here) * max(1, LEAD / (norm((there - here) / self._atlas.cell) + 1e-9))

    def _way_out(self, here: Array) -> Array | None:
        """While the robot is caught on something, a place nearby to head for instead."""
        atlas, situation = self._atlas, self._situation
        place, is_there = self._place(), norm((here - self._goal) / atlas.cell) < 0.5
        if is_there or norm((here - self._moved[1]) / atlas.cell) > 0.3:
            self._moved = situation.step, here
        if is_there or self._distance[place] < self._gained[1]:
            self._gained = situation.step, self._distance[place]
        # It may stand against a corner, or go to and fro between two places.
        if situation.step > min(self._moved[0], self._gained[0] + 2 * self._patience) + self._patience:
            if len(beside := atlas.end[(atlas.start == place) & ~self._barred[atlas.end]]):
                self._detour = situation.step + self._patience, atlas.centres[situation.rng.choice(beside)]
            self._moved = situation.step + self._patience, here
            self._gained = self._moved[0], self._distance[place]
        return self._detour[1] if situation.step < self._detour[0] else None

    def _place(self) -> int:
        barred = None if self._situation.avoidances.broken else self._barred
        return self._atlas.nearest(self._situation.row[self._columns], barred)

    def _path(self, place: int, length: int) -> list[int]:
        atlas, path = self._atlas, [place]
        while len(path) <= length and 0 < self._distance[path[-1]] < np.inf:
            links = np.flatnonzero(atlas.start == path[-1])
            path.append(atlas.end[links[(self._costs[links] + self._distance[atlas.end[links]]).argmin()]])
        return path

    def _is_in_sight(self) -> bool:
        """Whether the straight way is safe, and the known way so little longer that no wall lies between."""
        if self._apart is None or self._situation.avoidances.broken:
            return False
        here = self._situation.row[self._columns]
        straight = norm((here - self._goal) / self._atlas.cell)
        return self._apart[self._place()] < WINDING * straight + LEAD and not self._crosses(here, self._goal)

    def _is_clear(self) -> bool:
        here = self._situation.row[self._columns]
        return bool(norm((here - self._goal) / self._atlas.cell) < 2) and not self._crosses(here, self._goal)

    def _crosses(self, start: Array, end: Array) -> bool:
        return bool(self._is_risky(start, np.linspace(start, end[None], POINTS))[0])

    def _is_risky(self, here: Array, lines: Array) -> Array:
        """For lines of [points, n, columns]. A slid thing strays, so it has a berth, tapered at the ends."""
        if self._berth is not None:
            room = np.minimum(*(norm((lines - end) / self._atlas.cell) for end in (here, self._goal)))
            beside = lines + np.minimum(room / 1.5, 1)[..., None] * self._berth[:, None, None]
            lines = np.concatenate([lines, *beside])
        hits = self._violations(lines.reshape(-1, len(here))).any(1)
        return np.asarray(hits.reshape(len(lines), -1).any(0))

    def _violations(self, values: Array) -> Array:
        rows = np.tile(self._situation.row, (len(values), 1))
        rows[:, self._columns] = values
        return self._situation.avoidances.margins(rows, rows) > 0

    def _remembered_violations(self) -> Array:
        """Where an avoidance that is sensed rather than placed, such as a bump, has often been true."""
        atlas, mind, avoidances = self._atlas, self._situation.mind, self._situation.avoidances
        if (key := (self._columns.tobytes(), avoidances.binding)) not in mind.working.hazards:
            index = thin(mind.experience.steps(), 4000) + 1
            rows = mind.experience.rows[index]
            places = np.array([atlas.nearest(values) for values in rows[:, self._columns]])
            true = avoidances.margins(rows, mind.experience.before(index)) > 0
            counts = np.transpose([np.bincount(places, column, len(atlas.centres)) for column in true.T])
            mind.working.hazards[key] = counts > 0.3 * np.bincount(places, minlength=len(counts))[:, None]
        return mind.working.hazards[key]


def waypoints(situation: Situation, goal: Array) -> Target | None:
    """For the hand among things, if an avoidance lies across its straight way to a goal."""
    limb, rows = situation.limb, np.tile(situation.row, (POINTS, 1))
    rows[:, limb.workspace.hand] = np.linspace(limb.here, goal, POINTS)
    margins = situation.avoidances.margins(rows, rows)
    if not ((margins > 0) & (margins[0] <= 0)).any():
        return None
    point = Point.plain(limb.workspace.hand, np.full(len(goal), limb.workspace.size), goal[None])
    return Route(situation, point, goal, always=False).waypoint


def is_maze(situation: Situation, point: Point) -> bool:
    """Whether these columns are the robot's place on a floor with walls on it."""
    mind = situation.mind
    if not mind.body or not mind.reviewed or mind.actions.choices or len(point.columns) != 2:
        return False
    return bool(mind.body.driven[point.columns].all()) and _atlas(situation, point).marks is not None


def _thing(situation: Situation, point: Point) -> tuple[Effect, list[int]] | None:
    """If these columns are the position of a thing: how it is moved, and the hand's axis for each."""
    repertoire, body = situation.repertoire, situation.mind.body
    assert body
    own = body.original[point.columns].tolist()
    for thing in repertoire.touched(own):
        effect, axes = repertoire.handle(thing), repertoire.things[thing].tolist()
        if effect and set(own) == set(axes):
            return effect, [axes.index(column) for column in own]
    return None


def _surface(situation: Situation, point: Point) -> Array | None:
    """If these columns are a thing that can only be slid: which way is up, along them."""
    found = _thing(situation, point)
    return situation.limb.workspace.up[found[1]] if found and found[0].kind in SLIDES else None


def _atlas(situation: Situation, point: Point) -> Atlas:
    atlases, key = situation.mind.working.atlases, point.columns.tobytes()
    if key not in atlases:
        atlases[key] = _chart(situation, point)
    return atlases[key]


def _chart(situation: Situation, point: Point) -> Atlas:
    experience, body, columns = situation.mind.experience, situation.mind.body, point.columns
    assert body
    if (up := _surface(situation, point)) is not None:
        return chart_surface(experience, body, columns, np.full(len(up), situation.limb.workspace.size), up)
    cell = np.minimum(point.tolerance, np.maximum(body.spread[columns] / 3, point.tolerance / 3))
    # A body that covers ground in jumps would leap over smaller places.
    # One that coasts gets larger places only round avoidances, since they also blunt its aim in a maze.
    reach = np.where(body.carry < 0.5, 2.5, 1.4 if situation.avoidances.columns else 0)
    cell = np.maximum(cell, (body.pace * reach)[columns])
    if held := _thing(situation, point):  # it can go wherever the hand has been
        columns = situation.limb.workspace.hand[held[1]]
    return chart(experience, body, columns, cell)
