"""HTML templates, loaded with autoescaping."""

import jinja2

from morphlattice.formats.lattices import format_percent


def create_template_environment(*packages: str) -> jinja2.Environment:
    """Return an environment with the templates of `packages` and of this package."""
    loaders = [jinja2.PackageLoader(package, "") for package in (*packages, "morphlattice.formats")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = format_percent
    return environment
