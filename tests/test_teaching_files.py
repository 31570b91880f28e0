"""Files of states and episodes, and `horme teach`."""

import json
import shlex
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from test_cli import cli, contents, data
from test_teaching import SPOT, room, where
from typer.testing import CliRunner

import horme
from horme.cli import app
from horme.memory import folder
from horme.teaching import cells
from horme.teaching.recordings import read_episodes, read_states
from horme.world.actions import Actions

SPACE = spaces.Dict(cup=SPOT, lit=spaces.Discrete(2))
SCOPE = room({"features": {"depth": "cup[1]"}}, SPACE, remembered=0).scope
ROWS = [[0.5, -0.25, 1, 0], [0.125, 1, 0, 0]]
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(text, encoding="utf-8"):
    Path("f").write_bytes(text.encode(encoding))
    return "f"


@pytest.mark.parametrize(
    "text",
    [
        "cup[0],cup[1],lit\n0.5,-0.25,1\n.125,1,0\n",
        "sep=;\r\nMy cups\r\nLit;note;Cup Y (m);cup_x\r\nTRUE;a;\u22120,25;0,5\r\n;;;\r\nFALSE;b;1;0,125\r\n",
        'cup.0,depth,lit\r"0,5","-0,25",1\r"0,125",1,0',
        "cup\tlit\n[0.5, -0.25]\t1\n[0.125 1. ]\t0\n",
        '[{"cup": [0.5, -0.25], "lit": true, "note": "x"}, {"lit": 0, "cup": [0.125, 1]}]',
        '{"cup": [0.5, -0.25], "lit": 1}\n{"cup_0": 0.125, "cup_1": 1, "lit": 0}\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_way_to_save_states_reads_the_same(text, encoding):
    assert read_states(written(text, encoding), SCOPE, "examples").rows.tolist() == ROWS


def test_a_spreadsheet_is_read():
    def cell(x):
        kind = 'o:value-type="string"' if isinstance(x, str) else f'o:value-type="float" o:value="{x}"'
        return f"<table:table-cell {kind.replace('o:', 'office:')}><text:p>{x}</text:p></table:table-cell>"

    lines = [["cup[0]", "cup[1]", "lit"], *(row[:3] for row in ROWS)]
    rows = "".join(f"<table:table-row>{''.join(map(cell, line))}</table:table-row>" for line in lines)
    with zipfile.ZipFile("f.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<doc><table:table table:name="Cups">{rows}</table:table></doc>')
    shown = read_states("f.ods", SCOPE, "examples")
    assert (shown.rows.tolist(), shown.places) == (ROWS, ["f.ods:Cups:2", "f.ods:Cups:3"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "f:1: no column is headed cup"),
        ("title\ncup[0],lit\n1,1", r"f:2: no column is headed cup\[1\]\."),
        ("cup[0],cup[1],lit\n", "holds no observations"),
        ("cup[0],cup[1],lit\n0,0,1\n0,,1", r"f:3: 'cup\[1\]' is empty"),
        ("cup[0],cup[1],lit\n0,5,0,25,1", "f:2: it has 5 cells"),
        ("cup[0];cup[1];lit\n1,250;0;1", "f:2: .* decimals or thousands"),
        ("cup[0];cup[1];lit\n0,5;0.25;1", "f:2: .* decimal comma like the others"),
        ("cup[0],cup[1],lit\n# note\n#N/A,0,1", "f:3: .* is '#N/A'"),
        ("cup[0],cup[1],lit\n0,0,2", "f:2: 'lit' is 2"),
        ("cup[0],cup[1],depth,lit\n0,0,1,1", "f:2: .* two values"),
        ('[{"cup": [0, null], "lit": 1}]', r"f\[0\]: 'cup\[1\]' is not a finite"),
        ('[\n{"cup": [0, 0] "lit": 1}]', "f:2: not valid JSON"),
        ("PK\x03\x04", "not a readable spreadsheet"),
    ],
)
def test_a_faulty_file_gets_a_located_error(text, message):
    with pytest.raises(horme.HormeError, match=message):
        read_states(written(text), SCOPE, "examples")


def test_episodes_come_with_action_codes_and_end_in_the_examples():
    path = written("episode,cup[0],cup[1],lit,action\na,0,0,0,2\na,0.5,-0.25,1,\nb,0,0,0,0\nb,0.125,1,0,\n")
    first, second = read_episodes(path, SCOPE, Actions.of(spaces.Discrete(3)))
    assert (first.actions.tolist(), second.actions.tolist()) == ([[0, 0, 1]], [[1, 0, 0]])
    assert read_states(path, SCOPE, "examples").rows.tolist() == ROWS
    with pytest.raises(horme.HormeError, match="f:2: the action is"):
        read_episodes(path, SCOPE, Actions.of(spaces.Discrete(2)))


def test_a_json_episode_gives_back_the_worlds_actions():
    actions = Actions.of(spaces.Box(0.0, 4.0, (2,)))
    episode = {"observations": [{"cup": row[:2], "lit": row[2]} for row in ROWS], "actions": [[1, 4]]}
    (found,) = read_episodes(written(json.dumps(episode)), SCOPE, actions)
    assert (found.rows.tolist(), actions.to_world(found.actions[0]).tolist()) == (ROWS, [1, 4])


@QUICK
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=4), st.sampled_from(".,"))
def test_numbers_read_back_under_either_decimal_mark(values, mark):
    texts = [repr(value).replace(".", mark) for value in (*values, 0.5)]
    assert [cells.number(text, cells.decimal_mark(texts)) for text in texts] == [*values, 0.5]


