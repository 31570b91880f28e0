from dataclasses import replace

import curves
import jax
import numpy as np
import pytest

import horme
from horme import HormeError
from horme.report import signs as page
from horme.report import write_report
from horme.social import signs
from horme.social.signs.signer import Signer
from horme.social.signs.sketching import render, stroke

# Each new shape costs a compilation, so all games have three features, and with them three pairs.
QUICK = signs.Settings(
    rounds=400,
    rate=2e-4,
    training=signs.Search(1, 5, 0.06),
    speaking=signs.Search(3, 30, 0.05),
)
GOALS = ["north", "west", "east"]


@pytest.fixture(scope="module")
def game():
    return signs.Game(signs.one_hot(GOALS), seed=0, settings=QUICK).learn()


def bars():
    """Pictures of an upright, a level and a slanting bar, in noise."""
    upright, rng = np.eye(9)[[4] * 9], np.random.default_rng(0)
    shapes = {"upright": upright, "level": upright.T, "slanting": np.eye(9)}
    return signs.pictures({name: shape + 0.2 * rng.random((10, 9, 9)) for name, shape in shapes.items()})


def test_signs_for_single_features_carry_over_to_pairs(game):
    assert signs.Game(game.referents, settings=QUICK).evaluate(3) < 0.6
    measures = game.measure(5)
    assert measures["singles"] > 0.9
    assert measures["pairs"] > 0.8
    coherence = measures["coherence"]
    assert max(coherence["agents"], coherence["perspectives"]) < 0.7 * coherence["referents"]
    assert game.evaluate(5, discriminative=True) > 0.8


def test_it_learns_a_users_pictures_from_unshared_views():
    settings = replace(QUICK, rate=3e-4, training=signs.FAST.training)
    assert signs.Game(bars(), shared=False, settings=settings).learn(200).evaluate(4, pairs=False) > 0.8


def test_it_learns_a_users_vectors_in_any_units():
    rng = np.random.default_rng(0)
    centres = {"apple": [150, 0.07], "melon": [2000, 0.2], "plum": [60, 0.4]}
    fruit = signs.vectors({name: centre * rng.normal(1, 0.05, (20, 2)) for name, centre in centres.items()})
    assert signs.Game(fruit, shared=False, settings=QUICK).learn(100).evaluate(4, pairs=False) > 0.8


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("fixed", [True, False])
def test_who_sees_what(monkeypatch, shared, fixed):
    seen, perceive = [], Signer.perceive
    monkeypatch.setattr(Signer, "perceive", lambda self, views: seen.append(views) or perceive(self, views))
    hasty = replace(QUICK, speaking=signs.Search(3, 1, 0.05))
    signs.Game(bars(), shared=shared, fixed=fixed, settings=hasty).evaluate(2, pairs=False)
    speaker, listener, speaker_later = seen[:3]
    assert np.array_equal(speaker, listener) == shared
    assert np.array_equal(speaker, speaker_later) == fixed


def test_each_command_redraws_its_own_drawing(game):
    signer, rng = game.signers[0], np.random.default_rng(0)
    commands, drawings = signer.speak(rng, signer.perceive(np.eye(3, dtype=np.float32)), False)
    for command, drawing in zip(commands, drawings, strict=True):
        assert np.allclose(jax.jit(render)(stroke(command)), drawing, atol=1e-3)


def test_a_saved_game_goes_on_as_if_it_had_never_stopped(tmp_path):
    # The published way of learning, with a search that a test can afford.
    settings = replace(
        signs.PUBLISHED, rounds=12, training=QUICK.training, speaking=QUICK.speaking, fresh=0.5
    )
    whole, halved = (signs.Game(signs.one_hot(GOALS), seed=3, settings=settings) for _ in range(2))
    halved.learn(6, out=tmp_path).evaluate(1)
    resumed = signs.load(tmp_path).learn()
    assert resumed.history == whole.learn().history
    assert len(resumed.history) == 12
    for ours, theirs in zip(resumed.signers, whole.signers, strict=True):
        assert jax.tree.all(jax.tree.map(np.array_equal, ours.nets, theirs.nets))


def test_an_error_loses_no_rounds_and_another_folder_is_left_alone(tmp_path, monkeypatch):
    game = signs.Game(signs.one_hot(GOALS), settings=QUICK)
    monkeypatch.setattr("horme.shell.REPORT_EVERY", 0)
    with pytest.raises(ZeroDivisionError):
        game.learn(out=tmp_path / "game", progress=lambda game: 1 / (3 - len(game.history)))
    assert len(signs.load(tmp_path / "game").history) == 3
    with pytest.raises(HormeError, match="leaves it alone"):
        game.learn(1, out=tmp_path)
    assert len(game.history) == 3
    with pytest.raises(HormeError, match="or save one"):
        signs.load(tmp_path / "absent")


def test_the_report_shows_the_lexicon_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "DRAWINGS", 1)
    signs.Game(signs.one_hot(["<b>", "é", "c"]), settings=QUICK).learn(3, out=tmp_path)
    text = write_report(tmp_path).read_text()
    assert "A is &lt;b&gt;; B is é" in text
    assert text.count("data:image/png") == 2
    alone, together = (picture.pixels for picture in page.sheet(tmp_path).sections[0].pictures)
    assert alone.shape == together.shape == (3 * page.TILE, 3 * page.TILE, 3)
    assert alone[page.TILE :].max(-1).min() < 50  # there is ink


def test_robots_in_different_worlds_ask_each_other_for_goals(game):
    robots = [horme.Robot(purpose).learn(600) for purpose in (curves.TAXI, curves.HOUSE)]
    taxi, house = (signs.Envoy(*both) for both in zip(robots, game.signers, strict=True))
    for robot in robots:
        robot.world.env.reset(seed=0)
    for goals in (["west"], ["north", "east"]):
        assert curves.errand(taxi, house, goals)
        assert curves.errand(house, taxi, goals)
    assert house.do(taxi.ask("north")).met


def test_requests_that_make_no_sense_are_refused(game):
    def envoy(**desires):
        return signs.Envoy(horme.Robot(curves.HOUSE | desires), game.signers[0])

    missions = curves.HOUSE["missions"]
    with pytest.raises(HormeError, match="west"):
        envoy(missions={"north": "y == 0"})
    with pytest.raises(HormeError, match="something to avoid"):
        envoy(missions={"north": "y == 0", "west": "x == 0"}, avoid={"east": "x == 8"})
    house = envoy(missions=missions | {"north": {"goal": ["y == 2", "y == 0"]}})
    for call, message in [
        (lambda: house.ask("north", "west"), "Ask for it alone"),
        (lambda: house.ask("nroth"), "Did you mean 'north'"),
        (lambda: house.ask(*GOALS), "one or two"),
        (lambda: house.do(np.zeros((28, 28))), "has shape"),
        (lambda: house.do(np.full((52, 52), 255)), "runs from"),
        (lambda: house.do(np.zeros((52, 52))), "blank"),
    ]:
        with pytest.raises(HormeError, match=message):
            call()
