"""Cost-sensitive decisions from a table, with a forest small enough to deploy.

The names in `__all__` are the public API. They are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from csdesk.version import __version__

if TYPE_CHECKING:
    from csdesk.api.estimator import PrunedForestClassifier
    from csdesk.api.fitted import prune_forest
    from csdesk.api.model import Model, load_model
    from csdesk.engine.base.findings import InputError

__all__ = [
    "InputError",
    "Model",
    "PrunedForestClassifier",
    "__version__",
    "load_model",
    "prune_forest",
]

_MODULE_OF_NAME = {
    "InputError": "engine.base.findings",
    "Model": "api.model",
    "PrunedForestClassifier": "api.estimator",
    "load_model": "api.model",
    "prune_forest": "api.fitted",
}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'csdesk' has no attribute {name!r}")
    return getattr(import_module(f"csdesk.{_MODULE_OF_NAME[name]}"), name)
