"""Nothing that happens to a run costs the work: kills, a full disk, edits, or a memory from a stranger."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import crashes
import pytest
from test_cli import PURPOSE, _project, cli, contents, data, process, quirk  # noqa: F401
from toys import REACH, Plane

import horme
from horme import shell
from horme.memory import folder

MEMORIES = Path(__file__).parent / "memories"


def test_a_memory_outlives_ten_kills_and_their_locks(tmp_path):
    assert len(list(crashes.kills(10, 0, tmp_path))) == 10
    assert data("learn lake.yaml --out memory-0 --steps 5")["new_steps"] == 5


def test_a_save_is_never_a_minute_old_and_the_first_comes_at_once(monkeypatch):
    saved = {}

    def look():
        saved[env.steps] = horme.load("m").steps if folder.is_memory("m") else None

    env = Plane(pay=look)
    monkeypatch.setattr(shell, "time", SimpleNamespace(monotonic=lambda: 5.0 * env.steps))
    horme.Robot(REACH, env=env).learn(steps=40, out="m")
    assert saved.pop(1) is None
    assert max(5.0 * (step - held) for step, held in saved.items()) < 60


@pytest.mark.skipif(os.name != "posix", reason="limits the size of a process's files")
def test_a_full_disk_stops_the_run_and_spares_the_last_save():
    data("learn dot.yaml --out m --steps 20")
    before = contents("m")
    quirk("import resource", "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    result = process("learn dot.yaml --out m --steps 20")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot save to m: File too large.")
    assert contents("m") == before
    quirk()
    assert data("learn dot.yaml --out m --steps 20")["steps"] == 40


def test_saving_from_python_keeps_an_edited_purpose(caplog):
    robot = horme.Robot("dot.yaml")
    robot.save("m")
    Path("m/purpose.yaml").write_text(edited := PURPOSE.replace("0.3", "0.1"))
    robot.save("m")
    robot.save("m")
    kept = {file.name: file.read_text() for file in Path("m").glob("purpose*")}
    assert kept == {"purpose.yaml": PURPOSE, "purpose.1.yaml": edited}
    assert caplog.text.count("purpose.1.yaml") == 1


def test_opening_and_showing_run_nothing_that_a_memory_names_or_holds():
    data("learn dot.yaml --out m --steps 20")
    telltale = "open('ran', 'w')"
    for file in ("dot.py", "m/dot.py", "wrap.py", "m/wrap.py"):
        Path(file).write_text(telltale)
    Path("m/purpose.yaml").write_text(f"{PURPOSE}wrappers: [wrap.py:Wrap]")
    assert horme.load("m").pursue("go")({"dot": [0, 0], "clock": 0}).shape == (2,)
    assert data("show m")["steps"] == 20

    for text in (f"env: !!python/object/apply:eval [{telltale!r}]", f"missions:\n  go: {telltale}"):
        Path("m/purpose.yaml").write_text(text)
        assert cli("show m").stderr.startswith("Error: m/purpose.yaml:")

    class Telltale:
        def __reduce__(self):
            return eval, (telltale,)

    Path("m/purpose.yaml").write_text(PURPOSE)
    Path("m", folder.ARRAYS).write_bytes(pickle.dumps(Telltale()))
    assert "damaged" in cli("show m").stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize("memory", ["format-1-control", "format-1-operators"])
def test_a_kept_memory_is_shown_with_no_simulator_installed(memory):
    absent = "gymnasium", "gymnasium_robotics", "mujoco", "jax", "horme.envs"
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import horme.cli; horme.cli.main()"
    command = [sys.executable, "-c", script, "show", MEMORIES / memory]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert f"{horme.load(MEMORIES / memory).steps:,} steps" in result.stdout
