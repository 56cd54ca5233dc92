"""The templates, and the one place that fills them. Every value is escaped."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from course_utils.grading.notebook import safe_html


def render(template: str, **values: Any) -> str:
    """Fill a template. A value that it names and is not given is an error."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["points"] = lambda value: "–" if value is None else f"{round(value, 2):g}"
    environment.filters["signed"] = lambda value: f"{round(value, 2):+g}".replace("-", "−")
    environment.filters["markdown"] = lambda text: Markup(safe_html.render(text))
    environment.filters["heading"] = _heading
    return environment


def _heading(markdown: str) -> Markup:
    """A heading of the source's, with its code and formulas, fit to stand within a line."""
    return Markup(re.sub(r"(?s)^.*?<h6>|</h6>.*", "", safe_html.render(f"###### {markdown}")))
