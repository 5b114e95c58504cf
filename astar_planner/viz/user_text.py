"""Draws a user's text as it was written."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def set_user_text(artist: Text, text: str) -> None:
    """Matplotlib would read `$` as mathematics, and its own font lacks Chinese, among others."""
    artist.set_text(text.replace("$", r"\$"))
    if not text.isascii():
        families = dict.fromkeys(filter(None, map(_family_with, text)))
        artist.set_fontfamily([*rcParams["font.family"], *families])


@cache
def _family_with(letter: str) -> str | None:
    """That of an installed font which has it; None if the usual one has it, or if none has."""
    if not letter.isprintable() or ord(letter) in _letters_of(
        font_manager.findfont(font_manager.FontProperties())
    ):
        return None
    for font in font_manager.fontManager.ttflist:
        is_regular = font.style == "normal" and font.weight in (400, 500)
        # That font has only a box for each letter.
        if is_regular and "Last Resort" not in font.name and ord(letter) in _letters_of(font.fname):
            return font.name
    return None


@cache
def _letters_of(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # Matplotlib's list keeps fonts that have been removed
        return frozenset(FT2Font(file).get_charmap())
    return frozenset()
