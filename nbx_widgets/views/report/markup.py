"""The templates, in which users' text stays text."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

# Control characters, halves of surrogate pairs and non-characters, which no escape makes legal.
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def legal(value: object) -> str:
    return value if isinstance(value, Markup) else _ILLEGAL.sub("\ufffd", str(value))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=legal,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> Markup:
    """Markup, which another template takes as it is."""
    return Markup(_TEMPLATES.get_template(template).render(values))
