import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import directed_hausdorff

from horme import HormeError
from horme.social import signs
from horme.social.signs import encoders, energy, geometry
from horme.social.signs.sketching import render, stroke


def tiles(rng, channels=()):
    return signs.pictures({name: rng.random((4, 9, 12, *channels)) for name in "abcd"})


def test_the_arm_draws_a_known_stroke():
    points = stroke(np.arange(40) / 39)
    assert points[0] == pytest.approx([0, 0])
    assert points[-1] == pytest.approx([-0.5458, 1.7931], abs=1e-4)
    assert float(render(points).sum()) == pytest.approx(134.41, abs=0.01)


def test_the_first_axis_is_rows():
    downwards = np.c_[np.linspace(0, 1, 11), np.zeros(11)]
    drawing = np.asarray(jax.jit(render)(downwards))
    assert drawing[45, 25] > 0.9
    assert drawing[25, 45] < 0.01


def test_the_written_gradient_is_the_automatic_one():
    rng = np.random.default_rng(0)
    points, weights = stroke(rng.random((3, 40), np.float32)), rng.normal(size=(3, 52, 52))
    ours, automatic = (
        jax.jit(jax.grad(lambda p, draw=draw: (draw(p) * weights).sum()))(points)
        for draw in (render, render.fun)
    )
    assert np.abs(ours - automatic).max() < 1e-3 * np.abs(automatic).max()


def test_contrast_averages_row_and_column():
    odds = jnp.array([[3.0, 1.0], [9.0, 1.0]])
    expected = [-np.log(3 / 4 * 3 / 12) / 2, -np.log(1 / 10 * 1 / 2) / 2]
    assert np.asarray(jax.jit(energy.contrast)(jnp.log(odds))) == pytest.approx(expected, rel=1e-5)


def test_the_published_encoder_has_the_published_shape():
    encoder = encoders.new_placed(np.random.default_rng(0), (112, 112, 1))
    shapes = [weights.shape for weights, _ in encoder["filters"] + encoder["head"]]
    assert shapes == [(3, 3, 1, 8), (3, 3, 8, 16), (3, 3, 16, 32), (13 * 13 * 32, 128), (128, 32)]


def test_trimming_changes_no_meaning():
    rng = np.random.default_rng(0)
    referents = tiles(rng, [3])
    encoder = encoders.new_pooled(rng, referents.shape)
    views = referents.views(rng, np.tile(referents.singles, (12, 1)))
    trimmed = encoders.trim(encoder, views)
    assert trimmed.shape == (48, 32, 32, 3)
    assert np.allclose(energy.perceive(encoder, trimmed), energy.perceive(encoder, views), atol=1e-5)
    scenes = referents.views(rng, referents.pairs)
    assert encoders.trim(encoder, scenes) is scenes


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.booleans())
def test_a_scene_shows_each_feature_once_in_a_cell_of_its_own(seed, fixed):
    examples = np.arange(1, 11, dtype=np.uint8).reshape(-1, 1, 1, 1) * np.ones((28, 28, 1), np.uint8)
    referents = signs.Referents("pictures", list("abcde"), examples, np.full(5, 2))
    views = referents.views(np.random.default_rng(seed), referents.pairs, fixed=fixed)
    cells = views.reshape(10, 4, 28, 4, 28).swapaxes(2, 3).reshape(10, 16, -1)
    assert not np.ptp(cells, axis=-1).any()
    for pair, shades in zip(referents.pairs, cells[..., 0], strict=True):
        assert sorted((shades[shades > 0] - 1) // 2) == list(pair)
    sightings = {(cell, shade) for shades in cells[..., 0] for cell, shade in enumerate(shades) if shade}
    assert (len(sightings) == 5) == fixed


def test_a_one_hot_pair_is_a_binary_vector():
    referents = signs.one_hot(["red", "green", "blue"])
    assert referents.views(np.random.default_rng(0), referents.pairs).tolist() == [
        [1, 1, 0],
        [1, 0, 1],
        [0, 1, 1],
    ]


@pytest.mark.parametrize(
    ("make", "given", "message"),
    [
        (signs.one_hot, ["a", "b"], "3 to 16 features"),
        (signs.one_hot, [str(i) for i in range(17)], "3 to 16 features"),
        (signs.one_hot, "abc", "3 to 16 features"),
        (signs.one_hot, ["a", "b", "a"], "different name"),
        (signs.vectors, [[1], [2], [3]], "Give a dict"),
        (signs.vectors, {"a": [1], "b": [2], "c": [1, 2]}, "'c' have shape"),
        (signs.vectors, {"a": [1], "b": [2], "c": [np.nan]}, "not finite"),
        (signs.vectors, {"a": [1], "b": [2], "c": "three"}, "no array"),
        (signs.vectors, {"a": [1], "b": [2], "c": [1]}, "look the same"),
        (signs.pictures, {name: np.eye(4) for name in "abc"}, "a list of grey or RGB images"),
        (signs.Game, ["a", "b", "c"], "Make them with"),
        (lambda rate: signs.Settings(rate=rate), -1, "rate is -1"),
        (lambda steps: signs.Search(1, steps, 0.1), 2.5, "steps is 2.5"),
    ],
)
def test_bad_input_is_refused(make, given, message):
    with pytest.raises(HormeError, match=message):
        make(given)


def test_hausdorff_agrees_with_scipy():
    these, those = np.split(np.random.default_rng(0).normal(size=(7, 11, 2)), [3])
    expected = [
        max(directed_hausdorff(a, b)[0], directed_hausdorff(b, a)[0])
        for a, b in itertools.product(these, those)
    ]
    assert geometry.hausdorff(these, those).ravel() == pytest.approx(expected)


def dots(places):
    """Strokes of one point, on a line."""
    return np.array(places, float)[..., None, None] * [1, 0]


def test_the_three_coherences():
    strokes = dots([[[0, 2], [10, 12]], [[3, 5], [13, 15]]])
    assert geometry.coherence(strokes) == pytest.approx({"agents": 3, "perspectives": 2, "referents": 10})


def test_topography_is_positive_for_a_sign_between_its_parts():
    singles, pairs = dots([[0], [6], [20]]), np.array([[0, 1], [0, 2], [1, 2]])
    between = geometry.topography(singles, dots([[3], [8], [14]]), pairs)
    astray = geometry.topography(singles, dots([[30], [8], [14]]), pairs)
    assert between[0] == pytest.approx(np.hypot(8, 2) - np.hypot(3, 3))
    assert astray[0] == pytest.approx(np.hypot(14, 8) - np.hypot(30, 24))
