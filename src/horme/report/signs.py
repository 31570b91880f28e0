"""The page for a game of signs: the lexicon, how well it is understood, and its geometry."""

from pathlib import Path
from string import ascii_uppercase

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from horme.arrays import Array
from horme.report.charts import Chart, linear, percent
from horme.report.sheet import Picture, Section, Sheet, Table
from horme.social.signs import Game, Referents, load
from horme.social.signs.game import Measures, Trial
from horme.social.signs.sketching import render
from horme.words import count, printable

DRAWINGS = 150  # that each agent makes for the page, roughly
TILE = 104  # pixels
FRAME = 3
GREY, RED = "#c8c8c8", "#d62728"
WINDOW = 50  # rounds


def sheet(path: Path) -> Sheet:
    game = load(path)
    referents = game.referents
    rounds = max(DRAWINGS // (len(referents.singles) + len(referents.pairs)), 2)
    singles, pairs = game.trial(rounds, pairs=False), game.trial(rounds)
    measures = game.judge(singles, pairs)
    views = f" Their views are {'shared' if game.shared else 'unshared'}{' and fixed' * game.fixed}."
    lead = (
        f"Two agents played {count(len(game.history), 'round')} to invent signs for "
        f"{len(referents.names)} features.{views * referents.varies}"
    )
    sections = [
        _lexicon(referents, singles, pairs),
        _understanding(game, measures, rounds),
        _geometry(referents, measures),
    ]
    return Sheet(lead, sections)


def _lexicon(referents: Referents, singles: Trial, pairs: Trial) -> Section:
    size = len(referents.names)
    alone = {(0, i): _label(i) for i in range(size)}
    alone |= {(1 + agent, i): _sign(singles, agent, i) for agent, i in np.ndindex(2, size)}
    together = {(i, i): _label(i) for i in range(size)}
    for pair, (i, j) in enumerate(referents.pairs.tolist()):
        together |= {(i, j): _sign(pairs, 0, pair), (j, i): _sign(pairs, 1, pair)}
    key = "; ".join(f"{ascii_uppercase[i]} is {printable(name)}" for i, name in enumerate(referents.names))
    pictures = [
        Picture("Single features", _tiled(alone), "a row for each agent"),
        Picture("Pairs", _tiled(together), "one agent above the diagonal, and the other below"),
    ]
    return Section("The lexicon", f"{key}. A sign in a red frame was misread.", pictures=pictures)


def _understanding(game: Game, measures: Measures, rounds: int) -> Section:
    rows = [
        ["single features", f"{measures['singles']:.0%}", f"{1 / len(game.referents.singles):.0%}"],
        ["pairs, never practised", f"{measures['pairs']:.0%}", f"{1 / len(game.referents.pairs):.0%}"],
    ]
    charts = []
    if played := len(game.history):
        chart = Chart("Practice", linear("round", 0, played, whole=True), percent("understood"))
        chart.note = f"over the last {WINDOW} rounds"
        sums, counts = (np.convolve(x, np.ones(WINDOW))[:played] for x in (game.history, np.ones(played)))
        chart.line("", 0, np.arange(played) + 1, sums / counts)
        charts.append(chart)
    text = f"From {rounds} fresh rounds for each speaker."
    return Section("Understanding", text, [Table(["Referents", "Understood", "By chance"], rows)], charts)


def _geometry(referents: Referents, measures: Measures) -> Section:
    coherence = measures["coherence"]
    distances = [
        ["one feature, by the two agents", f"{coherence['agents']:.2f}"],
        ["one feature, by one agent in different rounds", f"{coherence['perspectives']:.2f}"],
        ["different features, by one agent", f"{coherence['referents']:.2f}"],
    ]
    scores = [
        [printable(" and ".join(referents.named(pair))), f"{score:+.2f}"]
        for pair, score in zip(referents.pairs, measures["topography"], strict=True)
    ]
    text = (
        "Distances are Hausdorff's, on a page 2 wide. In a settled lexicon the first two are below the "
        "third. A pair's topographic score is positive if its sign lies nearer to those of its two features "
        "than the signs of rival pairs do."
    )
    tables = [Table(["Signs for", "Mean distance"], distances), Table(["Pair", "Topographic score"], scores)]
    return Section("Geometry", text, tables)


def _sign(trial: Trial, agent: int, referent: int) -> Image.Image:
    paper = 255 * (1 - np.asarray(render(trial.strokes[agent, referent, 0])))
    tile = Image.fromarray(paper.astype(np.uint8)).resize((TILE - 2 * FRAME,) * 2).convert("RGB")
    return ImageOps.expand(tile, FRAME, GREY if trial.understood[agent, referent, 0] else RED)


def _label(feature: int) -> Image.Image:
    """A letter stands for each name, which the built-in font might be unable to write."""
    tile = Image.new("RGB", (TILE, TILE), GREY)
    ImageDraw.Draw(tile).text(
        (TILE / 2,) * 2, ascii_uppercase[feature], "black", anchor="mm", font_size=TILE / 3
    )
    return tile


def _tiled(tiles: dict[tuple[int, int], Image.Image]) -> Array:
    rows, columns = max(tiles)
    return np.vstack(
        [np.hstack([np.asarray(tiles[i, j]) for j in range(columns + 1)]) for i in range(rows + 1)]
    )
