"""The robot: perceive, choose what to practise, act, learn, remember."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from horme.memory.experience import Experience
from horme.motivation import review
from horme.motivation.mind import Mind
from horme.motivation.practice import Practice
from horme.motivation.pursuit import Pursuit
from horme.purpose import read_purpose
from horme.world.gym import open_world

LESSON_EVERY = 25
HORIZON = 1000


class Robot:
    def __init__(self, purpose, *, env=None, seed=0):
        self.purpose = read_purpose(purpose)
        self.world = w = open_world(self.purpose.world(), env)
        self.scope = self.purpose.bind(w.layout)
        self.mind = Mind(w.layout, w.actions, Experience(w.layout.size, w.actions.size), seed, w.time_limit)

    def learn(self, steps):
        for _ in zip(range(steps), self._practise()):
            pass

    def _practise(self):
        mind, world = self.mind, self.world
        while True:
            practice = Practice(mind, self.scope, mind.rng(1, mind.resets))
            row = world.reset(int(mind.rng(2, mind.resets).integers(2**31)))
            mind.resets += 1
            mind.experience.begin(row)
            practice.observe(row)
            while move := practice.choose():
                row, terminated, truncated = world.step(move.action)
                mind.steps += 1
                mind.experience.extend(move.action, row, practice.aim, move.blind)
                practice.observe(row)
                if over := terminated or truncated:
                    practice.finish()
                if mind.steps % 50 == 0 and review.is_due(mind, self.scope):
                    review.review(mind, self.scope, mind.rng(3, mind.steps))
                skill = practice.skill or next(iter(mind.skills), None)
                if skill and mind.steps % (LESSON_EVERY * min(skill.stride, 3)) == 0:
                    skill.study(mind.experience, mind.body, mind.rng(4, mind.steps))
                yield
                if over:
                    break

    def pursue(self, goal, **variables):
        p = Pursuit(self.mind, self.scope.goal(goal, variables), {k: np.array(v, float) for k, v in variables.items()})
        def policy(obs):
            p.observe(self.mind.layout.flatten(obs))
            return self.mind.actions.to_world(p.act())
        return policy
