"""Times as people and LMSs write them. Each is read exactly, or refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from unicodedata import normalize

from dateutil import parser, tz

REGION = r"[A-Za-z]+(?:/[\w+-]+)+"
CLOCK = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: (?i:[ap])m\b)?"
    rf"(?: ?(?P<zone>(?:(?:UTC|GMT) ?)?[+-][\d:]+|{REGION}|[A-Z]{{1,5}}\b))?"
)
OFFSET = re.compile(r"(?:(?:UTC|GMT) ?)?([+-])(0?\d|1[0-4])(?::?(00|30|45))?")
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
WORD = r"[^\W\d_]+"
NAMES = parser.parserinfo()  # of months and weekdays, in English
LONGEST = 200  # characters
EXAMPLE = "write it as 2027-03-01 17:00"


def zone_named(name: str) -> tzinfo | None:
    """The zone with a name such as Europe/Berlin, or UTC. None for anything else."""
    return tz.gettz(name) if re.fullmatch(f"{REGION}|UTC", name) else None


def read_time(text: str, zone: tzinfo | None) -> datetime:
    """The time in UTC, as the gradebook keeps it. It is in `zone` unless it names another.

    Raises ValueError, with what is wrong, unless the text can mean only one instant.
    """
    local, written_zone = read_clock(text)
    try:
        return _placed(local, written_zone, zone).astimezone(UTC).replace(tzinfo=None)
    except OverflowError:
        raise ValueError("it is out of range") from None


def read_clock(text: str) -> tuple[datetime, str]:
    """What the calendar and the clock showed, and the zone as written. Raises as `read_time`."""
    if len(text) > LONGEST:
        raise ValueError(f"it is too long: {EXAMPLE}")
    text = " ".join(normalize("NFKC", text).split())
    text = re.sub(r"(?i)\b(utc|gmt)\b", lambda name: name[0].upper(), text)
    text = re.sub(r"\(([A-Z]{2,5})\)$", r"\1", text)
    text = re.sub(r"(?i)(?<=\d) ?([ap])\.? ?m\b\.?", r" \1m", text)
    text = re.sub(r"(?<![\d:.])\b(\d\d?)(?= [ap]m\b)", r"\1:00", text)
    if re.fullmatch(r"\d{8}T\d{4}.*", text):
        text = datetime.fromisoformat(text).isoformat()
    if not (clock := CLOCK.search(text)):
        raise ValueError(f"it has no time of day: {EXAMPLE}")
    date = f"{text[: clock.start()].removesuffix('T')} {text[clock.end() :]}"
    if not _is_english(date):
        date = _translated(date)
    words = re.findall(WORD, date)
    numbers = YEAR_FIRST.search(date)
    if not (numbers or (any(map(NAMES.month, words)) and re.search(r"\b\d{4}\b", date))):
        raise ValueError(f"its date is not whole, or reads two ways. Put the year first: {EXAMPLE}")
    whole = f"{date} {clock[0].removesuffix(clock['zone'] or '')}"
    local = _parse(whole)
    weekdays = {NAMES.weekday(word) for word in words} - {None}
    is_swapped = numbers and int(numbers[2]) != local.month
    if is_swapped or weekdays - {local.weekday()}:
        raise ValueError("there is no such day")
    return local, clock["zone"] or ""


def show_time(time: datetime, zone: tzinfo | None) -> datetime:
    """A time of the gradebook's, as the clocks in `zone` showed it; with none, in UTC."""
    return time.replace(tzinfo=UTC).astimezone(zone or UTC)


def _is_english(date: str) -> bool:
    """Spanish has a Tuesday called "mar", so a second month is a sign of another language."""
    words = re.findall(WORD, date)
    months = [word for word in words if NAMES.month(word)]
    rest = (word for word in words if not (word in months or NAMES.jump(word)))
    return len(months) <= 1 and all(NAMES.weekday(word) is not None for word in rest)


def _translated(date: str) -> str:
    """The date in figures; or as it is, if it is no one day in any language."""
    from course_utils.classroom.languages import read_date  # slow to import, and seldom needed

    return str(read_date(date) or date)


def _parse(text: str) -> datetime:
    """dateutil fills in what is missing, so the result must not depend on what it fills in."""

    def no_zone(name: str | None, offset: int | None) -> None:
        if name or offset is not None:
            raise ValueError("a second zone")

    with suppress(ValueError, OverflowError):
        defaults = datetime(2000, 1, 1), datetime(2004, 3, 2)
        one, other = (parser.parse(text, default=day, tzinfos=no_zone) for day in defaults)
        if one == other:
            return one
    raise ValueError(f"its date or its zone cannot be read: {EXAMPLE}")


def _placed(local: datetime, written: str, zone: tzinfo | None) -> datetime:
    if offset := OFFSET.fullmatch(written):  # nbgrader and dateutil both misread some of these
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return local.replace(tzinfo=timezone(-ahead if offset[1] == "-" else ahead))
    if written in ("Z", "UTC", "GMT"):
        return local.replace(tzinfo=UTC)
    if written.isalpha():  # an abbreviation, which is right only where the clocks were called so
        seasons = (datetime(local.year, month, 1, tzinfo=zone).tzname() for month in (1, 7))
        known = zone if written in seasons else tz.gettz(written)
        for time in local.replace(tzinfo=known), local.replace(tzinfo=known, fold=1):
            if time.tzname() == written:
                return time
        raise ValueError(
            f"{written} is not a clear time zone on that day: name one, such as Europe/Berlin"
        )
    if written and not (zone := zone_named(written)):
        raise ValueError(f"there is no time zone {written}")
    if not zone:
        raise ValueError("it has no time zone: set c.LatePolicy.timezone")
    if tz.datetime_ambiguous(local, zone) or not tz.datetime_exists(local, zone):
        raise ValueError("the clocks changed in that hour: add its offset, such as +0100")
    return local.replace(tzinfo=zone)
