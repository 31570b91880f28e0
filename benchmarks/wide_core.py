"""The cases of `wide.py` for purposes, learning, acting and the memory."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from scaling import case, horme_command
from wide_worlds import desk, panel, swing, yard

import horme
from horme.motivation.contexts import find_contexts

PRACTICE = 1000  # steps


def written(purpose):
    Path("purpose.yaml").write_text(json.dumps(purpose))
    return "purpose.yaml"


def checking(purpose):
    return partial(horme_command, "check", written(purpose))


def learning(purpose, steps=PRACTICE):
    return partial(horme.Robot(purpose).learn, steps)


def memory(purpose, steps=PRACTICE, entries=0):
    """A folder with some practice in it, whose episodes are repeated until it holds `entries`."""
    robot = horme.Robot(purpose).learn(steps)
    experience = robot.mind.experience
    if entries:
        tree = experience.to_tree()
        rounds, index = np.divmod(np.arange(entries), len(experience))
        tree = {name: field[index] for name, field in tree.items()}
        tree["episode"] += rounds * robot.resets
        robot.mind.experience, robot.mind.bookmark = type(experience).from_tree(tree), None
        robot.mind.steps = robot.mind.reviewed = entries
    robot.save("memory")
    return "memory"


def repurposed(practised, purpose):
    """A robot that has practised one purpose, and now has another."""
    return horme.load(memory(practised), purpose=purpose)


def acting(robot, goal=None, episodes=4, steps=30):
    def act():
        env = robot.world.env
        for seed in range(episodes):
            policy, observation = robot.pursue(goal), env.reset(seed=seed)[0]
            for _ in range(steps):
                observation = env.step(policy(observation))[0]

    return act


@case("`check`", "features, from 200")
def check_features(scale):
    count = 200 * scale
    return checking(desk(dials=count) | {"features": {f"f{i}": f"2 * dials[{i}]" for i in range(count)}})


@case("`check`", "desires, from 30")
def check_desires(scale):
    return checking(yard(40, missions=10 * scale, needs=10 * scale, avoid=10 * scale))


@case("`check`", "objects in kinds, from 60")
def check_kinds(scale):
    names = [f"b{i}" for i in range(60 * scale)]
    kinds = {"blocks": {f"sort{i}": names[i : i + 3] for i in range(0, len(names), 3)}}
    goal = "all(b[0] > 0 for b in blocks if kind(b) != kind(b0))"
    return checking(desk(len(names)) | {"kinds": kinds, "missions": {"sort": goal}})


@case("`check`", "pairs in a nested `all` and `any`, from 90")
def check_pairs(scale):
    goal = "all(any(distance(a, b) < 0.1 for b in blocks if a is not b) for a in blocks)"
    return checking(desk(round((90 * scale) ** 0.5) + 1) | {"missions": {"pair": goal}})


@case("`check`", "values in an avoidance's list, from 200")
def check_list(scale):
    spots = np.random.default_rng(0).uniform(-1, 1, (200 * scale, 3)).round(2).tolist()
    return checking(
        desk() | {"avoid": {"lamps": {"goal": "norm(hand - at) < 0.01", "for_any": {"at": spots}}}}
    )


@case("`init`", "sensors, from 400")
def init_sensors(scale):
    Path("world.py").write_text(f"from wide_worlds import Desk\nworld = lambda: Desk({133 * scale})")
    return partial(horme_command, "init", "world.py:world")


@case("`learn`, operators", "steps, from 1,000")
def operators_steps(scale):
    return learning(yard(), PRACTICE * scale)


@case("`learn`, operators", "states, from 100")
def operators_states(scale):
    return learning(yard(round(10 * scale**0.5)))


@case("`learn`, operators", "sensors, from 5")
def operators_sensors(scale):
    return learning(yard(lamps=5 * scale - 2))


@case("`learn`, operators", "sensors that never change, from 50")
def operators_marks(scale):
    return learning(yard(marks=50 * scale))


@case("`learn`, operators", "switches, each with an action, from 2")
def operators_switches(scale):
    return learning(panel(2 * scale), 200)


@case("`learn`, operators", "desires, from 6")
def operators_desires(scale):
    return learning(yard(missions=2 * scale, needs=2 * scale, avoid=2 * scale))


@case("`learn`, effects", "steps, from 1,000")
def effects_steps(scale):
    return learning(desk(), PRACTICE * scale)


@case("`learn`, effects", "objects, from 3")
def effects_objects(scale):
    return learning(desk(3 * scale, missions=0, gather=3 * scale))


@case("`learn`, effects", "sensors, from 100")
def effects_sensors(scale):
    return learning(desk(dials=100 * scale - 13))


@case("`learn`, effects", "missions, from 3")
def effects_missions(scale):
    return learning(desk(missions=3 * scale))


@case("`learn`, networks", "steps, from 500")
def networks_steps(scale):
    return learning(swing(), 500 * scale)


@case("`learn`, networks", "sensors, from 30")
def networks_sensors(scale):
    return learning(swing(30 * scale - 3), 500)


@case("`live`, operators", "missions, from 3")
def live_missions(scale):
    return partial(repurposed(yard(), yard(missions=3 * scale)).live, 500)


@case("`live`, operators", "needs, from 3")
def live_needs(scale):
    return partial(repurposed(yard(), yard(needs=3 * scale)).live, 500)


@case("`live`, operators", "avoidances, from 2")
def live_avoidances(scale):
    return partial(repurposed(yard(), yard(avoid=2 * scale)).live, 500)


@case("a policy, operators", "desires, from 6")
def act_desires(scale):
    return acting(repurposed(yard(), yard(missions=3 * scale, needs=3 * scale)))


@case("a policy, effects", "missions, from 3")
def act_missions(scale):
    return acting(repurposed(desk(), desk(missions=3 * scale)))


@case("a policy, effects", "avoidances, from 3")
def act_avoidances(scale):
    return acting(repurposed(desk(), desk(avoid=3 * scale)), "put0")


@case("a policy, effects", "objects to move, from 3")
def act_objects(scale):
    return acting(repurposed(desk(3 * scale), desk(3 * scale, gather=3 * scale)), "gather")


@case("`do`, operators", "remembered steps, from 30,000")
def do_operators(scale):
    return partial(horme_command, "do", memory(yard(), entries=30_000 * scale), "visit0", "--seed", 0)


@case("`do`, effects", "remembered steps, from 30,000")
def do_effects(scale):
    return partial(horme_command, "do", memory(desk(avoid=1), entries=30_000 * scale), "put0", "--seed", 0)


@case("`eval`", "missions, from 2")
def eval_missions(scale):
    return partial(horme_command, "eval", memory(yard(missions=2 * scale)), "--episodes", 5)


@case("`show`", "desires, from 3")
def show_desires(scale):
    return partial(horme_command, "show", memory(yard(missions=scale, needs=scale, avoid=scale)))


@case("`show`", "remembered steps, from 30,000")
def show_steps(scale):
    return partial(horme_command, "show", memory(yard(), entries=30_000 * scale))


@case("`show GOAL`", "remembered steps, from 30,000")
def answer_steps(scale):
    return partial(horme_command, "show", memory(desk(), entries=30_000 * scale), "b0[0] > 0.1")


@case("contexts", "sensors, from 100")
def contexts_sensors(scale):
    world, rise = desk(dials=100 * scale - 13), {"goal": "hand[2] > 0.1", "utility": "1 + (dials[0] > 0)"}
    robot = repurposed(world, world | {"missions": {"rise": rise}})
    return partial(find_contexts, robot.mind.experience, robot.scope, robot.mind.actions)


@case("`report`", "desires, from 3")
def report_desires(scale):
    return partial(horme_command, "report", memory(yard(missions=scale, needs=scale, avoid=scale)))


@case("`report`", "objects, from 3")
def report_objects(scale):
    return partial(horme_command, "report", memory(desk(3 * scale, missions=0, gather=3 * scale)))


@case("`report`", "remembered steps, from 30,000")
def report_steps(scale):
    return partial(horme_command, "report", memory(yard(), entries=30_000 * scale))


@case("`save`", "remembered steps, from 50,000")
def save_steps(scale):
    return partial(horme.load(memory(desk(dials=27), entries=50_000 * scale)).save, "memory")


@case("`load`", "remembered steps, from 50,000")
def load_steps(scale):
    return partial(horme.load, memory(desk(dials=27), entries=50_000 * scale))


@case("resuming, operators", "remembered steps, from 30,000")
def resume_operators(scale):
    return partial(horme.load(memory(yard(), entries=30_000 * scale)).learn, 500, out="memory")


@case("resuming, effects", "remembered steps, from 30,000")
def resume_effects(scale):
    return partial(horme.load(memory(desk(), entries=30_000 * scale)).learn, 500, out="memory")
