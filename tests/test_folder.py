"""The memory folder keeps a whole save, whatever happens to its writer."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from horme.errors import HormeError
from horme.memory import folder

FILES = ["arrays.safetensors", "memory.json", "purpose.yaml"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
ARRAYS = hnp.arrays(
    st.sampled_from([np.bool_, np.uint8, np.int32, np.int64, np.uint64, np.float16, np.float32, np.float64]),
    hnp.array_shapes(min_dims=0, min_side=0, max_side=4),
).flatmap(lambda array: st.sampled_from([array, array.T, np.atleast_1d(array)[::-2]]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs" / "push.memory"


def save(path, number):
    folder.write(path, {"number": number}, {"x": np.full(50, number)}, f"# {number}\n")


def saved_number(path):
    """Which save the folder holds, having checked that all its parts come from that one."""
    meta, arrays, purpose_text = folder.read(path)
    number = meta["number"]
    assert (arrays["x"].tolist(), purpose_text) == ([number] * 50, f"# {number}\n")
    return number


def listing(path):
    """The files, apart from the lock and the purposes that were set aside."""
    return sorted(f.name for f in path.iterdir() if f.name != ".horme.lock" and not f.match("purpose.*.yaml"))


def purposes(path):
    return {file.read_bytes().decode() for file in path.glob("purpose*.yaml")}


def watch_steps(patch, hook):
    """Call `hook` before each step by which a save changes the disk."""
    for owner, name in [(os, "fsync"), (Path, "replace"), (Path, "unlink")]:

        def step(*args, real=getattr(owner, name)):  # noqa: B008
            hook()
            return real(*args)

        patch.setattr(owner, name, step)


@settings(max_examples=40, deadline=None, database=None)
@given(st.dictionaries(st.text(), JSON), st.dictionaries(st.text(), ARRAYS, max_size=4), st.text())
def test_what_is_written_is_read(tmp_path_factory, meta, arrays, purpose_text):
    path = tmp_path_factory.mktemp("memory")
    folder.write(path, meta, arrays, purpose_text)
    saved = folder.read(path)
    assert (saved.meta, saved.purpose_text, set(saved.arrays)) == (meta, purpose_text, set(arrays))
    for name, array in arrays.items():
        np.testing.assert_array_equal(saved.arrays[name], array, strict=True)
        assert saved.arrays[name].flags.writeable


def test_the_purpose_can_be_edited_and_other_files_are_kept(path):
    save(path, 1)
    (path / "purpose.yaml").write_bytes("# größer\r\n".encode())
    (path / "notes.tmp").write_text("mine")
    assert folder.read(path).purpose_text == "# größer\r\n"
    save(path, 2)
    assert saved_number(path) == 2
    assert listing(path) == sorted([*FILES, "notes.tmp"])
    assert purposes(path) == {"# größer\r\n", "# 2\n"}


def test_an_unchanged_purpose_is_left_alone(path):
    save(path, 1)
    before = (path / "purpose.yaml").stat()
    save(path, 1)
    assert os.path.samestat(before, (path / "purpose.yaml").stat())
    assert not (path / "purpose.1.yaml").exists()


@pytest.mark.parametrize("before", [None, 1])
def test_a_kill_at_any_step_leaves_a_whole_save_or_a_usable_folder(before, path, tmp_path, monkeypatch):
    if before:
        save(path, before)
    corpses = []

    def copy_as_a_kill_would_leave_it():
        ignore = shutil.ignore_patterns(".horme.lock")
        corpses.append(shutil.copytree(path, tmp_path / str(len(corpses)), ignore=ignore))

    with monkeypatch.context() as patch:
        watch_steps(patch, copy_as_a_kill_would_leave_it)
        save(path, 2)
    found = [saved_number(corpse) if folder.is_memory(corpse) else None for corpse in corpses]
    assert [number for number, _ in itertools.groupby(found)] == [before, 2]
    for corpse in corpses:
        edits = {"# edited"} if folder.is_memory(corpse) else set()
        for text in edits:
            (corpse / "purpose.yaml").write_text(text)
        save(corpse, 3)
        assert purposes(corpse) >= edits
        assert (saved_number(corpse), listing(corpse)) == (3, FILES)


@pytest.mark.parametrize("before", [None, 1])
@pytest.mark.parametrize("step", range(8))
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failing_write_leaves_a_whole_save_and_no_litter(before, step, fault, path, monkeypatch):
    if before:
        save(path, before)
    steps = itertools.count()

    def fail_once():
        if next(steps) == step:
            raise fault

    expected = HormeError if isinstance(fault, OSError) else KeyboardInterrupt
    with monkeypatch.context() as patch, pytest.raises(expected, match=r"^$|No space left"):
        watch_steps(patch, fail_once)
        save(path, 2)
    if step > 4:  # three files and the folder are synced, and then the index is renamed
        assert saved_number(path) == 2
    elif before:
        assert (saved_number(path), listing(path)) == (before, FILES)
    else:
        assert listing(path) == []


def test_meta_that_is_not_strict_json_spoils_nothing(path):
    save(path, 1)
    with pytest.raises(ValueError, match="JSON"):
        folder.write(path, {"loss": float("nan")}, {}, "")
    assert saved_number(path) == 1


def test_a_reader_beside_a_writer_gets_whole_saves(path):
    save(path, 0)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [save(path, number) for number in range(1, 40)])
        seen = []
        while not writing.done():
            seen.append(saved_number(path))
        writing.result()
    assert seen == sorted(seen)
    assert saved_number(path) == 39


def test_a_second_writer_is_refused_until_the_first_is_killed(path):
    hold = (
        "import sys; from horme.memory.folder import lock\nwith lock(sys.argv[1]): print(flush=True); input()"
    )
    command = [sys.executable, "-c", hold, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(HormeError, match="another run is writing"):
            save(path, 1)
        first.kill()
    save(path, 2)
    assert saved_number(path) == 2


def test_the_holder_can_write_and_still_holds_the_lock(path):
    with ThreadPoolExecutor() as pool:
        with folder.lock(path):
            save(path / ".." / path.name, 1)
            with pytest.raises(HormeError, match="in use"):
                pool.submit(save, path, 2).result()
        pool.submit(save, path, 3).result()
    assert saved_number(path) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("thesis.tex", "mine"),
        ("purpose.yaml", "env: CartPole-v1"),
        ("memory.json", '{"format": 1}'),
        ("memory.json", "[1]"),
        ("memory.json", "not JSON"),
    ],
)
def test_what_is_not_a_memory_is_never_touched(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    for target in (tmp_path, tmp_path / name):
        assert not folder.is_memory(target)
        for act in (folder.check_target, folder.read, lambda path: save(path, 1)):
            with pytest.raises(HormeError, match="is not a memory"):
                act(target)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, text)]


def test_an_absent_or_empty_folder_is_a_target_but_no_memory(tmp_path):
    for target, cause in [(tmp_path / "absent", "does not exist"), (tmp_path, "nothing has been saved")]:
        folder.check_target(target)
        with pytest.raises(HormeError, match=cause):
            folder.read(target)
    assert listing(tmp_path) == []


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("arrays.safetensors", lambda data: data[:-1], "damaged: arrays.safetensors does not match"),
        ("arrays.safetensors", lambda data: data[:-1] + b"!", "damaged: arrays.safetensors does not match"),
        ("memory.json", lambda data: data[:40], "damaged: memory.json is unreadable"),
        ("memory.json", lambda data: data.replace(b"sha256", b"x"), "damaged: memory.json is unreadable"),
        (
            "memory.json",
            lambda data: data.replace(b"number", b"nunber"),
            "damaged: memory.json does not match",
        ),
        ("purpose.yaml", lambda data: b"\xff", "purpose.yaml is not UTF-8"),
    ],
)
def test_damage_is_named(name, spoil, message, path):
    save(path, 1)
    (path / name).write_bytes(spoil((path / name).read_bytes()))
    with pytest.raises(HormeError, match=message):
        folder.read(path)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_damage_and_not_an_empty_memory(name, path):
    save(path, 1)
    (path / name).unlink()
    with pytest.raises(HormeError, match=f"damaged: {name} is missing"):
        (folder.read if folder.is_memory(path) else folder.check_target)(path)


def test_a_newer_format_is_neither_read_nor_overwritten(path):
    save(path, 1)
    index = path / "memory.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": folder.FORMAT + 1}))
    for act in (folder.read, lambda path: save(path, 2)):
        with pytest.raises(HormeError, match=rf"format {folder.FORMAT + 1}, newer.*Upgrade"):
            act(path)
