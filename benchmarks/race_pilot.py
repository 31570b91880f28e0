"""Which peer and settings to race: each on Reach, and those that are quick enough to matter on the rest."""

from race import race
from race_peers import PEERS
from running import arguments, print_header, print_row, run_all

QUICK = "sbx-small", "sbx-sparing"
SECONDS = {f"reach:{peer}": 90 for peer in PEERS if "zoo-push" not in peer}
SECONDS |= {f"push:{peer}": 120 for peer in PEERS if "zoo-push" in peer}
SECONDS |= {f"push:{peer}": 900 for peer in (*QUICK, "sbx-medium", "sb3-zoo-reach")}
SECONDS |= {f"pick:{peer}": 900 for peer in QUICK}


def run(case, seed):
    name, peer = case.split(":")
    return race(peer, name, seed, SECONDS[case])


if __name__ == "__main__":
    print_header("Task", "Peer", "Steps", "CPU s", "Success")
    for case, runs in run_all(run, arguments(__doc__, SECONDS, seeds=1)):
        for each in runs:
            print_row(
                *case.split(":"), f"{each['steps']:,}", f"{each['seconds']:.0f}", f"{each['success']:.0%}"
            )
