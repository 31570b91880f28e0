"""Feed the expression reader random text. It must give a result or a located error, and nothing else."""

import argparse
import itertools
import random
import re
import time
import traceback
import warnings
from collections import Counter

import numpy as np
from gymnasium import spaces

from horme.purpose import PurposeError, read_purpose
from horme.purpose.syntax import FUNCTIONS
from horme.world.layout import Layout


def box(*shape):
    return spaces.Box(-np.inf, np.inf, shape, np.float64)


CUP = spaces.Dict(at=box(2), full=spaces.Discrete(2))
PARTS = {"observation": box(9), "battery": box(1), "grid": box(2, 2), "joint-pos": box(2), "cup": CUP}
PARTS |= {"lamps": spaces.MultiBinary(3), "taxi": spaces.Discrete(500), "note": spaces.Text(9), "mug": CUP}
LAYOUT = Layout.of(spaces.Dict(PARTS | {"pair": spaces.Tuple([spaces.Discrete(2), box(2)])}))
FEATURES = {"hand": "observation[0:3]", "block": "observation[3:6]", "gap": "block - hand", "home": [2, 3]}
FEATURES |= {"height": "block[2]", "high": "height > 1", "lit": "lamps[0]"}
FEATURES |= {"a1": "observation[0:2]", "a2": "observation[2:4]", "p1": "observation[4:6]"}
KINDS = {"fruit": {"apple": ["a1", "a2"], "pear": ["p1"], "plum": []}, "vessel": ["cup", "mug"]}
SCOPE = read_purpose({"features": FEATURES, "kinds": KINDS}).bind(LAYOUT)
BARE = read_purpose({}).bind(LAYOUT)
SHAPES = {"spot": (3,), "r": ()}

# Small whole numbers land on boundaries and divide by zero often.
_rng = np.random.default_rng(0)
ROWS, BEFORE = _rng.integers(-1, 3, (2, 6, LAYOUT.size)).clip(LAYOUT.low, LAYOUT.high)
VALUES = {name: _rng.integers(0, 3, (6, *shape)) for name, shape in SHAPES.items()}

# A grammar gives the leaves and the forms of a number (N), a 3-vector (V) and a condition (C).
SOUND = {
    "N": (
        "height;hand[0];lit;battery;r;0;2;-1.5;pi;taxi",
        "N+N;N-N;N*N;N/N;N//N;N%N;N**N;-N;sqrt(N);abs(N);min(N, N);max(V);norm(V);V[1];V[N];"
        "distance(V, V);angle_between(V, V);angle_between(N, N);"
        "N if C else N;C+C;sum(x*N for x in V if C);sum(V==V)",
    ),
    "V": (
        "block;hand;gap;spot;lamps;[1, 0, 2];observation[6:]",
        "V+V;V*N;[N, N, N];V[::-1];V if C else V;[V, V][N];max(V, N);sum([V, V]);previous(block)",
    ),
    "C": (
        "lit;high;terminated;True;height >= r",
        "N<N;N<=N;N>N;N>=N;N==N;N!=N;N<N<=N;V==V;V!=V;C and C;C or C;not C;all(V>N);any(V<=V);N in V;"
        "N not in [N, N];C if C else C;all(f[0]>N for f in fruit if C);any(x>N for x in V if x<N);[C, C][N]",
    ),
}
# With no regard for what fits where.
WILD = {
    "C": (
        ";".join(
            [*FEATURES, *PARTS, *SHAPES, "fruit;plum;vessel;x;x;cup.at;terminated;'apple';'at';'joint-pos'"]
        )
        + ";0;1;-1;2;0.5;1e999;1e-320;99999999999999999999;True;[];();None;...;1j;b''",
        "C+C;C*C;C/C;C**C;C%C;-C;+C;not C;C<C;C==C;C!=C;C<=C<C;C is C;C in C;C not in C;C and C;C or C;"
        "C if C else C;[C];[C, C];(C, C);C[C];C[C, C];C[C:C];C[::C];C[:, C];C[[C, C]];C[()];C.at;C.full;"
        "[C for x in C];[C for x in C if C];C(C);"
        + ";".join(f"{name}(C for x in C if C)" for name in ("all", "any", "sum", "min", "max"))
        + "".join(f";{name}(C)" * (count != 2) for name, count in FUNCTIONS.items())
        + "".join(f";{name}(C, C)" * (count != 1) for name, count in FUNCTIONS.items()),
    )
}
JUNK = [*"()[]{},:;.-*=!#@'\"\\\n\r\t\f\0\x1b\xa0\ud800 é²\N{MINUS SIGN}", *FEATURES, *PARTS]
JUNK += ["fruit", "kind(", " in ", " is ", " for ", "lambda:", "1e999", "[]", "f'{", "yield", "await ", ":="]


