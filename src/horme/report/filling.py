"""Filling a template, so that every text stays text."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from horme.report.charts import SHADES, number
from horme.words import count, printable


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    def plain(value: Any) -> Any:
        return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("horme.report"),
        autoescape=True,
        finalize=plain,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": count,
        "number": number,
        "percent": "{:.0%}".format,
        "whole": "{:,}".format,
    }
    environment.globals |= {"SHADES": SHADES}
    return environment
