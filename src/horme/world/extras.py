"""What to tell a user who lacks an optional package."""

_EXTRAS = {
    "gymnasium_robotics": "robots",
    "mujoco": "robots",
    "huggingface_hub": "language",
    "onnxruntime": "language",
    "tokenizers": "language",
    "imageio": "video",
    "imageio_ffmpeg": "video",
    "pygame": "video",
    "skimage": "vision",
    "PIL": "detection",
    "transformers": "detection",
}


def missing_extra(error: BaseException | None) -> str | None:
    """How to install the extra whose absence caused `error`, if that is what caused it."""
    while error:  # Gymnasium raises its own error from the failed import
        if isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS:
            command = f'pip install ".[{_EXTRAS[error.name]}]"'
            return f"{error.name} is not installed. Run `{command}` in horme's checkout."
        error = error.__cause__
    return None
