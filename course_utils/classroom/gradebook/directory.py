"""Which of the people we know someone is: by an id if there is one, and else by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from course_utils.classroom.gradebook.people import LOGIN, NUMBER, TYPED, Person

ONE_EACH = (LOGIN, NUMBER, "Canvas", "Brightspace")  # who differ in one of these are two people
Key = tuple[str, str]


@dataclass(frozen=True)
class Found:
    """The outcome of a search. A tie is never guessed, so it has no `student`."""

    student: str = ""
    tie: tuple[str, ...] = ()  # those whom it could be, or the one whom several could be
    rank: int = 0  # the lower, the surer
    is_sure: bool = False  # whether an id or an address shows it


class Directory:
    """Some people, by all that they can be recognised by."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._people = {person.id: person for person in people}
        self._index: dict[Key, set[str]] = defaultdict(set)
        for person in self._people.values():
            for key in _known_by(person):
                self._index[key].add(person.id)

    def find(self, who: Person) -> Found:
        """The one who matches in the surest way that anyone does."""
        for rank, (keys, is_sure) in enumerate(_ways(who)):
            found = {student for key in keys if key[1] for student in self._index.get(key, ())}
            if not is_sure:
                found = {student for student in found if not _differ(who, self._people[student])}
            if len(found) == 1:
                return Found(found.pop(), (), rank, is_sure)
            if found:
                return Found(tie=tuple(sorted(found)))
        return Found()

    def find_all(self, several: list[Person]) -> list[Found]:
        """As `find`, for people who are all different: so no two are found to be the same one."""
        found = list(map(self.find, several))
        ranks = defaultdict(list)
        for who, match in zip(several, found, strict=True):
            ranks[match.student, _source(who)].append(match.rank)
        for number, (who, match) in enumerate(zip(several, found, strict=True)):
            rivals = ranks[match.student, _source(who)] if match.rank else []
            if sum(rank <= match.rank for rank in rivals) > 1:
                found[number] = Found(tie=(match.student,))
        return found


def squeezed(name: str) -> str:
    """A name's letters and digits alone, which is all that every LMS keeps of it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def _known_by(person: Person) -> Iterator[Key]:
    yield "id", person.id
    yield "caseless id", person.id.casefold()
    yield "email", person.email.casefold() if "@" in person.email else ""
    yield "mailbox", person.email.partition("@")[0].casefold()
    yield "lms_user_id", person.lms_user_id.casefold()
    for kind, value in person.ids:
        yield kind, value
        yield "any id", value.casefold()
    for name in _names(person):
        yield "name", name
        for login in person.id, person.id_of(LOGIN):  # as Brightspace may write it
            yield "name", squeezed(login) + name


def _ways(who: Person) -> Iterator[tuple[list[Key], bool]]:
    """The keys to try, surest first, and whether each stands even against ids that differ."""
    typed, login, number = (who.id_of(kind).casefold() for kind in (TYPED, LOGIN, NUMBER))
    values = [value.casefold() for value in (who.lms_user_id, *(value for _, value in who.ids))]
    yield [*who.ids, ("id", who.id_of(TYPED))], True
    yield [("email", address) for address in (who.email.casefold(), login, typed)], True
    yield [("lms_user_id", value) for value in values], True
    yield [("caseless id", value) for value in (login, number, typed)], True
    yield [("any id", value) for value in (who.lms_user_id.casefold(), typed)], True
    mailbox = who.email.partition("@")[0].casefold()
    yield [("id", who.id_of("Canvas")), ("caseless id", mailbox), (LOGIN, mailbox)], False
    yield [("mailbox", login), ("mailbox", typed)], False
    names = _names(who) or {squeezed(typed)} - {""}
    yield [("name", start + name) for name in names for start in ("", squeezed(login))], False
    username, _, rest = who.name.partition(" ")
    if who.id_of("Brightspace") and not username.istitle():
        yield [("name", squeezed(rest))], False


def _names(person: Person) -> set[str]:
    first, last = squeezed(person.first_name), squeezed(person.last_name)
    return {first + last, last + first} - {""}


def _differ(who: Person, known: Person) -> bool:
    """Whether their ids show that they are two people, whatever their names."""
    for kind in ONE_EACH:
        theirs, ours = ({v.casefold() for k, v in p.ids if k == kind} for p in (who, known))
        if theirs and ours and not theirs & ours:
            return True
    if who.email and known.email:
        return who.email.casefold() != known.email.casefold()
    return who.id_of("Canvas").isdigit() and known.lms_user_id.isdigit()  # or it would have matched


def _source(who: Person) -> frozenset[str]:
    """Where they were met. Moodle's ids belong to one lab, so one person has another in each."""
    if who.id_of(TYPED):  # one person may be called several things
        return frozenset([who.id])
    return frozenset(re.sub(r"\d+$", "", v) if kind == "Moodle" else kind for kind, v in who.ids)
