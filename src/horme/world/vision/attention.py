"""Where the camera looks next: mostly at the objects that the purpose mentions.

This is the purpose-based attention of Baldassarre et al., *Purpose for Open-Ended Learning Robots*, VII-C,
which gives the aim and no method.
"""

from collections.abc import Mapping

import numpy as np

from horme.arrays import Array, norm
from horme.world.spec import GazeSpec
from horme.world.vision.search import Search
from horme.world.vision.tracking import Track, Tracker
from horme.world.vision.view import View

# An object's claim to a glance is the time since it had one, times these weights.
UNMENTIONED = 0.05
AT_HAND = 100
MOVING = 30
MISSING = 20
SETTLED = 3  # glances without movement
NEAR = 0.25  # to the hand, as a share of the image's height


class Attention:
    """`interest` has the mentioned objects, each with the places at which it has begun earlier episodes."""

    def __init__(
        self, gaze: GazeSpec, trackers: list[Tracker], interest: Mapping[str, Array], search: Search
    ) -> None:
        self._gaze, self._trackers, self._interest, self._search = gaze, trackers, interest, search
        self._since_search = 0
        self.is_opening = True  # it is still on its first look round

    def choose(self, view: View, hand: Array | None) -> Array:
        """The next pan and tilt, after the trackers have taken in `view`."""
        tracks = [track for tracker in self._trackers for track in tracker.tracks]
        missing = [track for track in tracks if track.is_missing]
        wanted = [track for track in missing if track.name in self._interest]
        self.is_opening &= bool(wanted)
        self._search.note(view)
        if not missing:
            self._search.restart()
        self._since_search += 1
        claims = {track: self._claim(track, view, hand) for track in tracks if track.position is not None}
        best = max(claims, key=lambda track: claims[track], default=None)
        urge = self._since_search * (MISSING if wanted else UNMENTIONED * MISSING / len(tracks))
        if best and best.position is not None and not (missing and (self.is_opening or urge > claims[best])):
            return view.towards(best.position).clip(*self._gaze.limits)
        self._since_search = 0
        return self._seek(view, wanted or missing)

    def _claim(self, track: Track, view: View, hand: Array | None) -> float:
        assert track.position is not None
        weight = 1.0 + MOVING * (track.rest < SETTLED)
        if hand is not None:
            near = NEAR * view.shape[0] * view.grain(hand)
            weight += AT_HAND * float(np.exp(-((norm(hand - track.position) / near) ** 2)))
        return (track.age + 1) * weight * (1 if track.name in self._interest else UNMENTIONED)

    def _seek(self, view: View, missing: list[Track]) -> Array:
        """Search for objects that have not been glimpsed, and then look straight at the glimpses."""
        glimpses, haunts, sought = [], [], set(missing)
        for tracker in self._trackers:
            if own := [track for track in tracker.tracks if track in sought]:
                glimpses += tracker.glimpses
                haunts += self._haunts(own[len(tracker.glimpses) :], tracker)
        if haunts and (angles := self._search.best(view, haunts)) is not None:
            return angles
        if glimpses:
            return view.towards(glimpses[0].centre).clip(*self._gaze.limits)
        self.is_opening = False  # what is still missing is hidden or absent
        self._search.restart()
        angles = self._search.best(view, haunts)
        return view.angles.clip(*self._gaze.limits) if angles is None else angles

    def _haunts(self, tracks: list[Track], tracker: Tracker) -> list[Array]:
        """Round where each was lost or, as numbers are given by chance, where any of its kind began."""
        starts = np.vstack([self._interest.get(each.name, np.empty((0, 3))) for each in tracker.tracks])
        around = 3 * tracker.kind.size * np.array([[-1], [1]])
        return [starts if track.position is None else track.position + around for track in tracks]
