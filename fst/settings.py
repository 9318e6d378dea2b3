"""The default weights. Fitting starts from them, and its prior pulls toward them.

benchmarks/fit_defaults.py writes them, from the training and dev files of many languages together.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

DEFAULT_WEIGHTS_PATH = Path(__file__).with_name("default_weights.json")


@cache
def load_default_weights() -> Mapping[str, float]:
    """Return the default weight of each feature, by name."""
    return json.loads(DEFAULT_WEIGHTS_PATH.read_bytes())
