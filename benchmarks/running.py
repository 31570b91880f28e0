"""What the benchmarks share: their arguments, one fresh process for each run, and a printed table."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def arguments(description, cases, seeds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", help=f"from: {', '.join(cases)} (default: all)")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, each on one core")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"unknown case {min(unknown)}")
    options.cases = options.cases or list(cases)
    return options


def run_all(run, options, seeds=lambda case, usual: usual):
    """Yield each case with the results of `run(case, seed)`. Every run pays for its own imports."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.jobs, context, max_tasks_per_child=1) as pool:
        futures = {
            case: [pool.submit(run, case, options.first_seed + i) for i in range(seeds(case, options.seeds))]
            for case in options.cases
        }
        try:
            for case, runs in futures.items():
                yield case, [future.result() for future in runs]
        finally:
            pool.shutdown(cancel_futures=True)


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_measures(results, average, shown):
    """A row for each measure of each case, where `shown(name, value)` writes a figure."""
    print_header("Case", "Measure", average.__name__.capitalize(), "Each seed")
    for case, runs in results:
        for name in runs[0]:
            values = [result[name] for result in runs]
            print_row(case, name, shown(name, average(values)), "; ".join(shown(name, v) for v in values))
