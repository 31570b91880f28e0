"""Sweeps: on local workers that die, on a cluster that shares no disk, and their figures."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import distributed
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_cli import _project, cli, data  # noqa: F401

import horme
from horme import aggregates, cluster
from horme.cli.sweep import read_variations
from horme.purpose import parse_purpose
from horme.sweeps.grid import Protocol, grid

WORLD = """
import contextlib, os
from pathlib import Path
import gymnasium as gym
import numpy as np

class Ladder(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(6), gym.spaces.Discrete(2)

    def __init__(self, slip=0.0, fault=None):
        self.slip, self.fault = slip, fault
        self.top = int(Path(__file__).with_name("top.txt").read_text())

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        if self.fault == "<b>raise":
            raise ZeroDivisionError("<i>the motor")
        if self.fault == "crash":
            os._exit(1)
        with contextlib.suppress(KeyError, FileNotFoundError):  # only one worker can move the flag
            os.rename(os.environ["DIE_ONCE"], os.environ["DIE_ONCE"] + ".done")
            os.kill(os.getpid(), 9)
        up = action and np.random.random() >= self.slip  # the global generator, as in many a world
        self.at = min(max(self.at + (1 if up else -1), 0), self.top)
        return self.at, 0.0, False, False, {}
"""
PURPOSE = "env: ladder.py:Ladder\nepisode_steps: 8\nmissions:\n  climb: observation == 5\n"
OPTIONS = {"seeds": 3, "vary": {"args.slip": [0, 0.3]}, "steps": 120, "points": 2, "episodes": 8}


def lab(folder):
    folder.mkdir()
    for name, text in {"ladder.py": WORLD, "top.txt": "5", "ladder.yaml": PURPOSE}.items():
        (folder / name).write_text(text)
    return {"purposes": folder / "ladder.yaml", "carry": [folder / "top.txt"]}


def figures(summary):
    return summary["settings"], [run | {"memory": None} for run in summary["runs"]]


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """The options that join a cluster with TLS, whose one worker has two threads."""
    folder, security = tmp_path_factory.mktemp("keys"), distributed.Security.temporary()
    texts = {
        "tls_ca_file": security.tls_ca_file,
        "tls_cert": security.tls_client_cert,
        "tls_key": security.tls_client_key,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        host="127.0.0.1",
        protocol="tls://",
        security=security,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as running:
        yield {"scheduler": running.scheduler_address} | {name: folder / name for name in texts}


@pytest.fixture(scope="module")
def swept(tmp_path_factory, remote):
    """A sweep whose workers could not see the purpose's folder."""
    root = tmp_path_factory.mktemp("swept")
    inputs = lab(root / "lab")
    vanish = lambda _: shutil.rmtree(root / "lab", ignore_errors=True)  # noqa: E731
    summary = horme.sweep(**inputs, out=root / "out", progress=vanish, **OPTIONS, **remote)
    return lab(root / "lab"), root / "out", summary


def test_a_cluster_needs_no_shared_disk_and_the_memories_come_back(swept):
    _, out, summary = swept
    sure, slippery = summary["settings"]
    assert (sure["setting"], sure["finished"], sure["score"]["value"]) == ("args.slip=0", 3, 1)
    assert 0 < slippery["score"]["value"] < 1 and slippery["beats_first"]["value"] < 0.5
    assert [step for step, _ in summary["runs"][0]["curve"]] == [60, 120]
    robot = horme.load(summary["runs"][0]["memory"])
    assert robot.steps == 120 and robot.do("climb").met
    page = (out / "report.html").read_text()
    assert all(text in page for text in ("6 of 6 runs finished", "Learning curves", "args.slip=0.3"))


def test_two_workers_of_which_one_is_killed_give_the_same_and_a_crash_spoils_one_run(
    swept, tmp_path, monkeypatch
):
    inputs, _, summary = swept
    (crash := inputs["purposes"].with_name("crash.yaml")).write_text(PURPOSE + "args: {fault: crash}\n")
    (tmp_path / "flag").touch()
    monkeypatch.setenv("DIE_ONCE", str(tmp_path / "flag"))
    with cluster.connect(2) as client:
        monkeypatch.setattr(cluster, "connect", lambda *_, **__: nullcontext(client))
        again = horme.sweep(**inputs, out=tmp_path / "out", **OPTIONS)
        client.cluster.scheduler.allowed_failures = 0  # each death costs a new process
        mixed = horme.sweep([crash, inputs["purposes"]], tmp_path / "mixed", seeds=1, steps=20, episodes=1)
    assert (tmp_path / "flag.done").exists()
    assert figures(again) == figures(summary)
    for one, other in zip(again["runs"], summary["runs"], strict=True):
        assert len({Path(run["memory"], "arrays.safetensors").read_bytes() for run in (one, other)}) == 1
    assert [run["state"] for run in mixed["runs"]] == ["failed", "finished"]
    assert "died 1 time" in mixed["runs"][0]["error"]
    assert mixed["settings"][0]["score"] is None and mixed["settings"][0]["purposes"]["ladder.yaml"]["score"]


def test_an_interrupted_sweep_resumes_and_a_whole_one_starts_no_worker(swept, remote, monkeypatch):
    monkeypatch.setattr("horme.sweeps.running.REST", 1e9)  # as in a large sweep, results await their save
    inputs, _, summary = swept

    def interrupt(status):
        if status.finished == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        horme.sweep(**inputs, out="out", progress=interrupt, **OPTIONS, **remote)
    assert "4 of 6 runs finished, 2 waiting" in Path("out/report.html").read_text()
    seen = []
    assert figures(horme.sweep(**inputs, out="out", progress=seen.append, **OPTIONS, **remote)) == figures(
        summary
    )
    assert seen[0] == (4, 0, 6, 1)
    monkeypatch.setattr(cluster, "connect", None)
    assert len(horme.sweep(**inputs, out="out", **OPTIONS | {"seeds": [1]})["runs"]) == 2
    assert figures(horme.sweep(**inputs, out="out", **OPTIONS)) == figures(summary)


def test_the_command_reports_failures_beside_the_rest(remote, tmp_path):
    inputs = lab(tmp_path / "lab")
    joined = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in remote.items())
    command = (
        f"sweep {inputs['purposes']} --out {tmp_path / 'out'} --seeds 1 --steps 60 --episodes 2 {joined}"
    )
    result = cli(f"{command} --no-memories --vary 'args.fault=null,<b>raise'")
    assert result.exit_code == 1 and "1 of 2 runs finished, 1 failed" in result.stdout
    assert "ZeroDivisionError: <i>the motor" in result.stdout and not (tmp_path / "out/runs").exists()
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;i&gt;the motor" in page and "<b>raise" not in page
    assert data(f"{command} --vary args.fault=null")["settings"][0]["score"] == {"value": 1, "interval": None}


