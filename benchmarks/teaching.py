"""Teaching a purpose: how far each route's mission agrees with the purpose that was meant.

Agreement is on states that the pupil has never seen, with equal weight on those that meet the purpose.
"""

import time
from statistics import mean

import numpy as np
from running import arguments, print_measures, run_all
from teaching_purposes import HALVES, PURPOSES, pupil, scope_of, states

from horme.teaching.feedback import Inquiry
from horme.teaching.states import observation

EXAMPLES = 10
CHOSEN = (10, 20, 30, 45, 60)  # the numbers of answers after which the mission is scored
RANDOM = (30, 60, 120, 240)


def by_halves(measure, seed):
    """The mean of each of `measure(purpose, rng)`'s figures over each half, and each purpose's first one."""
    results, each = {}, {}
    for half, purposes in HALVES.items():
        figures = [measure(purpose, np.random.default_rng([seed, n])) for n, purpose in enumerate(purposes)]
        results |= {f"{half}: {name}": mean(f[name] for f in figures) for name in figures[0]}
        each |= {purpose: next(iter(f.values())) for purpose, f in zip(purposes, figures, strict=True)}
    return results | each


def taught_by_example(purpose, rng):
    world, (shown, fresh) = PURPOSES[purpose][0], states(purpose)
    robot = pupil(world)
    yes, no = (
        [observation(robot.scope.layout, row) for row in shown.examples(rng, EXAMPLES, wanted)]
        for wanted in (True, False)
    )
    goal, countered = robot.teach(purpose, yes).goal, robot.teach(purpose, yes, no).goal
    return {
        "10 examples": fresh.agreement(robot.scope, goal),
        "in the second domain": states(purpose, "second")[1].agreement(scope_of(world, "second"), goal),
        "with 10 counterexamples too": fresh.agreement(robot.scope, countered),
    }


def taught_by_feedback(purpose, rng):
    (world, true), fresh = PURPOSES[purpose], states(purpose)[1]
    robot, results = pupil(world), {"30 answers": None}
    for label, counts in (("answers", CHOSEN), ("answers to random questions", RANDOM)):
        inquiry = Inquiry(robot.scope, robot.mind.experience.rows, rng)
        verdicts = robot.scope.condition(true).holds(inquiry.states)
        shuffled = rng.permutation(len(verdicts))
        is_wrong = np.concatenate([rng.permutation(10) == 0 for _ in range(counts[-1] // 10)])
        for asked in range(counts[-1]):
            state = inquiry.question() if counts is CHOSEN else shuffled[asked]
            inquiry.tell(state, bool(verdicts[state] != is_wrong[asked]))
            if asked + 1 in counts:
                results[f"{asked + 1} {label}"] = fresh.agreement(robot.scope, inquiry.goals()[0][0])
    return results


CASES = {
    "examples": lambda seed: by_halves(taught_by_example, seed),
    "feedback": lambda seed: by_halves(taught_by_feedback, seed),
}


def run(case, seed):
    return CASES[case](seed) | {"CPU s": time.process_time()}


def shown(name, value):
    return f"{value:,.0f}" if "steps" in name or "CPU" in name else f"{value:.1%}"


def main():
    options = arguments(__doc__, CASES, seeds=5)
    print_measures(run_all(run, options), mean, shown)


if __name__ == "__main__":
    main()
