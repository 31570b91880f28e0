"""Local workers, and the parcel that takes a purpose to them."""

import pickle
import shutil
import subprocess
import sys

import pytest

import horme
from horme.cluster import connect
from horme.parcels import pack
from horme.purpose import read_purpose

WORLD = """
import gymnasium as gym
from parts.size import SIZE
import helper

class Line(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(SIZE), gym.spaces.Discrete(helper.MOVES)

    def reset(self, *, seed=None, options=None):
        return 0, {}
"""


def lab(folder, size=5):
    """A purpose whose world lies in another folder, and imports a module and a package."""
    files = {
        "purposes/line.yaml": "env: ../worlds/line.py:Line\nwrappers: [same.py:same]\n",
        "purposes/same.py": "def same(env):\n    return env\n",
        "worlds/line.py": WORLD,
        "worlds/helper.py": "MOVES = 2\n",
        "worlds/parts/size.py": "from .base import SIZE\n",
        "worlds/parts/base.py": f"SIZE = {size}\n",
        "worlds/unrelated.py": "KEY = 'private'\n",
        "worlds/meshes/arm.stl": "solid",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return read_purpose(folder / "purposes/line.yaml")


def size_of(parcel):
    from horme.world.gym import open_world

    with parcel.opened() as purpose:
        return int(
            open_world(purpose.world(), None, render_mode=None).env.observation_space.n
        ), purpose.folder


def test_a_parcel_holds_what_is_named_and_imported_and_nothing_else(tmp_path):
    purpose = lab(tmp_path)
    code = {"same.py", *(f"../worlds/{name}.py" for name in ("line", "helper", "parts/size", "parts/base"))}
    assert set(pack(purpose).files) == code
    assert set(pack(purpose, [tmp_path / "worlds/meshes"]).files) == code | {"../worlds/meshes/arm.stl"}


def test_one_path_to_carry_needs_no_list(tmp_path, monkeypatch):
    purpose = lab(tmp_path)
    monkeypatch.chdir(tmp_path)
    for path in ("worlds/meshes", tmp_path / "worlds/meshes"):
        assert pack(purpose, horme.Fleet(carry=path).carry).files == pack(purpose, [path]).files


def test_parcels_with_modules_of_the_same_names_open_in_turn_without_their_folders(tmp_path):
    parcels = [pickle.loads(pickle.dumps(pack(lab(tmp_path / str(size), size)))) for size in (5, 7)]
    assert size_of(parcels[0]) == (5, tmp_path / "5/purposes")
    shutil.rmtree(tmp_path)
    search = list(sys.path)
    sizes, folders = zip(*map(size_of, parcels[::-1]), strict=True)
    assert sizes == (7, 5)
    assert sys.path == search and not any(folder.exists() for folder in folders)


def test_a_parcel_keeps_to_what_was_packed_and_its_digest_follows_the_content(tmp_path):
    before, moved = pack(lab(tmp_path / "a")), pack(lab(tmp_path / "b"))
    after = pack(lab(tmp_path / "a", size=60))
    assert before.digest == moved.digest != after.digest
    assert size_of(before)[0] == 5


def test_a_parcel_that_is_too_large_or_lacks_a_file_is_refused(tmp_path, monkeypatch):
    purpose = lab(tmp_path)
    with pytest.raises(horme.HormeError, match=r"no .*gone to carry"):
        pack(purpose, [tmp_path / "gone"])
    monkeypatch.setattr("horme.parcels.MAX_PARCEL_BYTES", 100)
    with pytest.raises(horme.HormeError, match="carry fewer"):
        pack(purpose)


# Each process notes where its sockets point, and is stopped before one points off this machine.
WATCH = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        with open({log!r}, "a") as log:
            print(arguments[1][0], file=log)
        if arguments[1][0] != "127.0.0.1":
            raise PermissionError(arguments[1])

sys.addaudithook(watch)
"""
SCRIPT = """
import os, psutil
from horme.cluster import connect

if __name__ == "__main__":
    os.environ.pop("OMP_NUM_THREADS", None)
    with connect(1) as client:
        me = psutil.Process()
        worker = psutil.Process(client.submit(os.getpid).result())
        ports = [c.laddr for p in (me, worker) for c in p.net_connections() if c.status == "LISTEN"]
        assert worker != me and {port.ip for port in ports} == {"127.0.0.1"}
        assert list(client.nthreads().values()) == [1]
        assert client.scheduler.address.startswith("tls://127.0.0.1:")
    assert not worker.is_running() and "OMP_NUM_THREADS" not in os.environ
"""


def test_local_workers_touch_loopback_alone_and_leave_nothing_behind(tmp_path):
    (tmp_path / "script.py").write_text(WATCH.format(log=str(tmp_path / "log")) + SCRIPT)
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True, timeout=120)
    assert set((tmp_path / "log").read_text().split()) == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "1 or more"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"tls_cert": "client.pem"}, "scheduler too"),
        ({"scheduler": "tls://127.0.0.1:1", "tls_cert": "gone.pem"}, "no TLS file gone.pem"),
        ({"scheduler": "carrier://pigeon"}, "Cannot join"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(horme.HormeError, match=message), connect(**options):
        pass
