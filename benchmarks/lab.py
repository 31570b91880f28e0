"""ROS 2, recorded data, sweeps, fleets and Meta-World. Rates and ticks need a quiet machine."""

from statistics import median

import lab_fleets
import lab_metaworld
import lab_ros
import lab_sweep
from running import arguments, print_measures, run_all

CASES = lab_ros.CASES | lab_sweep.CASES | lab_fleets.CASES | lab_metaworld.CASES


def run(case, seed):
    return CASES[case](seed)


def shown(name, value):
    if name.startswith(("success", "identical")):
        return f"{value:.0%}"
    return f"{value:,.0f}" if value > 100 else f"{value:.4g}"


if __name__ == "__main__":
    print_measures(run_all(run, arguments(__doc__, CASES, seeds=3)), median, shown)
