"""The HTML templates of this package, with their filters."""

import re
from functools import cache

import jinja2

from morphlattice.formats.html_templates import create_template_environment

_PIECES = re.compile(r"[-→…/_,#∅CV ]+|[^-→…/_,#∅CV ]+")


@cache
def get_template_environment() -> jinja2.Environment:
    environment = create_template_environment("morphlattice.reports")
    environment.filters |= {"number": "{:,}".format, "pieces": _PIECES.findall}
    return environment
