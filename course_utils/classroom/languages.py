"""Dates as an LMS writes them in languages other than English, by Unicode's CLDR tables."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache

from babel import Locale

LANGUAGES = (
    "af ar bg ca cs cy da de el es et eu fi fr ga gl he hr hu id is it ja ko lt lv ms nb nl pl pt "  # noqa: SIM905
    "ro ru sk sl sr sr_Latn sv tr uk zh zh_Hant".split()
)


@dataclass(frozen=True)
class Language:
    """The words that its dates are made of."""

    months: dict[int, set[str]]
    weekdays: dict[int, set[str]]  # Monday is 0
    joints: set[str]  # such as the "de" of "1 de marzo"

    def writes(self, day: date, words: set[str], with_month: bool) -> bool:
        """Whether these words may all stand in that day's date, and name its month if they must."""
        rest = words - self.joints
        has_month = bool(rest & self.months[day.month]) or not with_month
        return has_month and rest <= self.months[day.month] | self.weekdays[day.weekday()]


def read_date(text: str) -> date | None:
    """The day that a text such as `lundi 1 mars 2027` names; None unless there is just one.

    So `3 listopada 2027` is None: that is November in Polish, and October in Croatian.
    """
    numbers, words = re.findall(r"\d+", text), _words([re.sub(r"(?<=\d)日", "日 ", text)])
    if len(numbers) == 2:
        day, year = sorted(numbers, key=len)
        months = [str(month) for month in range(1, 13)]
    elif len(numbers) == 3 and re.match(r"\s*\d{4} ?[年년]", text):
        year, *months, day = numbers
    else:
        return None
    found = set()
    for month in months if len(year) == 4 else ():
        with suppress(ValueError, OverflowError):
            candidate = date(int(year), int(month), int(day))
            if any(one.writes(candidate, words, len(numbers) == 2) for one in _languages()):
                found.add(candidate)
    return found.pop() if len(found) == 1 else None


@cache
def _languages() -> list[Language]:
    languages = []
    for locale in map(Locale.parse, LANGUAGES):
        patterns = [*locale.date_formats.values(), locale.datetime_skeletons["H"]]
        joints = _words(re.sub(r"%\(\w+\)s", " ", pattern.format) for pattern in patterns)
        languages.append(Language(_names(locale.months), _names(locale.days), joints))
    return languages


def _names(table: Mapping[str, Mapping[str, Mapping[int, str]]]) -> dict[int, set[str]]:
    """The words for each month or weekday, in full or short, in a date or alone."""
    lists = [widths[width] for widths in table.values() for width in ("wide", "abbreviated")]
    return {number: _words(names[number] for names in lists) for number in lists[0]}


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", " ".join(texts).casefold()))
