"""Guidance in BuildWorld, and in Taxi on learned operators. Each run prints one line of JSON.

    python benchmarks/abig.py --task place --seed 7
    python benchmarks/abig.py --task place --seed 7 --messages 2 6 10 18 36 72

Success is the share of 300 fresh episodes in which the goal held. A run's CPU time covers learning and
evaluation, and the first run's also covers starting Python and compiling.
"""

import argparse
import itertools
import json
import time
from dataclasses import replace
from pathlib import Path

from worlds import EXAMPLES

import horme
from horme.envs.blueprint import Blueprint
from horme.report import write_report
from horme.social.guidance import FAST, PUBLISHED, Guidance

TASKS = ["grasp", "place", "h-line", "v-line", "shapes", "taxi"]
SHAPE_STEPS, SHAPE_MESSAGES = 60, 72


def new_pair(task, **options):
    if task == "taxi":
        with horme.Robot(EXAMPLES / "taxi.yaml", seed=options["seed"]) as robot:
            return Guidance(EXAMPLES / "taxi.yaml", "deliver", operators=robot.learn(15_000), **options)
    file, plan = ("build_shapes.yaml", Blueprint(6, 6)) if task == "shapes" else ("build.yaml", Blueprint())
    goal = "place" if task == "shapes" else task
    heuristic = getattr(plan, goal.replace("-", "_"))
    return Guidance(EXAMPLES / file, goal, dynamics=plan.dynamics, heuristic=heuristic, **options)


def run(options, task, seed, messages, carry):
    preset = PUBLISHED if options.published else FAST
    settings = replace(preset, messages=messages, carry=carry, intent=options.control != "no-intent")
    pair, more = new_pair(task, settings=settings, seed=seed), {}
    mode = "random" if options.control == "random" else "guided"
    if mode == "guided":
        pair.learn(options.rounds)
    learned = {"rounds": len(pair.progress.rounds), "steps": pair.progress.steps}
    if task == "shapes":
        more["place"] = pair.evaluate(mode=mode)["competence"]
        pair.aim("shapes", heuristic=Blueprint(6, 6).shapes)
    success = pair.evaluate(mode=mode, steps=SHAPE_STEPS if task == "shapes" else None)["competence"]
    if options.alone:
        more["alone"] = pair.internalise().evaluate(mode="alone")["competence"]
    if options.alone and task == "place":  # a builder cannot see the target, but it can get used to one
        pair.aim("place", heuristic=Blueprint().place, variables={"target": [1, 4]}).internalise()
        more["alone_at_one_target"] = pair.evaluate(mode="alone")["competence"]
        more["random_at_one_target"] = pair.evaluate(mode="random")["competence"]
    if options.out:
        pair.save(folder := options.out / f"{task}-{seed}-{messages}-{carry}")
        write_report(folder)
    return learned | {name: round(share, 3) for name, share in (more | {"success": success}).items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--task", nargs="+", choices=TASKS, default=["place"])
    parser.add_argument("--seed", nargs="+", type=int, default=[0])
    parser.add_argument("--messages", nargs="+", type=int, default=[None], help="18, or 72 for shapes")
    parser.add_argument(
        "--carry", nargs="+", type=int, default=[0], help="earlier frames kept in the buffers"
    )
    parser.add_argument("--control", choices=["no-intent", "random"])
    parser.add_argument("--alone", action="store_true", help="also measure the builder with no architect")
    parser.add_argument("--published", action="store_true", help="the paper's settings, which are slow")
    parser.add_argument("--rounds", type=int, help="play exactly so many")
    parser.add_argument("--out", type=Path, help="a folder for each run's memory and report")
    options, names, began = parser.parse_args(), ("task", "seed", "messages", "carry"), 0.0
    if options.alone and options.control:
        parser.error("give --alone or --control, not both")
    for task, seed, messages, carry in itertools.product(*(getattr(options, name) for name in names)):
        usual = SHAPE_MESSAGES if task == "shapes" else FAST.messages
        case = task, seed, usual if messages is None else messages, carry
        try:
            result = dict(zip(names, case, strict=True), control=options.control) | run(options, *case)
        except horme.HormeError as error:
            parser.error(str(error))
        print(json.dumps(result | {"cpu_seconds": round(time.process_time() - began, 1)}), flush=True)
        began = time.process_time()


if __name__ == "__main__":
    main()