@QUICK
@given(
    st.sampled_from(["cup,lit,episode,action\n", "cup_0;cup_1;lit\n", '[{"cup":', '{"observations":', ""]),
    st.lists(st.sampled_from([*'01.,;"\n[]{} e-\0', "0;1;1\n", '"lit":', "null", "1e999", "[0,1]"])).map(
        "".join
    ),
)
def test_any_text_gives_sound_rows_or_a_clear_error(head, rest):
    with suppress(horme.HormeError):
        for episode in read_episodes(written(head + rest), SCOPE, Actions.of(spaces.Discrete(2))):
            assert np.isfinite(episode.rows).all()
            assert episode.rows.shape[1] == 4


@pytest.fixture
def _memory():
    """A memory in `m`, whose world cannot be opened, and examples in `yes.csv`."""
    robot = room(space=SPACE, remembered=300)
    robot.save("m")
    lines = [f"{s['cup'][0]},{s['cup'][1]},{s['lit']}" for s in where(robot, "lit and cup[0] > 0.6", 16)]
    Path("yes.csv").write_text("\n".join(["cup[0],cup[1],lit", *lines]))
    Path("no.csv").write_text("\n".join(["cup[0],cup[1],lit", "0,0,0", lines[2]]))
    Path("true.yaml").write_text("missions:\n  job: lit and cup[0] > 0.6\n")


@pytest.mark.usefixtures("_memory")
def test_the_command_saves_a_readable_mission_and_measures_it():
    result = data("teach m job --examples yes.csv --against true.yaml --episodes 0")
    assert f"job: {result['goal']}" in Path("m/purpose.yaml").read_text()
    assert min(result["alignment"]["precision"], result["alignment"]["recall"]) > 0.8
    assert "Precision" in cli("teach m job --against true.yaml --episodes 0").stdout


@pytest.mark.usefixtures("_memory")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("m job --examples yes.csv --counterexamples no.csv", "yes.csv:4 and no.csv:3"),
        ("m job --examples absent.csv", "absent.csv: No such file"),
        ("m job --ask --against absent.yaml", "absent.yaml"),
        ("m jab --against true.yaml", "No mission is called 'jab'"),
        ("m --examples yes.csv", "no name"),
        ("m job", "nothing to teach from"),
        ("nowhere job --ask", "not a memory"),
    ],
)
def test_the_command_refuses_bad_input_and_changes_nothing(line, message):
    before, result = contents("m"), cli(f"teach {line}")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert contents("m") == before
    assert not Path("nowhere").exists()


@pytest.mark.usefixtures("_memory")
def test_the_command_leaves_a_memory_that_is_in_use():
    with folder.lock("m"):
        command = [sys.executable, "-m", "horme", *shlex.split("teach m job --examples yes.csv")]
        result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "in use" in result.stderr) == (2, True)


@pytest.mark.usefixtures("_memory")
def test_the_terminal_asks_again_after_a_typo_and_stops_when_told():
    result = CliRunner().invoke(app, ["teach", "m", "job", "--ask"], input="well done\nwhat\nno\ny\nstop\n")
    assert "State 4 of 30\n  cup = [" in result.stderr
    assert "State 5" not in result.stderr
    assert horme.load("m").scope.desires["job"].stages[0].text in result.stdout


def test_no_step_leads_on_from_a_row_that_terminated(tmp_path):
    lines = ["cup[0],cup[1],lit,action,terminated", "0,0,0,1,no", "0,1,0,,yes", "1,0,0,0,no", "1,1,1,,no"]
    (path := tmp_path / "steps.csv").write_text("\n".join(lines))
    episodes = read_episodes(path, SCOPE, Actions.of(spaces.Discrete(2)))
    assert [episode.actions.tolist() for episode in episodes] == [[[0, 1]], [[1, 0]]]
