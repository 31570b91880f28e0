"""Gathers the sections of the page, each at a bounded cost, and fills the template."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from horme.account import violations
from horme.memory.experience import Experience
from horme.motivation import reasons
from horme.motivation.contexts import Account, find_contexts
from horme.motivation.state.repertoire import Repertoire
from horme.report import curves, graph, maps
from horme.report.charts import Chart
from horme.report.files import Clip
from horme.report.filling import fill
from horme.report.outcomes import outcomes
from horme.report.space import Space, space
from horme.robot import Robot
from horme.skills.operators.graph import Bounds
from horme.skills.operators.planner import Planner
from horme.skills.operators.rules import Rules
from horme.skills.operators.wording import Operator, Trace, traces

EXCERPT = 40_000  # entries from which operators and contexts are worked out
SEARCH = Bounds(depth=60, edges=60_000)
MOST_OPERATORS = 200


class Sections:
    """Each method that `PARTS` names gives one part of the page, or something false to leave it out."""

    def __init__(self, robot: Robot, clips: list[Clip]) -> None:
        self._whole, self._scope = robot.mind, robot.scope
        self._clips = {clip.key: clip for clip in clips if clip.domain == robot.domains[0]["name"]}
        self._mind = mind = replace(robot.mind, experience=_excerpt(robot.mind.experience))
        self._repertoire, self._rules = Repertoire(mind, robot.scope), None
        if mind.discrete and len(mind.experience.steps()):
            self._rules = Rules(mind.layout, mind.actions, mind.experience, robot.scope.features)
            mind.working.planner = Planner(self._rules, SEARCH)  # which the whole mind shares

    def abilities(self) -> list[reasons.Ability]:
        return reasons.abilities(self._whole, self._scope)

    def clips(self) -> list[tuple[str, Clip]]:
        desires = reasons.practised(self._repertoire)
        return [(desire.name, self._clips[desire.key]) for desire in desires if desire.key in self._clips]

    def competence(self) -> list[Chart]:
        return curves.competence(self._repertoire)

    def interest(self) -> list[Chart]:
        return curves.interest(self._repertoire)

    def space(self) -> Space | None:
        return space(self._whole, self._scope)

    def outcomes(self) -> list[Chart]:
        return outcomes(self._whole, self._scope, self._rules) if self._rules else []

    def effect_maps(self) -> list[Chart]:
        return maps.effect_maps(self._repertoire)

    def goal_maps(self) -> list[Chart]:
        rules, repertoire = self._rules, self._repertoire
        return maps.plan_maps(repertoire, rules) if rules else maps.skill_maps(repertoire)

    def trees(self) -> list[graph.Node]:
        if self._rules:
            return graph.operator_trees(self._repertoire, self._rules, self._traces)
        return graph.control_trees(self._repertoire)

    def operators(self) -> list[Operator]:
        return sorted(
            (trace.operator for trace in self._traces), key=lambda one: -one["tries"] * one["chance"]
        )

    def contexts(self) -> list[Account]:
        mind, desires = self._mind, self._scope.desires.values()
        # They cost an import of scikit-learn, and a goal that always pays the same has none but itself.
        if not any(desire.utility.columns or desire.when for desire in desires):
            return []
        signals = self._rules.sensors.signals if self._rules else []
        accounts = find_contexts(mind.experience, self._scope, mind.actions, signals)
        return [
            account
            for account in accounts
            if any((one.occasion, one.condition) != ("any step", "True") for one in account.contexts)
        ]

    def violations(self) -> dict[str, dict[str, int | None]]:
        return violations(self._whole, self._scope)

    @cached_property
    def _traces(self) -> list[Trace]:
        return traces(self._rules) if self._rules else []


PARTS = [name for name in vars(Sections) if not name.startswith("_")]


def page(robot: Robot, title: str, clips: list[Clip]) -> str:
    """The robot must be a copy from disk: working things out changes its mind."""
    sections, failed = Sections(robot, clips), []

    def drawn(name: str, draw: Callable[[], object]) -> object:
        try:
            with np.errstate(all="ignore"):
                return draw()
        except Exception as error:  # one odd picture must not cost the others
            logging.getLogger("horme").warning("The report leaves out its %s: %r", name, error)
            failed.append(name)
            return []

    parts = {name: drawn(name.replace("_", " "), getattr(sections, name)) for name in PARTS}
    about = {"mind": robot.mind, "desires": robot.scope.desires, "domains": robot.domains}
    return fill("page.html", **parts, **about, title=title, failed=failed, MOST_OPERATORS=MOST_OPERATORS)


def _excerpt(experience: Experience) -> Experience:
    """The opening stretch, which holds the exploring, and the latest steps."""
    if len(experience) <= EXCERPT:
        return experience
    kept = np.r_[: EXCERPT // 2, len(experience) - EXCERPT // 2 : len(experience)]
    tree = {name: field[kept] for name, field in experience.to_tree().items()}
    tree["episode"][EXCERPT // 2 :] += 1  # the cut ends an episode
    return Experience.from_tree(tree)
