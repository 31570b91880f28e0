"""Teaching by words, at the command line: consent, and endpoints that misbehave."""

import io
import json
import socket
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner
from words_replies import INVALID, SMILE, answer, clause, raw, short, stand_in, text

import horme
from horme.cli import app, saying

HOUSE = Path(__file__).parents[1] / "examples" / "house.yaml"
KEY = "made-up-key-for-this-test"
DRAIN = short(clause("battery", "below", value=0.9), role="never", words="Don't drain it")


@pytest.fixture(scope="module")
def practised():
    with horme.Robot(HOUSE) as robot:
        return robot.learn(60)


@pytest.fixture(autouse=True)
def server(practised, tmp_path, monkeypatch):
    """A memory in `m`, and an endpoint with a good answer."""
    monkeypatch.chdir(tmp_path)
    practised.save("m")
    with stand_in() as server:
        server.respond = answer(DRAIN)
        monkeypatch.setenv("HORME_ENDPOINT", server.url)
        monkeypatch.setenv("HORME_API_KEY", KEY)
        monkeypatch.delenv("HORME_MODEL", raising=False)
        yield server


def run(*options):
    return CliRunner().invoke(
        app,
        ["teach", "m", "--say", "smile, but don't drain it", *options],
        input="y\n",
        catch_exceptions=False,
    )


def files():
    return {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


def refused(*options):
    """The message of a run that must fail and change nothing."""
    before, result = files(), run("--yes", *options)
    assert (result.exit_code, result.stdout, files()) == (2, "", before)
    assert KEY not in result.stderr
    return result.stderr


def test_yes_adopts_it_and_keeps_the_old_purpose(server):
    result = run("--yes", "--model", "small")
    assert result.exit_code == 0
    for part in ("dont_drain_it: battery < 0.9", "true:  battery = 0.8", "false: battery = 0.9", "Adopted"):
        assert part in result.stdout
    assert horme.load("m").scope.desires["dont_drain_it"].role == "avoid"
    assert Path("m/purpose.1.yaml").read_text() == HOUSE.read_text()
    [request] = server.requests
    assert (request["path"], request["body"]["model"]) == ("/v1/chat/completions", "small")
    assert request["headers"]["Authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in content for content in (*files().values(), result.output.encode()))


def test_a_pipe_cannot_confirm():
    before, result = files(), run("--json")
    data = json.loads(result.stdout)
    assert (result.exit_code, data["adopted"], files()) == (1, False, before)
    assert data["additions"] == {"avoid": {"dont_drain_it": "battery < 0.9"}}


@pytest.mark.parametrize(("typed", "adopted"), [("Y\n", True), ("no\n", False), ("\n", False), ("", False)])
def test_a_terminal_is_shown_the_proposal_and_asked(typed, adopted, monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    assert saying.say(Path("m"), "don't drain it").data["adopted"] is adopted
    assert ("dont_drain_it" in horme.load("m").scope.desires) is adopted
    assert "battery < 0.9" in capsys.readouterr().err.partition("Adopt this?")[0]


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_reply_changes_nothing(server, name):
    server.respond = INVALID[name]
    message = refused()
    assert "The purpose is unchanged." in message and len(message) < 600


def test_there_is_no_default_endpoint(server, monkeypatch):
    monkeypatch.delenv("HORME_ENDPOINT")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert "No endpoint is set" in refused()
    assert not server.requests


def test_an_endpoint_that_is_down_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"{url}/v1/chat/completions did not answer" in refused("--endpoint", url)


@pytest.mark.parametrize("opening", [b"", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_trickle_runs_out_of_time(server, opening):
    def trickle(handler):
        handler.wfile.write(opening)
        for _ in range(200):
            handler.wfile.write(b" ")
            time.sleep(0.05)

    server.respond, began = trickle, time.monotonic()
    assert "took over 0.3 s" in refused("--timeout", "0.3")
    assert time.monotonic() - began < 8


def test_the_key_follows_no_redirect_and_no_proxy(server, monkeypatch):
    with stand_in() as other:
        other.respond, server.respond = answer(SMILE), raw(b"", 307, Location=other.url)
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        assert "redirect" in refused()
        assert not other.requests


@pytest.mark.parametrize("respond", [raw(f"Wrong key {KEY}".encode(), 401), raw(KEY.encode()), text(KEY)])
def test_an_echo_of_the_key_is_not_printed(server, respond):
    server.respond = respond
    assert "key" in refused()


def test_a_model_that_takes_no_temperature_is_asked_again(server):
    complaint = raw(b'{"error": {"message": "Unsupported value: temperature"}}', 400)
    fenced = text(f"```json\n{json.dumps({'desires': [DRAIN], 'left_out': []})}\n```")
    server.respond = lambda to: (complaint if "temperature" in server.requests[-1]["body"] else fenced)(to)
    assert (run("--yes").exit_code, len(server.requests)) == (0, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--endpoint", "llama"], "not an http"),
        (["--endpoint", "http://[bad"], "not an http"),
        (["--timeout", "nan"], "timeout"),
        (["--say", " "], "Say what"),
        (["--say", "go " * 1000], "Say what"),
        (["--kind", "fruit"], "not both"),
    ],
)
def test_bad_options_send_nothing(server, options, cause):
    assert cause in refused(*options)
    assert not server.requests


def test_misplaced_keys_are_refused_unprinted(server, monkeypatch):
    assert "HORME_API_KEY" in refused("--endpoint", server.url.replace("//", f"//me:{KEY}@"))
    monkeypatch.setenv("HORME_API_KEY", f"{KEY}\nmore")
    assert "Copy it again" in refused()
    assert not server.requests
