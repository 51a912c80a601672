"""The folder of templates/ and static/. The wheel holds them inside the main package; a checkout, beside it."""

from pathlib import Path

_ROOT = Path(__file__).parents[1]
ASSETS = _ROOT / "blindcheck" if (_ROOT / "blindcheck" / "templates").is_dir() else _ROOT
