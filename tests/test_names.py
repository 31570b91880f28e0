"""The user's names stay text, whatever they hold."""

import json
import shlex
from pathlib import Path

import pytest
from test_cli import WORLD, _project, cli, data  # noqa: F401

from horme.cli import progress

SENSOR = "[/red]\x1b[2J\x9b\u202e"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("[/bold]:fire:%s{0}", "[/bold]:fire:%s{0}"),
        ("\x1b]0;title\x07\r\x08", r"\x1b]0;title\x07\r\x08"),
        ("\u202eleft\u2028", r"\u202eleft\u2028"),
        ("$array", "$array"),  # marks an array in a memory's index
    ],
    ids=ascii,
)
def test_every_command_shows_a_name_as_text(name, shown, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    monkeypatch.setattr("horme.shell.REPORT_EVERY", 0)
    world = WORLD.replace("clock=spaces.Box(0, 99, ())", f"**{{{SENSOR!a}: spaces.Box(0, 99, ())}}")
    Path("dot.py").write_text(world.replace('"clock": self.clock', f"{SENSOR!a}: self.clock or np.nan"))
    late = f"feature({SENSOR!a}) > 4"
    desires = {"missions": {name: late}, "avoid": {f"not {name}": late}}
    Path("p.yaml").write_text(json.dumps({"env": "dot.py:Dot", "episode_steps": 6} | desires))
    lines = ["check p.yaml", "learn p.yaml --out m --steps 9", "live m --steps 9", "show m --all"]
    for line in [*lines, "eval m --episodes 1", f"do m {shlex.quote(name)}"]:
        result = cli(line)
        assert shown in result.stdout, result.output
        assert (result.stdout + result.stderr).replace("\n", "").isprintable(), line
    assert list(data("show m")["desires"]) == [name]
