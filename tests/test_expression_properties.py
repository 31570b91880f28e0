"""What holds for random expressions. `fuzz.read` checks margins, singly, in batches and written out."""

import random
from collections import Counter

import fuzz
import numpy as np

from horme.purpose import Condition

# The part of the language that Python itself can judge: no NaN, and no vectors compared.
PLAIN = {
    "N": (
        "height;hand[0];hand[1];r;0;2;-1.5",
        "N+N;N-N;N*N;N/2;N//2;N%3;-N;abs(N);min(N, N);max(hand);N if C else N;sum(x*N for x in hand if C)",
    ),
    "C": (
        "lit;True;height >= r;hand[0] == 0",
        "N<N;N<=N;N>N;N>=N;N==N;N!=N;N<N<=N;C and C;C or C;not C;N in hand;N not in [N, N];C if C else C;"
        "all(x>N for x in hand if C);any(x<=N for x in hand);all([C, C])",
    ),
}


def test_a_margin_is_positive_exactly_where_python_finds_the_condition_true():
    rng, truths = random.Random(0), Counter()
    values = {name: fuzz.SCOPE.features[name].value(fuzz.ROWS) for name in ("height", "hand", "lit")}
    values["r"] = fuzz.VALUES["r"]
    for _ in range(400):
        text = fuzz.grown(rng, PLAIN, 3)
        expected = [
            bool(eval(text, {name: each[i].tolist() for name, each in values.items()}))
            for i in range(len(fuzz.ROWS))
        ]
        margins = fuzz.read(text).margin(fuzz.ROWS, fuzz.BEFORE, fuzz.VALUES)
        assert np.sign(margins).tolist() == [1 if true else -1 for true in expected], text
        truths.update(expected)
    assert min(truths[True], truths[False]) > 600


def test_well_formed_conditions_keep_every_promise():
    rng = random.Random(0)
    for _ in range(300):
        found = fuzz.read(fuzz.grown(rng, fuzz.SOUND, 3))
        assert isinstance(found, Condition) or "out of range" in str(found) or "not a whole" in str(found)


def test_a_settled_list_of_one_does_not_cap_a_margin():
    assert fuzz.read("any(hand < [9] > 0)").margin(fuzz.ROWS).min() >= 7


def test_junk_gives_a_condition_or_a_located_error():
    rng = random.Random(0)
    kinds = Counter(type(fuzz.read(fuzz.any_text(rng))).__name__ for _ in range(1500))
    assert kinds.keys() == {"Condition", "PurposeError"}
