"""A detector that runs an object-detection model from Hugging Face."""

from collections.abc import Iterable

from PIL import Image
from transformers import pipeline

from horme.arrays import Array
from horme.errors import HormeError, nearest
from horme.world.vision.detection import Detection


class HuggingFaceDetector:
    """Neither pickled weights nor code that comes with a model are ever loaded.

    Args:
        labels: those that will be needed; one that the model lacks is refused.
        model: a name on the hub, or a folder.
        threshold: the least confidence that counts, from 0 to 1.
        device: as PyTorch names it.
    """

    def __init__(
        self,
        labels: Iterable[str] = (),
        *,
        model: str = "facebook/detr-resnet-50",
        threshold: float = 0.8,
        device: str = "cpu",
    ) -> None:
        if not 0 <= threshold <= 1:
            raise HormeError(f"`threshold` is {threshold}. Set it between 0 and 1.")
        self._threshold = threshold
        self._run = pipeline(
            "object-detection",
            model=model,
            device=device,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
        known = set(self._run.model.config.id2label.values())
        for label in labels:
            if label not in known:
                raise HormeError(f"{model} has no label '{label}'. {nearest(label, known)}")

    def __call__(self, image: Array) -> list[Detection]:
        found = self._run(Image.fromarray(image), threshold=self._threshold)
        boxes = ((each["label"], each["box"]) for each in found)
        return [Detection(label, (b["xmin"], b["ymin"], b["xmax"], b["ymax"])) for label, b in boxes]
