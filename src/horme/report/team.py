"""The page of a team: how it does, who does what, and where each member can move each object."""

from collections import Counter
from pathlib import Path

import numpy as np

from horme.motivation.state import aims
from horme.report.charts import Chart, linear, percent
from horme.report.curves import MOST_CURVES, curve
from horme.report.sheet import Section, Sheet, Table
from horme.social.teams import Team
from horme.social.teams.reach import Reach, Router
from horme.social.teams.roster import Member
from horme.social.teams.shares import Survey
from horme.words import count

CELLS = 32  # along each side of a map
MOST_MAPS = 18
MOST_MARKS = 20


def sheet(path: Path) -> Sheet:
    team = Team.load(path)
    how = "together" if team.mode == "together" else "independently"
    lead = (
        f"A team of {count(len(team.members), 'member')} that work {how}, after {count(team.steps, 'step')} "
        f"and {count(team.resets, 'reset')}."
    )
    sections = [_desires(team), _members(team), _roles(team), _reaches(team)]
    return Sheet(lead, [section for section in sections if section])


def _desires(team: Team) -> Section | None:
    if not (standings := team.standing()):
        return None
    rows = [
        [name, s["verdict"], f"{s['competence']:.0%}", f"{s['tests']:,}"] for name, s in standings.items()
    ]
    records = {desire.name: team.roster.record(desire) for desire in aims.wanted(team.roster.first.scope)}
    charts = [curve(name, record, team.steps) for name, record in records.items() if len(record.tests) > 1]
    table = Table(["Desire", "Verdict", "Competence", "Self-tests"], rows)
    return Section("Desires", "By self-tests of the whole team.", [table], charts[:MOST_CURVES])


def _members(team: Team) -> Section:
    rows = []
    for member in team.roster.members.values():
        broken = sum(times for times, _ in member.mind.diary.violations.values())
        counts = member.mind.steps, member.notes.adopted, member.notes.matched, broken
        rows.append([member.name, *(f"{number:,}" for number in counts)])
    header = ["Member", "Steps of its own", "Peers' goals adopted", "Of those, reached", "Avoidances broken"]
    return Section("Members", tables=[Table(header, rows)])


def _roles(team: Team) -> Section | None:
    deeds = Counter((deed["member"], deed["did"]) for deed in team.roster.ledger.deeds)
    table = Table(
        ["Member", "Did", "Times"], [[*deed, f"{times:,}"] for deed, times in sorted(deeds.items())]
    )
    return Section("Who does what", "Lately, in practice.", [table]) if deeds else None


def _reaches(team: Team) -> Section | None:
    roster, cargo = team.roster, Survey(team.roster).cargo
    pairs = [(name, member) for name in cargo for member in roster.members.values()]
    charts = [_map(team, name, member, cargo[name]) for name, member in pairs[:MOST_MAPS]]
    text = "Each member's chance of putting an object at a place. The dots are where it has handed it over."
    return Section("Reach", text, charts=charts) if charts and team.mode == "together" else None


def _map(team: Team, name: str, member: Member, reaches: dict[str, Reach]) -> Chart:
    reach, places = reaches[member.name], Router(reaches, None).places()
    axes = np.flatnonzero(reach.level)[:2]
    low, high = places.min(0) - reach.near, places.max(0) + reach.near
    titles = [member.mind.layout.names[column] for column in reach.columns]
    x, *rest = (linear(titles[axis], low[axis], high[axis], whole=reach.is_whole[axis]) for axis in axes)
    shares = (np.indices([CELLS] * len(axes)).reshape(len(axes), -1).T + 0.5) / CELLS
    grid = np.tile(np.median(places, 0), (len(shares), 1))
    grid[:, axes] = low[axes] + shares * (high - low)[axes]
    chances = reach.chance("put", np.where(reach.is_whole, grid.round(), grid))
    chart = Chart(f"{member.name}: {name}", x, rest[0] if rest else percent("chance"))
    if rest:
        chart.shade(chances.reshape(CELLS, CELLS), 0, 1, ("0", "1: sure"))
    else:
        chart.line("", 0, grid[:, axes[0]], chances)
    deeds = [d for d in team.roster.ledger.deeds if (d["member"], d.get("object")) == (member.name, name)]
    for place in (np.array(deed["place"]) for deed in deeds[-MOST_MARKS:]):
        height = place[axes[1]] if rest else reach.chance("put", place[None])[0]
        chart.mark(f"handed over at {place.round(3).tolist()}", 1, place[axes[0]], height)
    return chart
