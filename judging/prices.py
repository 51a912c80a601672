"""Token counts guessed from text, and list prices. An unknown price is None, never zero."""

from functools import lru_cache

from blindcheck.judges.presets import PRESETS

TYPICAL_REPLY_TOKENS = 70
FRAMING_TOKENS = 60  # Roles, separators and the schema.


def likely_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // 4 + FRAMING_TOKENS


@lru_cache(maxsize=4096)
def price(
    provider: str, model: str, tokens_in: int, tokens_out: int, cache_read: int = 0, cache_written: int = 0
) -> float | None:
    """One call's list price in US dollars. The tokens read from and written to the cache are among `tokens_in`."""
    provider_id = PRESETS[provider].prices if provider in PRESETS else ""  # A team's code has no preset.
    if not provider_id and provider != "compatible":  # A gateway may pass on a model that has a list price.
        return None
    import genai_prices  # Slow to import, and most requests to the web process never need it.

    cache_written = min(cache_written, tokens_in)
    usage = genai_prices.Usage(
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=min(cache_read, tokens_in - cache_written),
        cache_write_tokens=cache_written,
    )
    try:
        return float(genai_prices.calc_price(usage, model, provider_id=provider_id or None).total_price)
    except LookupError:
        return None
