"""The report's page: what it says, what it never does, and how it looks in a browser."""

import os
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from test_cli import PURPOSE, _project, cli, contents, ctrl_c_at, data, process  # noqa: F401
from toys import Grid

import horme
from horme.report import Reporter, curves, page, reporter, write_report
from horme.report.charts import Chart, linear

MEMORIES = Path(__file__).parent / "memories"
HOSTILE = "</style></svg><script>alert(1)</script><img src=//example.invalid/x>\"'{{ 7*7 }}" + "w" * 80


class Page(HTMLParser):
    """A page's tags, and the text of each section."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self._section = [], {}, None
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self._section = dict(attributes)["id"]

    def handle_data(self, text):
        self.sections[self._section] = " ".join(f"{self.sections.get(self._section, '')} {text}".split())


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    """The report on a memory of operators, in which everything that a user can name is hostile."""
    purpose = {
        "missions": {HOSTILE: {"goal": "x == 3 and y == 0", "utility": "1 + key"}, "off\u202e": "x + y > 9"},
        "avoid": {f"no {HOSTILE}": "x == 1 and y == 1"},
        "domains": {HOSTILE: {}},
    }
    folder = tmp_path_factory.mktemp("walker") / "<b>&"
    horme.Robot(purpose, env=Grid("S...", "....", "..K.", limit=15)).learn(900).save(folder)
    return write_report(folder)


def test_it_opens_with_what_the_robot_can_and_cannot_do(walker):
    sections = Page(walker).sections
    assert list(sections)[1:3] == ["can", "cannot"]
    assert HOSTILE in sections["can"]
    assert "% to 100%" in sections["can"]
    assert "never reached" in sections["cannot"]
    drawn = {"competence", "interest", "space", "outcomes", "values", "graph", "contexts", "violations"}
    assert set(sections) == {None, "can", "cannot", "domains", *drawn}
    assert "could not be drawn" not in walker.read_text()


def test_names_stay_text(walker):
    parsed = Page(walker)
    assert not {tag for tag, _ in parsed.tags} & {"script", "img", "a"}
    assert all(HOSTILE in parsed.sections[name] for name in ("competence", "graph", "violations", "domains"))
    assert "off\\u202e" in parsed.sections["cannot"]
    assert "<b>&" in parsed.sections[None]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_a_phone_shows_it_whole_with_no_errors_and_no_requests(walker):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tab, heard, asked = browser.new_page(viewport={"width": 360, "height": 740}), [], []
        tab.on("console", lambda message: heard.append(message.text))
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(walker.as_uri())
        tab.click("summary")
        grounds = set()
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            grounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.locator(".plot > svg").first.bounding_box()["width"] > 200
        assert (heard, len(asked), len(grounds)) == ([], 1, 2)
        browser.close()


@pytest.mark.parametrize("memory", ["format-1-control", "format-1-operators"])
def test_it_is_drawn_with_no_simulator_and_changes_nothing(memory):
    absent, before = ("gymnasium", "mujoco", "jax", "horme.envs"), contents(MEMORIES / memory)
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import horme.cli; horme.cli.main()"
    command = [sys.executable, "-c", script, "report", MEMORIES / memory, "--out", "page.html"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "Report: page.html\n", "")
    assert f"{horme.load(MEMORIES / memory).steps:,} steps" in Page("page.html").sections[None]
    assert contents(MEMORIES / memory) == before


def test_learn_and_live_write_it_and_leave_out_empty_sections():
    assert data("learn dot.yaml --out m --steps 0")["report"] == str(Path("m/report.html"))
    assert list(Page("m/report.html").sections) == [None, "can", "cannot"]
    assert cli("live m --steps 7").stdout.endswith(f"Report: {Path('m/report.html')}\n")
    assert "7 steps" in Page("m/report.html").sections[None]


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_leaves_one():
    ctrl_c_at(25)
    assert process("learn dot.yaml --out m").returncode == 130
    assert "25 steps" in Page("m/report.html").sections[None]


def test_a_long_run_leaves_one_on_the_way(monkeypatch):
    horme.Robot("dot.yaml").learn(5, out="-m")
    monkeypatch.setattr(reporter, "FIRST", 0)
    running, deadline = Reporter(Path("-m")), time.monotonic() + 60
    while not Path("-m/report.html").exists() and time.monotonic() < deadline:
        running.tick()
        time.sleep(0.05)
    assert "5 steps" in Page("-m/report.html").sections[None]
    assert running.finish() == Path("-m/report.html")


def test_a_failure_costs_neither_the_memory_nor_the_other_sections(monkeypatch):
    monkeypatch.setattr(curves, "interest", lambda _: 1 / 0)
    assert "leaves out its interest" in cli("learn dot.yaml --out m --steps 5").stderr
    assert "could not be drawn: interest" in (earlier := Path("m/report.html").read_text())
    monkeypatch.setattr(page, "page", lambda *_: 1 / 0)
    result = cli("learn dot.yaml --out m --steps 5")
    assert (result.exit_code, horme.load("m").steps) == (0, 10)
    assert "The report was not written" in result.stderr
    assert Path("m/report.html").read_text() == earlier


def test_it_lists_each_domain_and_opens_none():
    Path("two.yaml").write_text(PURPOSE + "domains: {a: {episode_steps: 3}, b: {}, c: {}}")
    data("learn two.yaml --out m --steps 4 --domain a")
    data("learn two.yaml --out m --steps 5 --domain b")
    Path("dot.py").write_text("open('ran', 'w')")
    assert "b Dot 9 3 a Dot 4 2" in Page("m/report.html").sections["domains"]
    assert "domain a" in Page(data("report m --domain a")["report"]).sections[None]
    assert "has not been in the domain 'c'" in cli("report m --domain c").stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report absent", "absent is not a memory"),
        ("report m --out m/memory.json", "End its name with .html"),
        ("report m --out absent/page.html", "Cannot write the report"),
    ],
)
def test_bad_input_is_explained(line, message):
    horme.Robot("dot.yaml").save("m")
    result = cli(line)
    assert (result.exit_code, horme.load("m").steps) == (2, 0)
    assert message in result.stderr


def test_a_long_experience_is_drawn_from_an_excerpt(walker, monkeypatch, caplog):
    monkeypatch.setattr(page, "EXCERPT", 500)
    assert "enabled by" in Page(write_report(walker.parent, "page.html")).sections["graph"]
    assert not caplog.text


def test_cells_and_their_border_lie_where_their_values_do():
    chart = Chart("", linear("x", 0, 2), linear("y", 0, 2))
    chart.shade(values := np.array([[np.nan, 0], [1, np.nan]]), 0, 1, ("", ""))
    chart.enclose(values == 1)
    assert chart.cells == {11: "M50.00 100.00v-50.00h50.00v50.00z", 0: "M0.00 50.00v-50.00h50.00v50.00z"}
    sides = {"50.00 100.00v-50.00", "100.00 100.00v-50.00", "50.00 100.00h50.00", "50.00 50.00h50.00"}
    assert set(chart.outline.split("M")[1:]) == sides
