"""The user's lab: ROS 2, recorded data, sweeps, fleets and Meta-World."""

from statistics import median

import lab_fleets
import lab_metaworld
from running import arguments, print_measures, run_all

CASES = lab_fleets.CASES | lab_metaworld.CASES


def run(case, seed):
    return CASES[case](seed)


def main():
    results = run_all(run, arguments(__doc__, CASES, seeds=3))
    print_measures(results, median, lambda _, value: f"{value:,.0f}" if value > 99 else f"{value:.3g}")


if __name__ == "__main__":
    main()
