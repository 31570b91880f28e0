"""The cases of `wide.py` for teaching, recordings and merging."""

import itertools
import json
import os
from pathlib import Path
from unittest import mock

import numpy as np
from scaling import case, horme_command
from wide_yard import veteran, wander, yard

import horme
from horme.teaching.states import observation


def is_tidy(seen, near=0.3):
    return bool(np.linalg.norm(seen["stone0"] - seen["heap"]) < near)


def shown(robot, count):
    """States with the first stone at the heap, and as many with it elsewhere."""
    rng, layout = np.random.default_rng(1), robot.mind.layout
    states = [observation(layout, row) for row in rng.choice(robot.mind.experience.rows, 4 * count)]
    tidy = [seen | {"stone0": seen["heap"] + rng.uniform(-0.1, 0.1, 2)} for seen in states[:count]]
    return tidy, list(itertools.filterfalse(is_tidy, states[count:]))[:count]


def teach_from_tables(robot):
    robot.save("memory")
    layout = robot.mind.layout
    for name, states in zip(("yes.csv", "no.csv"), shown(robot, 10), strict=True):
        rows = [layout.flatten(seen) for seen in states]
        np.savetxt(name, rows, delimiter=",", header=",".join(layout.names), comments="")
    return lambda: horme_command(
        "teach", "memory", "tidy", "--examples", "yes.csv", "--counterexamples", "no.csv"
    )


@case("`teach`, by example", "examples and counterexamples, from 100")
def examples(scale):
    states = shown(robot := veteran(), 50 * scale)
    return lambda: robot.teach("tidy", *states)


@case("`horme teach --examples`", "objects, from 6")
def examples_objects(scale):
    return teach_from_tables(veteran(stones=6 * scale - 2))


@case("`horme teach --examples`", "features, from 20")
def examples_features(scale):
    return teach_from_tables(veteran(dials=20 * scale))


@case("`horme teach --examples`", "remembered steps, from 20,000")
def examples_memory(scale):
    return teach_from_tables(veteran(20_000 * scale))


@case("`teach`, by feedback", "questions, from 30")
def feedback(scale):
    robot = veteran(stones=6)
    return lambda: robot.teach("tidy", ask=is_tidy, questions=30 * scale)


@case("`teach`, by feedback", "objects, from 6")
def feedback_objects(scale):
    robot = veteran(stones=6 * scale - 2)
    return lambda: robot.teach("near", ask=lambda seen: is_tidy(seen, 0.7))


@case("`alignment`", "episodes, from 20")
def alignment(scale):
    robot = horme.Robot(yard(missions={"east": "rake[0] > 0.3"}, episode_steps=15)).learn(300)
    return lambda: robot.alignment("east", "rake[0] > 0.4", episodes=20 * scale)


def recordings(robot, episodes):
    return [
        {"observations": [observation(robot.mind.layout, row) for row in rows], "actions": actions}
        for rows, actions in zip(*wander(robot, episodes), strict=True)
    ]


@case("`horme teach --demonstrations`", "episodes, from 20")
def demonstrations(scale):
    (robot := horme.Robot(yard())).save("memory")
    Path("shown.json").write_text(json.dumps(recordings(robot, 20 * scale), default=np.ndarray.tolist))
    return lambda: horme_command("teach", "memory", "tidy", "--demonstrations", "shown.json")


@case("`horme teach --say`, without its two models", "objects, from 10")
def words(scale):
    veteran(stones=10 * scale - 2).save("memory")
    clause = {"name": "stones", "is": "near", "other": "heap", "distance": None}
    answer = {"desires": [{"words": "tidy", "role": "achieve", "all": [clause]}], "left_out": []}
    reply = json.dumps({"choices": [{"message": {"content": json.dumps(answer)}}]})

    @mock.patch("horme.teaching.language.Endpoint._post", lambda *_: (200, reply))
    @mock.patch("horme.teaching.words.Embedding", lambda download: mock.Mock(members=lambda *_: []))
    def say():
        sentence = "Bring every pebble over to the heap"
        horme_command("teach", "memory", "--say", sentence, "--endpoint", "http://unused.invalid", "--yes")

    return say


def exporting(steps, length=50):
    os.environ["MINARI_DATASETS_PATH"] = str(Path("store").resolve())
    return veteran(steps, length=length)


@case("`horme export`", "steps, from 5,000")
def export(scale):
    exporting(5000 * scale, 500).save("memory")
    return lambda: horme_command("export", "memory", "yard-v0")


@case("`export`", "episodes, from 100")
def export_episodes(scale):
    robot = exporting(300 * scale, 3)
    return lambda: robot.export("yard-v0")


@case("`horme learn --data`, from Minari", "steps, from 5,000")
def minari(scale):
    exporting(5000 * scale, 500).export("yard-v0")
    Path("yard.json").write_text(json.dumps(yard()))
    return lambda: horme_command(
        "learn", "yard.json", "--out", "memory", "--data", "yard-v0", "--steps", 0, "--no-clips"
    )


@case("`study`, from Minari", "episodes, from 50")
def minari_episodes(scale):
    exporting(500 * scale, 10).export("yard-v0")
    robot = horme.Robot(yard())
    return lambda: robot.study("yard-v0")


@case("`study`, from a table", "steps, from 2,000")
def table(scale):
    rows, actions = wander(robot := horme.Robot(yard()), 40 * scale)
    cells = np.concatenate(np.dstack([rows, actions, np.indices(rows.shape[:2])[0]]))
    header = ",".join([*robot.mind.layout.names, "action[0]", "action[1]", "episode"])
    np.savetxt("steps.csv", cells, "%.6g", ",", header=header, comments="")
    return lambda: robot.study("steps.csv")


@case("`merge`", "remembered steps, from 10,000")
def merge(scale):
    robot, other = (veteran(10_000 * scale, seed=seed).learn(50) for seed in range(2))
    return lambda: robot.merge(other)


@case("`horme merge`", "memories merged into the first, from 2")
def merge_memories(scale):
    names = [f"m{seed}" for seed in range(1 + 2 * scale)]
    for seed, name in enumerate(names):
        veteran(seed=seed).learn(0 if seed else 50).save(name)
    return lambda: horme_command("merge", *names, "--out", "all")


@case("`horme merge`", "domains, from 3")
def merge_domains(scale):
    domains = {f"yard{n}": {} for n in range(3 * scale)}
    for seed, name in enumerate("ab"):
        robot = veteran(1000, seed=seed, domains=domains)
        for domain in domains:
            other = horme.Robot(robot.purpose, domain=domain)
            other.mind = veteran(1000, seed=seed).mind
            robot = other.merge(robot)
        robot.save(name)
    return lambda: horme_command("merge", "a", "b", "--out", "both")
