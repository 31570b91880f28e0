"""The parts of an answer that `learn`, `live` and `show` share. Each is empty if it has nothing to say."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from horme.cli.text import Flow, Part, Table, count

if TYPE_CHECKING:
    from horme.motivation.state.standing import Standing


def standings(desires: Mapping[str, "Standing"]) -> list[Part]:
    rows = [
        (name, own["verdict"], f"{own['competence']:.0%}" if own["tests"] else "-", f"{own['tests']:,}")
        for name, own in desires.items()
    ]
    return [Table(["Desire", "Verdict", "Competence", "Self-tests"], rows)] if rows else []


def conflicts(sentences: Sequence[str]) -> list[Part]:
    return [Flow("Conflict: ", [sentence]) for sentence in sentences]


def violations(avoidances: Mapping[str, Mapping[str, int | None]]) -> list[Part]:
    rows = [
        (name, f"{own['times']:,}", f"step {own['last_step']:,}" if own["times"] else "-")
        for name, own in avoidances.items()
    ]
    return [Table(["Avoidance", "Violations", "Latest"], rows)] if rows else []


def holdings(totals: Mapping[str, Any]) -> Flow:
    steps, resets = count(totals["steps"], "step"), count(totals["resets"], "reset")
    return Flow("", [f"{totals['memory']} holds", f"{steps} and {resets}."])
