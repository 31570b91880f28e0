"""CPU time and steps to a working skill, for horme and for its strongest peer, on one core each."""

import time
from statistics import median

from race_peers import PEERS
from running import arguments, print_header, print_row, run_all
from scoring import success
from worlds import TASKS

GOALS = {"reach": 0.95, "push": 0.9, "pick": 0.9, "slide": 0.7}
RIVALS = {"reach": "sbx-zoo-reach", "push": "sbx-small", "pick": "sbx-sparing"}  # see race_pilot.py
PEER_SECONDS = 1800
FINAL_STEPS = {"push": 30_000, "pick": 30_000, "slide": 60_000}
MOST_STEPS = 200_000


class Clock:
    """This process's CPU seconds from its start, less those of scoring; and the simulator's share of them."""

    def __init__(self):
        self.scoring = self.simulator = 0.0

    @property
    def seconds(self):
        return time.process_time() - self.scoring

    def charging(self, account, function):
        def charged(*given, **named):
            began = time.process_time()
            result = function(*given, **named)
            setattr(self, account, getattr(self, account) + time.process_time() - began)
            return result

        return charged

    def world(self, task):
        """The simulator's share is its import, its making, its resets and its steps."""
        env = self.charging("simulator", task.make)()
        env.reset, env.step = (self.charging("simulator", method) for method in (env.reset, env.step))
        return env


def begin_horme(task, env, seed):
    import horme  # not in a peer's time

    robot = horme.Robot(task.purpose, env=env, seed=seed)
    return robot.learn, task.policy_for(robot)


def race(runner, name, seed, seconds=PEER_SECONDS):
    """Train until the goal is reached or the budget is spent, and score after each tenth more steps."""
    task, clock, steps = TASKS[name], Clock(), 0
    begin = begin_horme if runner == "horme" else PEERS[runner].begin
    train, policy_for = begin(task, clock.world(task), seed)
    fresh, score = clock.charging("scoring", task.make)(), clock.charging("scoring", success)
    while True:
        end = steps + 50 * max(steps // 500, 1)
        while steps < end and clock.seconds < seconds:
            train(50)
            steps += 50
        is_over = clock.seconds >= seconds or (runner == "horme" and steps >= MOST_STEPS)
        least = 0 if is_over else GOALS[name]
        if (share := score(fresh, policy_for, task.succeeded, least=least)) >= least:
            break
    result = {"steps": steps, "seconds": clock.seconds, "simulator": clock.simulator, "success": share}
    if runner == "horme" and name in FINAL_STEPS:
        train(max(FINAL_STEPS[name] - steps, 0))
        result["final"] = score(fresh, policy_for, task.succeeded)
    return result


def run(case, seed):
    name, _, is_peer = case.partition("-")
    return race(RIVALS[name] if is_peer else "horme", name, seed)


def seeds(case, usual):
    return 1 if "peer" in case else min(usual, 3) if case == "slide" else usual


def main():
    options = arguments(__doc__, [*(f"{name}-peer" for name in RIVALS), *GOALS], seeds=5)
    options.cases.sort(key=lambda case: "peer" not in case)
    results = {}
    print_header(
        "Task", "Runner", "Steps", "CPU s", "Success", "Times the simulator", "Worst at the end", "Lead"
    )
    for case, runs in run_all(run, options, seeds):
        results[case] = runs
        name, _, is_peer = case.partition("-")
        steps, seconds, share = (
            median(each[key] for each in runs) for key in ("steps", "seconds", "success")
        )
        times = median(each["seconds"] / each["simulator"] for each in runs)
        final = f"{min(each['final'] for each in runs):.0%}" if "final" in runs[0] else ""
        lead = ""
        if not is_peer and (peers := results.get(f"{name}-peer")):
            lead = f"{'over ' * (peers[0]['success'] < GOALS[name])}{peers[0]['seconds'] / seconds:.0f} times"
        spread = f"{steps:,.0f} ({min(r['steps'] for r in runs):,} to {max(r['steps'] for r in runs):,})"
        runner = RIVALS[name] if is_peer else "horme"
        print_row(name, runner, spread, f"{seconds:.1f}", f"{share:.0%}", f"{times:.1f}", final, lead)


if __name__ == "__main__":
    main()
