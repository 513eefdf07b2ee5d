"""The templates in resources/report/. In an .html one, every value is escaped."""

from functools import cache

import jinja2

from gpudiag.paths import RESOURCES


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(RESOURCES)
    return jinja2.Environment(
        loader=loader,
        autoescape=jinja2.select_autoescape(),
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"report/{name}").render(values)
