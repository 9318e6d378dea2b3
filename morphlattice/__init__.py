"""Learn a language's inflection from (lemma, form, tag) triples.

`__init__.pyi` lists the public names. Each is imported on first use, so that the command line starts quickly.
"""

from typing import Any

import lazy_loader

from morphlattice.fst.errors import translate_import_errors

_import_attribute, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with translate_import_errors():
        return _import_attribute(name)
