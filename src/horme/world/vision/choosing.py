"""Makes the detector that a purpose file names."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from horme.world.spec import VisionSpec, WorldSpec
from horme.world.vision.detection import Detector

# A model is too slow to load for each episode.
_made: WeakKeyDictionary[VisionSpec, Detector] = WeakKeyDictionary()


def detector(spec: WorldSpec) -> Detector:
    vision = spec.vision
    assert vision
    if vision not in _made:
        from horme.world.making import make_part

        built_in = {"colour": partial(_colour, vision), "huggingface": partial(_hugging_face, vision)}
        _made[vision] = make_part(spec, "vision", "detector", vision.detector, vision.args, built_in)
    return _made[vision]


def _colour(vision: VisionSpec, /, **args: Any) -> Detector:
    from horme.world.vision.colour import ColourDetector

    return ColourDetector({kind.label: kind.colour for kind in vision.objects if kind.colour}, **args)


def _hugging_face(vision: VisionSpec, /, **args: Any) -> Detector:
    from horme.world.vision.hub import HuggingFaceDetector

    return HuggingFaceDetector([kind.label for kind in vision.objects], **args)
