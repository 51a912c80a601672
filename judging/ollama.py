"""Ollama drops the start of what does not fit its window, rubric and all, and still answers 200."""

import json
import re
from contextlib import suppress

from judging.responses import FAILURES, Reply

FINGERPRINT = '"fp_ollama"'  # In each of its responses, at whatever address.
SMALLEST_WINDOW_PIECES = 1500  # Text that may fill 2,048 tokens, its smallest default window.
MOST_FIRST_TOKENS_KEPT = 16  # Above half of the window. It is 2 unless the model's file raises `num_keep`.

# Tokenisers split text at about these places before they split it further, so few use fewer tokens than this finds.
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_]{1,12}|\d{1,3}|[^\w\s]{1,16}")


def window(loaded: str, model: str) -> int | None:
    """The model's window, from the body of /api/ps, which lists the loaded models."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        windows = {entry["name"].lower(): entry["context_length"] for entry in json.loads(loaded)["models"]}
        return int(windows.get(model.lower()) or windows[f"{model.lower()}:latest"])
    return None


def fail_if_cut(reply: Reply, text: str, *, surely_ollama: bool, window: int | None) -> None:
    """`text` is what was sent."""
    if window and reply.tokens_in + reply.tokens_out > window:
        sign = f"With its reply, it does not fit in {window:,} tokens."
    elif _read_too_little(reply.tokens_in, text, surely_ollama, window):
        sign = f"The endpoint read only {reply.tokens_in:,} tokens of it."
    else:
        return
    reply.failed("too_long", f"{FAILURES['too_long']} {sign} Give the model a larger window.")


def _read_too_little(read: int, text: str, surely_ollama: bool, window: int | None) -> bool:
    # From an unknown endpoint, a very low count is more likely to be no count at all.
    if read < (1 if surely_ollama else 256):
        return False
    if surely_ollama and _kept_half(read, text, window):
        return True
    if len(text) < SMALLEST_WINDOW_PIECES:
        return False
    fewest = sum(1 for _ in _PIECE.finditer(text))
    filled_a_window = surely_ollama and not window and read >= 2048 and read.bit_count() == 1
    return fewest >= SMALLEST_WINDOW_PIECES and (read < 0.8 * fewest or filled_a_window)


def _kept_half(read: int, text: str, window: int | None) -> bool:
    """From v0.30.11, Ollama cuts a prompt that is too long to half of the window and the first few tokens.

    No count made from the text can rule that out, since digits and some scripts take up to a token for each byte.
    """
    if not window:  # Windows are nearly always a power of two.
        window = max(2048, 2 ** read.bit_length())
    return 0 <= read - window // 2 <= MOST_FIRST_TOKENS_KEPT and len(text.encode(errors="replace")) > window
