"""Minari data sets, read as episodes and written from experience. Rewards and infos are never looked at."""

import logging
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from horme.arrays import Array, thin
from horme.errors import HormeError, nearest
from horme.memory.experience import Experience
from horme.motivation.state.mind import Mind
from horme.teaching.states import nested
from horme.world.actions import Actions
from horme.world.extras import needing_extras
from horme.world.layout import Layout, Leaf

ROOM = 0.75  # the share of a memory that one data set may fill

_ID = re.compile(r"([-\w]{2,}/)*[-\w]+-v\d+")


def is_dataset(source: Any) -> bool:
    """Whether it is a `MinariDataset`, the folder of one, or an id that is not also a path."""
    if not isinstance(source, str | os.PathLike):
        return hasattr(source, "iterate_episodes")
    path = Path(source)
    return bool(_data_folder(path) if os.path.exists(path) else _ID.fullmatch(path.as_posix()))  # noqa: PTH110


def read_dataset(
    source: Any, layout: Layout, actions: Actions | None
) -> Iterator[tuple[list[Array], Array | None, list[str]]]:
    """Each episode's rows, the numbers of its actions, and the place of each row."""
    name = str(getattr(source, "id", source))
    try:
        dataset = source if hasattr(source, "iterate_episodes") else _open(Path(source))
        if actions and (changes := Actions.of(dataset.action_space).differences(actions, dtypes=False)):
            raise HormeError(
                f"its actions are not this world's: {changes[0]}. Use the world that it is from."
            )
        for episode in dataset.iterate_episodes(_fitting(dataset, layout, actions)):
            rows = np.zeros((len(episode.terminations) + 1, layout.size))
            for leaf in layout.leaves[:-1]:
                series = replace(leaf, shape=(len(rows), *leaf.shape)).read(episode.observations)
                rows[:, leaf.columns] = series.reshape(len(rows), -1)
            rows[1:, -1] = episode.terminations
            places = [f"{name}: episode {episode.id}, step {step}" for step in range(len(rows))]
            yield list(rows), actions.numbers(episode.actions, (len(rows) - 1,)) if actions else None, places
    except HormeError as error:
        raise HormeError(f"{name}: {error}") from None
    except (AssertionError, ImportError, LookupError, NotImplementedError, OSError, ValueError) as error:
        raise HormeError(
            f"{name}: Minari cannot read it ({type(error).__name__}: {error}). Fetch or record it again."
        ) from error


def _data_folder(path: Path) -> Path | None:
    return next((folder for folder in (path / "data", path) if (folder / "metadata.json").is_file()), None)


def _open(path: Path) -> Any:
    with needing_extras():
        import h5py  # noqa: F401
        import minari
    if not (folder := _data_folder(path) or _data_folder(minari.storage.get_dataset_path(path.as_posix()))):
        known = nearest(path.as_posix(), minari.list_local_datasets())
        raise HormeError(
            f"there is no such file or local Minari data set. {known} `minari download` fetches one."
        )
    metadata = minari.dataset.minari_storage.MinariStorage.read_raw_metadata(folder)
    if not {"observation_space", "action_space"} <= metadata.keys():
        raise HormeError(
            "it lacks its spaces, so Minari would run the code that it names to find them. "
            "If you trust it, open it with `minari.load_dataset` and pass that in Python."
        )
    return minari.MinariDataset(folder)


def _fitting(dataset: Any, layout: Layout, actions: Actions | None) -> Array:
    """The episodes to read: all, or as many as a memory has room for, from all over the data set."""
    room = ROOM * Experience(layout.size, actions.size if actions else 0).capacity
    count = len(dataset.episode_indices)
    if (most := max(int(count * room / max(dataset.total_steps + count, 1)), 1)) < count:
        logging.getLogger("horme").warning(
            f"{dataset.id} is larger than a memory, so {most:,} of its {count:,} episodes are read."
        )
    return thin(dataset.episode_indices, most)


def write_dataset(mind: Mind, name: str) -> Any:
    """The experience as a new data set in Minari's local store. Every reward is zero."""
    with needing_extras():
        import h5py  # noqa: F401
        import minari
    if not isinstance(name, str) or not _ID.fullmatch(name):
        raise HormeError(f"{name!r} is no Minari id. Write NAME-v0 or NAMESPACE/NAME-v0.")
    if not len(mind.experience.steps()):
        raise HormeError("The memory holds no steps to export. Let it practise first.")
    try:
        if (path := minari.storage.get_dataset_path(name)).exists():
            raise HormeError(f"{path} exists already, and is left alone. Choose another name or version.")
        try:
            with warnings.catch_warnings(action="ignore"):  # Minari asks for an author, a link and an env
                return minari.create_dataset_from_buffers(
                    name,
                    list(_buffers(mind)),
                    observation_space=_observation_space(mind.layout),
                    action_space=_action_space(mind.actions),
                    algorithm_name="horme",
                    description=f"Experience in {mind.world or 'a world'}. All rewards are zero.",
                    data_format="hdf5",
                )
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise
    except OSError as error:
        raise HormeError(
            f"Cannot write {name}: {error}. Check MINARI_DATASETS_PATH, its permissions and the free space."
        ) from error


def _buffers(mind: Mind) -> Iterator[Any]:
    from minari.data_collector import EpisodeBuffer

    for rows, codes in mind.experience.episodes():
        if len(codes):
            ended = rows[1:, -1] > 0
            yield EpisodeBuffer(
                observations=nested(mind.layout, {leaf: leaf.shaped(rows) for leaf in mind.layout.leaves}),
                actions=mind.actions.to_world(codes),
                rewards=np.zeros(len(codes)),
                terminations=ended,
                truncations=(np.arange(len(codes)) == len(codes) - 1) & ~ended,
                infos={},
            )


def _observation_space(layout: Layout) -> Any:
    from gymnasium import spaces

    def space(node: Any) -> Any:
        if isinstance(node, Leaf):
            return _numbers(
                node.low, node.high, node.shape, "int64" if node.discrete else "float64", node.categorical
            )
        if isinstance(node, tuple):
            return spaces.Tuple(map(space, node))
        return _named({key: space(part) for key, part in node.items()})

    return space(nested(layout, {leaf: leaf for leaf in layout.leaves}))


def _action_space(actions: Actions) -> Any:
    from gymnasium import spaces

    if actions.parts:
        parts = actions.nested(list(map(_action_space, actions.parts)))
        return _named(parts) if actions.keys else spaces.Tuple(parts)
    is_choice = bool(actions.choices) and (actions.scalar or bool(actions.shape))
    return _numbers(actions.low, actions.high, actions.shape, actions.dtype, is_choice)


def _named(parts: dict[Any, Any]) -> Any:
    from gymnasium import spaces

    for key in parts:
        if not isinstance(key, str) or "/" in key or key in ("", "."):  # HDF5 takes it for a path
            raise HormeError(
                f"Minari cannot store the part {key!r} of an observation or an action. With a wrapper, "
                "give it a name as text, without '/', and learn in that world."
            )
    return spaces.Dict(parts)


def _numbers(low: Any, high: Any, shape: tuple[int, ...], dtype: Any, is_choice: bool) -> Any:
    from gymnasium import spaces

    low, high = np.reshape(low, shape), np.reshape(high, shape)
    if not is_choice:
        return spaces.Box(low, high, shape, dtype)
    counts, low = (high - low + 1).astype(int), low.astype(int)
    return spaces.MultiDiscrete(counts, start=low) if shape else spaces.Discrete(int(counts), start=int(low))
