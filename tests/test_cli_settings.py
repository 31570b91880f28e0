"""Reading `--set`."""

import pytest

from horme.cli.settings import read_settings, rejoin


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        (
            ["x=1.5,-2,1e-3", "x = [1.5, -2, 0.001]", "x=(1.5, -2., +.001,)", "x=1.5 -2 1E-3"],
            [1.5, -2, 0.001],
        ),
        (["x=[ 1.5  \N{MINUS SIGN}2 ]", "x=1.5 , -2"], [1.5, -2]),
        (["x=[[1,2],[3,-4]]", "x=[1, 2], [3, -4]", "x=[[ 1  2]\n [ 3 -4]]"], [[1, 2], [3, -4]]),
        (["x=-0.5", "x=-1/2", "x=1 - 1.5", "x=-pi / (2 * pi)"], -0.5),
    ],
)
def test_set_reads_what_people_type(texts, value):
    assert [read_settings([text]) for text in texts] == [{"x": value}] * len(texts)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("--set x=[1, -2, 1e-3] m go", ["--set", "x=[1, -2, 1e-3]", "m", "go"]),
        ("--set=x=1 -.5 --seed 3", ["--set=x=1 -.5", "--seed", "3"]),
        ("--set x=1 2.memory 3<x", ["--set", "x=1", "2.memory", "3<x"]),
    ],
)
def test_numbers_that_the_shell_split_are_joined_and_nothing_else(typed, words):
    assert rejoin(typed.split()) == words
