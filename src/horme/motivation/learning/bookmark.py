"""Where a run left off, so that the next one goes on exactly as an unbroken run would have.

What a run has worked out depends on when it did so. Small results are kept as they are. The operators are
large, so they are learned again from the experience that they had, and then told what has happened since.
"""

import hashlib
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from horme.motivation.choosing.gauges import Gauge
from horme.motivation.learning import modelling
from horme.motivation.state.drives import Drive
from horme.motivation.state.mind import Mind, Working
from horme.motivation.state.shield import Watch
from horme.purpose import Scope
from horme.skills.atlas import Atlas
from horme.skills.operators.planner import Focus, News, Visit

Tree = dict[str, Any]

_PLAIN = ("modelled", "is_stale", "is_exhausted", "utilities")


def resumed(
    loop: Iterator[None],
    mind: Mind,
    scope: Scope,
    setting: object,
    drives: dict[str, tuple[float, Drive]],
    *,
    living: bool = False,
) -> Generator[None, None, None]:
    """`loop` as a run: from the bookmark if that was left in the same `setting`, and otherwise afresh."""
    try:
        _resume(mind, scope, setting, living)
        mind.working.drives = drives
        yield from loop
    finally:
        place(mind)
        mind.working = Working()  # so that acting works everything out anew, from all the experience


def _resume(mind: Mind, scope: Scope, setting: object, living: bool) -> None:
    run = hashlib.sha256(ascii((setting, living)).encode()).hexdigest()
    mind.working = Working(living)
    if mind.bookmark and mind.bookmark["run"] == run:
        _restore(mind, scope, mind.bookmark)
    else:
        modelling.remodel(mind, scope)
    # Set last, so that an interruption above leaves the old bookmark in place.
    mind.working.run, mind.working.remembered = run, len(mind.experience)


def place(mind: Mind) -> None:
    """Bring the bookmark up to date, if a run is under way."""
    working, planner = mind.working, mind.working.planner
    if not working.run:
        return
    mind.bookmark = {name: getattr(working, name) for name in ("run", *_PLAIN)} | {
        "operators": planner and {"entries": planner.rules.entries} | _pack(planner.journal),
        "gauges": working.gauges and [vars(g) | {"desire": g.desire.name} for g in working.gauges],
        "atlases": [[key.hex(), vars(atlas)] for key, atlas in working.atlases.items()],
        "hazards": [[key.hex(), binding, places] for (key, binding), places in working.hazards.items()],
        "watches": [[binding, watch._asdict()] for binding, watch in working.watches.items()],
    }


def _restore(mind: Mind, scope: Scope, mark: Tree) -> None:
    working = mind.working
    if operators := mark["operators"]:
        modelling.recall(mind, scope, operators["entries"], _unpack(operators))
    for name in _PLAIN:
        setattr(working, name, mark[name])
    working.gauges = mark["gauges"] and [
        Gauge(**gauge | {"desire": scope.desires[gauge["desire"]]}) for gauge in mark["gauges"]
    ]
    working.atlases = {bytes.fromhex(key): Atlas(**atlas) for key, atlas in mark["atlases"]}
    working.hazards = {(bytes.fromhex(key), tuple(binding)): at for key, binding, at in mark["hazards"]}
    working.watches = {tuple(binding): Watch(**watch) for binding, watch in mark["watches"]}


def _pack(journal: list[Visit | News]) -> Tree:
    """A journal as three arrays, however long it is. An event is an action, or -1 less a focus's number."""
    foci: dict[Focus, int] = {}
    events, rows, results = [], [], []
    for event in journal:
        rows.append(event.row)
        if isinstance(event, Visit):
            events.append(-1 - foci.setdefault(event.focus, len(foci)))
        else:
            events.append(event.action)
            results.append(event.after)
    arrays = {"events": np.array(events, np.int64), "rows": np.array(rows), "results": np.array(results)}
    return arrays | {"foci": [list(map(sorted, focus)) for focus in foci]}


def _unpack(tree: Tree) -> list[Visit | News]:
    foci, results = [Focus(*map(frozenset, focus)) for focus in tree["foci"]], iter(tree["results"])
    return [
        Visit(row, foci[-1 - event]) if event < 0 else News(row, event, next(results))
        for event, row in zip(tree["events"].tolist(), tree["rows"], strict=True)
    ]
