"""How often the model at HORME_ENDPOINT turns a sentence into the right desires."""

import argparse
import itertools
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import words_replies
import words_sentences
from running import print_header, print_row
from worlds import read_example

import horme
from horme.motivation.state.appraisal import holds
from horme.teaching.embedding import Embedding
from horme.teaching.language import Endpoint, ReplyError
from horme.teaching.words import interpret

# Each world's example, the steps of practice, and changes that make it remember forbidden states too.
WORLDS = {
    "house": ("house", 2000, {"avoid": None, "missions": {"wake": "at_human and night"}}),
    "rover": ("rover", 1500, {"avoid": None}),
    "factory": ("factory", 1000, {}),
    "taxi": ("taxi", 5000, {}),
    "fruit": ("fruit", 5000, {}),
    "blocks": ("stack", 3000, {}),
}
OVERLAP = 0.95
DISTANCES = (0.05, 0.06, 0.07, 0.08, 0.09, 0.1)  # any of these is a fair "near" on the tabletop
NEGATION = re.compile(r"n't|\b(never|not|no|avoid|without|stay (off|out)|clear of)\b", re.IGNORECASE)
# Scenes that were written after the matching rule was fixed, and the kinds that they hold.
KINDS = {
    "hand mango cherry cucumber basket mug hammer": {
        "fruit": "mango cherry",
        "vegetables": "cucumber",
        "containers": "basket mug",
        "tools": "hammer",
        "clothes": "",
    },
    "gripper doll robot teddy jacket scarf chair sofa": {
        "toys": "doll robot teddy",
        "clothes": "jacket scarf",
        "furniture": "chair sofa",
        "fruit": "",
    },
    "arm sheep cow tractor truck shovel tulip rose": {
        "animals": "sheep cow",
        "vehicles": "tractor truck",
        "flowers": "tulip rose",
    },
    "hand coffee juice bread cheese pen stapler": {
        "drinks": "coffee juice",
        "stationery": "pen stapler",
        "food": "bread cheese",
    },
}


def pupil(world, memories):
    """A robot that has practised an example, but whose purpose has lost its desires and kinds."""
    example, steps, changes = WORLDS[world]
    purpose = read_example(example)
    bare = purpose | dict.fromkeys(("missions", "needs", "avoid", "kinds", "domains"))
    if not (memory := memories / world).exists():
        with horme.Robot(purpose | changes) as robot:
            robot.learn(steps, out=memory)
    return horme.load(memory, purpose=bare)


def agree(one, other):
    """Whether the states where they hold overlap almost wholly, and those where they do not."""
    return all((a & b).sum() >= OVERLAP * (a | b).sum() for a, b in ((one, other), (~one, ~other)))


def by_role(truths):
    roles = defaultdict(list)
    for role, truth in truths:
        roles[role].append(truth)
    if "avoid" in roles:  # two avoidances mean the same as one that joins them with `or`
        roles["avoid"] = [np.any(roles["avoid"], 0)]
    return roles


def judge(robot, readings):
    """Whether the robot's desires have the roles of a right reading, and whether they also agree with it."""
    experience = robot.mind.experience
    rows, previous = experience.rows, experience.before(np.arange(len(experience)))
    rng = np.random.default_rng(0)
    own = by_role((d.role, holds(d, rows, previous, d.draw(rng, rows))) for d in robot.scope.desires.values())
    roles = right = False
    for reading, near in itertools.product(readings, DISTANCES):
        pairs = (desire.format(near=near).split(": ") for desire in reading)
        wanted = by_role((role, robot.scope.condition(text).holds(rows, previous)) for role, text in pairs)
        if {r: len(t) for r, t in own.items()} != {r: len(t) for r, t in wanted.items()}:
            continue
        roles = True
        # A reference that is never true, or always, would agree with too much.
        if all(0 < truth.mean() < 1 for truths in wanted.values() for truth in truths):
            right |= all(
                any(all(map(agree, order, wanted[role])) for order in itertools.permutations(own[role]))
                for role in wanted
            )
    return roles, right


def sentences(cases, memories):
    endpoint, results, began = Endpoint(timeout=600), [], time.monotonic()
    print_header("World", "Sentence", "Verdict", "Adopted")
    for world, sentence, *readings in cases:
        robot = pupil(world, memories)
        try:
            proposal = interpret(robot, sentence, endpoint, download=True)
            proposal.adopt()
            adopted = " ".join(proposal.text.split())
        except ReplyError as error:
            adopted = f"nothing. {error}"
        roles, right = judge(robot, readings)
        results.append((bool(NEGATION.search(sentence)), roles, right, not robot.scope.desires))
        print_row(world, sentence, "right" if right else "wrong", adopted)
    print(f"\n{endpoint.model}, {(time.monotonic() - began) / len(cases):.1f} s a sentence\n")
    print_header("Sentences", "Number", "Right roles", "Right", "Refused")
    for label, wanted in (("all", (False, True)), ("with a negation", (True,)), ("without", (False,))):
        part = [result[1:] for result in results if result[0] in wanted]
        print_row(label, len(part), *np.sum(part, 0))


def invalid(memories):
    robot, caught = pupil("house", memories), 0
    before = robot.purpose.text
    with words_replies.stand_in() as server:
        for name, server.respond in words_replies.INVALID.items():
            try:
                interpret(robot, "go to the human, and smile", Endpoint(server.url, key="none")).adopt()
                print(f"Not caught: {name}")
            except horme.HormeError:
                caught += robot.purpose.text == before
    print(f"Invalid replies caught: {caught} of {len(words_replies.INVALID)}")


def kinds():
    embedding = Embedding(download=True)
    print_header("Kind", "Wanted", "Found")
    for things, wanted in KINDS.items():
        for kind, members in wanted.items():
            print_row(kind, members, " ".join(embedding.members(kind, things.split())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "case", nargs="?", default="test", choices=["test", "development", "invalid", "kinds"]
    )
    parser.add_argument("--memories", type=Path, help="a folder in which to keep the practice between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        memories = options.memories or Path(scratch)
        if options.case == "kinds":
            kinds()
        elif options.case == "invalid":
            invalid(memories)
        else:
            sentences(getattr(words_sentences, options.case.upper()), memories)


if __name__ == "__main__":
    main()
