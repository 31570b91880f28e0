"""A page of plain sections, for what is not one robot's mind."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

from horme.arrays import Array
from horme.report.charts import Chart


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Picture(NamedTuple):
    title: str
    pixels: Array  # uint8, grey or RGB
    note: str = ""

    @property
    def png(self) -> str:
        from PIL import Image

        Image.fromarray(self.pixels).save(data := io.BytesIO(), "png")
        return base64.b64encode(data.getvalue()).decode()


class Section(NamedTuple):
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    pictures: Sequence[Picture] = ()


class Sheet(NamedTuple):
    lead: str
    sections: Sequence[Section]