def grown(rng, grammar, depth, sort="C"):
    leaves, forms = grammar[sort]
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(leaves.split(";"))
    form = rng.choice(forms.split(";"))
    return "".join(f"({grown(rng, grammar, depth - 1, c)})" if c in grammar else c for c in form)


def spoiled(rng, text):
    start = rng.randrange(len(text) + 1)
    piece = rng.choice([*JUNK, text[start : start + 4]]) * rng.choice([1] * 30 + [2, 150, 5000])
    return text[:start] + piece + text[start + rng.randrange(6) :]


def any_text(rng):
    if rng.random() < 0.6:
        return rng.choice(["{}", "any({} > 0)"]).format(grown(rng, WILD, rng.randint(1, 3)))
    text = grown(rng, SOUND, rng.randint(1, 4))
    for _ in range(rng.randrange(3)):
        text = spoiled(rng, text)
    return text


def read(text):
    """The condition or the located error. It raises if the reader or the condition breaks a promise."""
    with warnings.catch_warnings(action="error"):
        try:
            condition = SCOPE.condition(text, SHAPES)
        except PurposeError as error:
            assert re.match(r"condition ['\"]", error.where), "not located"
            return error
        check(condition)
    return condition


def check(condition):
    margins = condition.margin(ROWS, BEFORE, VALUES)
    assert margins.shape == (len(ROWS),) and np.isfinite(margins).all() and margins.all(), "no clear margin"
    assert (condition.holds(ROWS, BEFORE, VALUES) == (margins > 0)).all(), "truth against margin"

    def agrees(others):
        return np.allclose(others, margins) and ((others > 0) == (margins > 0)).all()

    singly = [
        condition.margin(ROWS[[i]], BEFORE[[i]], {name: each[i] for name, each in VALUES.items()})
        for i in range(len(ROWS))
    ]
    assert agrees(np.concatenate(singly)), "one row against a batch"
    again = BARE.condition(condition.expanded, condition.variables)
    assert agrees(again.margin(ROWS, BEFORE, VALUES)), "written out, it differs"
    assert again.columns == condition.columns, "written out, it reads other columns"
    shifted = ROWS + 0.7 * ~np.isin(np.arange(LAYOUT.size), condition.columns)
    assert agrees(condition.margin(shifted, BEFORE, VALUES)), "it reads a column that it does not list"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, end = random.Random(options.seed), time.monotonic() + 60 * options.minutes
    counts, faults, slowest = Counter(), {}, 0.0
    for _ in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        text, began = any_text(rng), time.process_time()
        try:
            counts["located errors" if isinstance(read(text), PurposeError) else "results"] += 1
        except Exception as error:
            counts["faults"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} in {frame.name}, line {frame.lineno}"
            faults[kind] = min(faults.get(kind, (np.inf,)), (len(text), text, str(error)))
        slowest = max(slowest, time.process_time() - began)
    for kind, (_, text, message) in faults.items():
        print(f"{kind}: {message[:200]!a}\n  {text[:500]!a}")
    tally = ", ".join(f"{counts[name]:,} {name}" for name in ("results", "located errors", "faults"))
    print(f"{counts.total():,} texts: {tally}. The slowest took {slowest:.2f} CPU seconds.")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
