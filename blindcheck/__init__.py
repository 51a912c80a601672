"""Find out whether you can trust your LLM judge."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindcheck.errors import BadInput, Refused

if TYPE_CHECKING:
    from blindcheck.client import Client
    from blindcheck.comparing.function import compare
    from blindcheck.comparing.result import Comparison
    from blindcheck.gating import require_gate
    from blindcheck.result import NoRecord, Record, validate

__all__ = ["BadInput", "Client", "Comparison", "NoRecord", "Record", "Refused", "compare", "require_gate", "validate"]

_MODULES = {
    "Client": "client",
    "compare": "comparing.function",
    "Comparison": "comparing.result",
    "require_gate": "gating",
    "NoRecord": "result",
    "Record": "result",
    "validate": "result",
}


def __getattr__(name: str) -> Any:
    """NumPy and the rest load on first use, so that importing the package, as every command does, stays instant."""
    if name in _MODULES:
        return getattr(import_module(f"blindcheck.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
