"""The type of progress callbacks."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the number of completed steps and the total."""
