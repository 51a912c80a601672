"""Find out whether you can trust your LLM judge."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blindcheck.errors import BadInput, Refused

if TYPE_CHECKING:
    from blindcheck.gating import require_gate
    from blindcheck.result import NoRecord, Record, validate

__all__ = ["BadInput", "NoRecord", "Record", "Refused", "require_gate", "validate"]


def __getattr__(name: str) -> Any:
    """NumPy and the rest load on first use, so that importing the package, as every command does, stays instant."""
    if name == "require_gate":
        return import_module("blindcheck.gating").require_gate
    if name in __all__:
        return getattr(import_module("blindcheck.result"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
