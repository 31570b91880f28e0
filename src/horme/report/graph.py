"""The skill graph, unrolled into trees: each desire, what serves it, and what that needs in turn."""

import textwrap
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.practising.curriculum import describe
from horme.motivation.reasons import practised
from horme.motivation.state import aims
from horme.motivation.state.appraisal import Steps, payoff
from horme.motivation.state.mind import Stream
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Desire, Scope
from horme.skills.control import Control, Lent
from horme.skills.effects import Effect
from horme.skills.goals import Point
from horme.skills.operators.rules import Rules
from horme.skills.operators.wording import Trace, effects_of
from horme.words import count

MOST_TREES = 24
MOST_NODES = 6  # operators under one desire
BRANCHES = 3  # under one node
MOST_OPERATORS = 300  # among which links are looked for
EXAMPLES = 24  # of each


@dataclass
class Node:
    link: str  # how it stands to its parent
    kind: str
    name: str
    detail: str = ""
    children: list["Node"] = field(default_factory=list)


def achieves(scope: Scope, skill: Control | Lent) -> str:
    if isinstance(goals := skill.goals, Point):
        return f"bring {scope.name(goals.columns.tolist())} to a goal"
    texts = (stage for desire in scope.desires.values() for stage in desire.stages)
    text = next((s.text for s in texts if s.expanded == goals.condition.expanded), goals.condition.expanded)
    return f"achieve {textwrap.shorten(text, 120, placeholder=' ...')}"


def control_trees(repertoire: Repertoire) -> list[Node]:
    """A tree for each desire that something serves, and for each effect that serves none."""
    mind, trees, used = repertoire.mind, [], set[int]()

    def effect_node(link: str, effect: Effect, above: frozenset[int] = frozenset()) -> Node:
        used.add(id(effect))
        node = Node(link, "effect", describe(repertoire, effect), count(effect.tries, "test"))
        for column in (column for column in [*effect.needs][:BRANCHES] if column not in above):
            node.children.append(switch := Node("needs", "switch", repertoire.scope.name([column])))
            setters = repertoire.setters(column)[:1] if len(above) < BRANCHES else []
            switch.children = [effect_node("set by", setter, above | {column}) for setter in setters]
        return node

    for desire in practised(repertoire):
        root, effects, skills = _root(desire), list[Effect | None](), list[Control | Lent | None]()
        for stage in desire.stages:
            parts = [] if aims.is_lasting(desire, stage) else repertoire.parts(stage)
            things = [part.number for part in parts if part.kind == "thing"]
            effects += map(repertoire.handle, things)
            effects += [repertoire.setters(part.number)[0] for part in parts if part.kind == "switch"]
            skills += [repertoire.skill(mind.focus(stage.expanded, aims.is_lasting(desire, stage)))]
            skills += map(repertoire.learned, things)
            if any(part.kind == "hand" for part in parts) and not root.children:
                root.children.append(Node("by", "body", "move the hand", "from the model of its body"))
        root.children += [effect_node("by", effect) for effect in {id(e): e for e in effects if e}.values()]
        lessons = {achieves(repertoire.scope, s): s.lessons for s in skills if s and s.lessons}
        root.children += [Node("by", "skill", name, count(n, "lesson")) for name, n in lessons.items()]
        trees += [root] * bool(root.children)
    spare = Node("", "spare", "serving no desire so far")
    spare.children = [effect_node("", effect) for effect in mind.effects if id(effect) not in used][
        :MOST_TREES
    ]
    return trees[:MOST_TREES] + [spare] * bool(spare.children)


def routine(effects: list[list[str]]) -> set[str]:
    """The effects that most operators have, such as a clock's tick, and so tell none apart."""
    times = Counter(effect for own in effects for effect in own)
    return {effect for effect, number in times.items() if number > max(0.6 * len(effects), 5)}


def deed(action: str, effects: list[str], usual: set[str]) -> str:
    telling = [effect for effect in effects if effect not in usual] or effects
    telling = [effect.replace(" ", "\N{NO-BREAK SPACE}") for effect in telling]
    return f"action {action}: {', '.join(telling) or 'no steady effect'}"


def operator_trees(repertoire: Repertoire, rules: Rules, traces: list[Trace]) -> list[Node]:
    """An operator enables another if its steps often make the other's precondition true."""
    mind, trees = repertoire.mind, []
    traces = sorted(traces, key=lambda trace: -len(trace.before))[:MOST_OPERATORS]
    if not traces:
        return []
    before, after = (
        np.concatenate([thin(getattr(t, part), EXAMPLES) for t in traces]) for part in ("before", "after")
    )
    sizes = np.array([min(len(trace.before), EXAMPLES) for trace in traces])
    source = np.repeat(np.arange(len(traces)), sizes)
    leaves = {
        action: [tree.leaves(rules.read(rows, np.full(len(rows), action))) for rows in (before, after)]
        for action, tree in {trace.action: trace.tree for trace in traces}.items()
    }

    usual = routine([trace.operator["effects"] for trace in traces])

    def strongest(happened: Array) -> list[int]:
        share = np.bincount(source, happened, len(traces)) / (sizes + 1)
        ranked = np.argsort(-share, kind="stable")[:BRANCHES].tolist()
        return [number for number in ranked if share[number] > share.max() / 2]

    def node_of(link: str, number: int, happened: Array) -> Node:
        operator, own = traces[number].operator, happened & (source == number)
        effects, chance = operator["effects"], operator["chance"]
        detail = f"when {' and '.join(operator['when'])}" if operator["when"] else "anywhere"
        detail += f", {chance:.0%} of the time" * (chance < 0.995)
        # A step to the left meets a goal from one place only, and its usual effects would not show how.
        if own.sum() < sizes[number] / 2:
            effects, detail = effects_of(rules, before[own], after[own]), f"in some states, {detail}"
        return Node(
            link, "operator", deed(operator["action"], effects, usual), detail.removesuffix(", anywhere")
        )

    def grown(root: Node, paid: Array) -> Node:
        waiting, seen = deque([(root, "by", paid)]), set[int]()
        while waiting:
            parent, link, happened = waiting.popleft()
            for number in [n for n in strongest(happened) if n not in seen][: MOST_NODES - len(seen)]:
                seen.add(number)
                parent.children.append(node := node_of(link, number, happened))
                was, now = (leaf == traces[number].leaf for leaf in leaves[traces[number].action])
                waiting.append((node, "enabled by", now & ~was))
        return root

    for desire in aims.wanted(repertoire.scope)[:MOST_TREES]:
        values = desire.draw(mind.rng(Stream.EVALUATION), mind.experience.rows)
        if (paid := payoff(desire, Steps(after, before, before), values, rules.sensors.signals) > 0).any():
            trees.append(grown(_root(desire), paid))
    return trees


def _root(desire: Desire) -> Node:
    return Node("", "desire", desire.name)