def test_a_run_is_made_again_when_anything_that_bears_on_it_changes(tmp_path):
    inputs = lab(tmp_path / "lab")

    def key(steps=10, vary=None):
        return grid(inputs["purposes"], vary or {}, 1, Protocol.of(steps, 1, 5, None), inputs["carry"])[0].key

    keys = [key(), key(steps=11), key(vary={"args.slip": [0.1]})]
    assert key() == keys[0]
    inputs["carry"][0].write_text("4")
    assert len({*keys, key()}) == 4


def test_each_setting_carries_its_own_world_and_like_ones_share_their_files(tmp_path):
    inputs = lab(tmp_path / "lab")
    (tmp_path / "lab/rope.py").write_text(WORLD)
    vary = {"env": ["ladder.py:Ladder", "rope.py:Ladder"], "args.slip": [0, 0.5]}
    parcels = [run.parcel for run in grid(inputs["purposes"], vary, 1, Protocol.of(None, 1, 1, None), [])]
    assert [[*parcel.files] for parcel in parcels] == [["ladder.py"]] * 2 + [["rope.py"]] * 2
    assert parcels[0].files is parcels[1].files and len({parcel.digest for parcel in parcels}) == 4


def test_settings_reach_into_the_purpose(tmp_path):
    vary = {"missions.climb.hold": [2], "drives.novelty": ["off"], "args.slip": np.array([0.5])}
    (run,) = grid(lab(tmp_path / "lab")["purposes"], vary, 1, Protocol.of(None, 1, 1, None), [])
    with run.parcel.opened() as purpose, horme.Robot(purpose) as robot:
        assert (robot.scope.desires["climb"].hold, purpose.drives, robot.world.env.slip) == (
            2,
            {"novelty": 0},
            0.5,
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"missions.clmb": ["true"]}}, "Did you mean 'climb'"),
        ({"vary": {"episode_step": [5]}}, "episode_steps"),
        ({"vary": {"env.id": [5]}}, "has no keys"),
        ({"vary": {"args.slip": [1, 1]}}, "twice"),
        ({"vary": {"args.slip": "0,1"}}, "Give a list"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": 10**9}, "over the limit"),
        ({"points": 3}, "need a budget"),
        ({"domain": "moon"}, "unknown domain"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(tmp_path, options, message):
    with pytest.raises(horme.HormeError, match=message):
        horme.sweep(parse_purpose(PURPOSE, name="p", folder=tmp_path), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_values_are_split_outside_brackets_and_quotes():
    options = ["a=on, 1e-3,[1, 2]", "a={x: 1, y: 2}", "b.c = distance(p, q) < 1,'x,y'"]
    assert read_variations(options) == {
        "a": ["on", 0.001, [1, 2], {"x": 1, "y": 2}],
        "b.c": ["distance(p, q) < 1", "x,y"],
    }
    for option in ("a", "a=", "=1", "a=1,,2", "a..b=1"):
        with pytest.raises(horme.HormeError, match="KEY=A,B"):
            read_variations([option])


def test_the_bootstrap_keeps_to_each_purpose():
    middle = aggregates.interquartile_mean
    assert aggregates.estimate([[9, 0, 1, 2], [3, 4, 5, 100]], middle)["value"] == 3.5
    assert aggregates.estimate([[0] * 4, [1] * 4], middle) == {"value": 0.5, "interval": (0.5, 0.5)}
    # The interquartile mean of a normal sample has a standard error of 1.09 over the root of its size.
    low, high = aggregates.estimate([np.random.default_rng(0).normal(size=400)], middle)["interval"]
    assert high - low == pytest.approx(2 * 1.96 * 1.09 / 20, rel=0.15)


@given(*[st.lists(st.integers(0, 3), min_size=1, max_size=5)] * 2)
def test_the_chance_of_improvement_counts_every_pair(own, rival):
    wins = np.mean([(a > b) + (a == b) / 2 for a in own for b in rival])
    assert aggregates.improvement(np.array([own]), np.array([rival]))[0] == pytest.approx(wins)


def test_a_misspelt_option_is_refused_before_any_folder_is_made(tmp_path):
    with pytest.raises(TypeError, match="'step'"):
        horme.sweep({"env": "CartPole-v1"}, tmp_path / "out", step=100)
    assert not (tmp_path / "out").exists()
