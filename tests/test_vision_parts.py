"""Detectors, geometry and tracking, without a world.

The photographs come with scikit-learn (a dahlia by danielbuechele, CC BY 2.0) and scikit-image (a cat by
Stefan van der Walt, CC0; a coffee cup by Rachel Michetti, CC0; Eileen Collins by NASA, public domain).
"""

from importlib.util import find_spec

import numpy as np
import pytest
from skimage import data
from sklearn.datasets import load_sample_image

from horme.errors import HormeError
from horme.world.spec import ObjectSpec
from horme.world.vision import Detection
from horme.world.vision.colour import ColourDetector
from horme.world.vision.locating import Sighting, locate
from horme.world.vision.tracking import Tracker
from horme.world.vision.view import View

APPLES = ObjectSpec("apple", "apple", size=0.04, height=0.04, count=2)
DOWN = np.array([0, np.pi / 2])


def overhead(x=0.0, depth=None):
    """From 1 m up, where a pixel is 5 mm. Up in the image is +x, and left is +y."""
    depths = None if depth is None else np.full((100, 100), depth, float)
    return View(np.array([x, 0, 1.0]), DOWN, 2 * np.arctan(0.25), (100, 100), depths)


def whole(*centre):
    return Sighting(np.subtract(centre, 0.02), np.add(centre, 0.02), is_cut=False, is_whole=True)


def places(tracker):
    return {track.name: track.position.round(3).tolist() for track in tracker.tracks}


def test_a_colour_is_found_in_a_photograph():
    found = ColourDetector({"dahlia": [230, 150, 90]}, tolerance=0.4, least_pixels=10_000)(
        load_sample_image("flower.jpg")
    )
    assert [each.label for each in found] == ["dahlia"]
    assert found[0].box == pytest.approx((168, 85, 447, 362), abs=15)


def test_shade_is_the_same_colour_but_grey_is_not_white():
    image = np.zeros((4, 16, 3), np.uint8)
    image[:, 0:2], image[:, 2:4], image[:, 6:8], image[:, 10:12] = (200, 0, 0), (120, 0, 0), 220, 60
    found = ColourDetector({"red": [160, 0, 0], "white": [200, 200, 200]})(image)
    assert [(each.label, each.box) for each in found] == [("red", (0, 0, 4, 4)), ("white", (6, 0, 8, 4))]


@pytest.mark.skipif(not (find_spec("transformers") and find_spec("timm")), reason="needs the detection extra")
def test_a_hugging_face_model_names_what_is_in_photographs():
    from horme.world.vision.hub import HuggingFaceDetector

    detect = HuggingFaceDetector(["cat", "cup", "person"])
    for image, label, (x, y) in (
        (data.chelsea(), "cat", (250, 150)),
        (data.coffee(), "cup", (290, 140)),
        (data.astronaut(), "person", (220, 120)),
    ):
        found = [each for each in detect(image) if each.label in ("cat", "cup", "person")]
        assert [each.label for each in found] == [label]
        left, top, right, bottom = found[0].box
        assert left < x < right and top < y < bottom
    with pytest.raises(HormeError, match=r"no label 'aple'\. Did you mean 'apple'"):
        HuggingFaceDetector(["aple"])


def test_a_view_turns_to_a_point_and_sees_it_in_the_middle():
    view, point = overhead(), np.array([1.0, 1.0, 1 - 2**0.5])
    assert view.towards(point) == pytest.approx([np.pi / 4, np.pi / 4])
    pixel, depth = View(view.position, view.towards(point), 0.5, (60, 80)).project(point)
    assert (*pixel, depth) == pytest.approx((30, 40, 2))


@pytest.mark.parametrize(("depth", "height"), [(None, 0.02), (0.46, 0.52)])
def test_a_box_is_placed_on_the_surface_or_by_its_depth(depth, height):
    [sighting] = locate([Detection("apple", (26, 6, 34, 14))], APPLES, overhead(depth=depth), 0)
    assert sighting.centre == pytest.approx([0.2 * (1 - height), 0.1 * (1 - height), height])


def patch(rows, columns):
    mask = np.zeros((100, 100), bool)
    mask[slice(*rows), slice(*columns)] = True
    return Detection("apple", (columns[0], rows[0], columns[1], rows[1]), mask)


@pytest.mark.parametrize(
    ("patches", "centres"),
    [
        ([patch((46, 54), (42, 58))], [-0.02, 0.02]),
        ([patch((46, 54), (46, 49)), patch((46, 54), (51, 54))], [0]),
        ([patch((30, 70), (30, 70))], []),
    ],
    ids=["two that touch", "one in two pieces", "too large"],
)
def test_patches_are_counted_by_size(patches, centres):
    found = locate(patches, APPLES, overhead(depth=1), 0)
    assert sorted(each.centre[1] for each in found) == pytest.approx(centres, abs=0.003)


def test_a_row_of_many_that_touch_is_told_apart():
    kind = ObjectSpec("apple", "apple", size=0.02, height=0.02, count=30)
    found = locate([patch((48, 52), (10, 90))], kind, overhead(depth=1), 0)
    assert 16 <= len(found) <= 30 and all(each.fits(kind) for each in found)
    assert np.ptp([each.centre[1] for each in found]) == pytest.approx(0.38, abs=0.015)


def test_like_objects_keep_their_names_and_do_not_jitter():
    tracker = Tracker(APPLES, 0)
    tracker.update([whole(0, 0, 0.02), whole(0.1, 0, 0.02)], overhead(), None)
    tracker.update([whole(0.1, 0.03, 0.02), whole(0.002, 0, 0.02)], overhead(), None)
    assert places(tracker) == {"apple1": [0, 0, 0.02], "apple2": [0.1, 0.03, 0.02]}


def test_an_object_is_remembered_out_of_view_and_sought_once_it_has_gone():
    tracker = Tracker(APPLES, 0)
    tracker.update([whole(0, 0, 0.02), whole(0.1, 0, 0.02)], overhead(), None)
    for _ in range(20):
        tracker.update([], overhead(x=2, depth=1), None)
    assert not any(track.is_missing for track in tracker.tracks)
    tracker.update([whole(0, 0, 0.02)], overhead(depth=1), None)
    assert [track.is_missing for track in tracker.tracks] == [False, True]
    tracker.update([whole(2, 0, 0.02)], overhead(x=2, depth=1), None)
    assert places(tracker) == {"apple1": [0, 0, 0.02], "apple2": [2, 0, 0.02]}


def test_an_object_hidden_in_the_hand_goes_with_it_until_it_is_seen_left_behind():
    tracker, hand = Tracker(APPLES, 0), np.array([0, 0, 0.02])
    tracker.update([whole(*hand), whole(0.2, 0, 0.02)], overhead(), hand)
    for _ in range(8):
        tracker.update([], overhead(depth=0.5), hand := np.add(hand, [0, 0.01, 0.01]))
    assert places(tracker) == {"apple1": [0, 0.08, 0.1], "apple2": [0.2, 0, 0.02]}
    for _ in range(3):
        tracker.update([whole(0, 0.08, 0.1)], overhead(depth=0.5), hand := np.add(hand, [0, 0, 0.02]))
    assert places(tracker)["apple1"] == [0, 0.08, 0.1]
