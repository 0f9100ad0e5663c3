"""Self-contained HTML pages from the templates beside this module."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_wordclasses.storage.outputs import PathLike, check_output, starts_with, write_text

_TEMPLATES = Environment(
    loader=PackageLoader(__package__ or ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


def check_page_output(path: PathLike) -> None:
    ours = starts_with(rb'(?s)<!doctype html>.*<meta name="generator" content="spacy-wordclasses">')
    check_output(path, "a page from spacy-wordclasses", ours)


def write_page(path: PathLike, template: str, **values: Any) -> None:
    check_page_output(path)
    write_text(path, _TEMPLATES.get_template(template).generate(**values))
