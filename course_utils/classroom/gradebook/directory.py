"""Which of the people we know someone is: by an id if there is one, and else by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from course_utils.classroom.gradebook.people import GUESSED, LOGIN, NUMBER, ROSTER, TYPED, Person

ONE_EACH = LOGIN, NUMBER, "Canvas", "Brightspace"  # who differ in one of these are two people
KINDS = *ONE_EACH, "Moodle"

# What one person has, and what another must have the same of, surest first.
SURE = [
    [(TYPED, TYPED), (TYPED, "exact id"), (ROSTER, "exact id"), *((kind, kind) for kind in KINDS)],
    [("email", "email"), (LOGIN, "email"), ("email", LOGIN), (TYPED, "email")],
    [(kind, "lms_user_id") for kind in ("lms_user_id", TYPED, *ONE_EACH)],
    [("lms_user_id", kind) for kind in ONE_EACH],
    [(LOGIN, "id"), (ROSTER, LOGIN), (TYPED, "id"), *((TYPED, kind) for kind in KINDS)],
]
# These hold only if nothing shows that they are two people.
LIKELY = [
    [(NUMBER, "id"), ("Canvas", "id"), (ROSTER, NUMBER)],
    [("mailbox", "id"), ("mailbox", LOGIN), (LOGIN, "mailbox"), (TYPED, "mailbox")],
    [("name", "name"), ("name", "login and name"), ("login and name", "name")],
    [("name after a login", "name")],
]


@dataclass(frozen=True)
class Found:
    """The outcome of a search. A tie is never guessed, so it has no `student`."""

    student: str = ""
    tie: tuple[str, ...] = ()  # those whom it could be, or the one whom several could be
    rank: int = 0  # of the way that it was found

    @property
    def is_sure(self) -> bool:
        """Whether an id or an address shows who it is."""
        return bool(self.student) and self.rank < len(SURE)


class Directory:
    """Some people, by all that they can be recognised by."""

    def __init__(self, people: Iterable[Person]) -> None:
        self._people = {person.id: person for person in people}
        self._index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for person in self._people.values():
            for trait, values in _traits(person).items():
                for value in values:
                    self._index[trait, value].add(person.id)

    def find(self, who: Person) -> Found:
        """The one who matches in the surest way that anyone does."""
        traits = _traits(who)
        for rank, way in enumerate([*SURE, *LIKELY]):
            found = set[str]()
            for theirs, ours in way:
                for value in traits.get(theirs, ()):
                    value = value if ours in (TYPED, "exact id") else value.casefold()
                    found |= self._index.get((ours, value), set())
            if rank >= len(SURE):
                found = {student for student in found if not differ(who, self._people[student])}
            if len(found) == 1:
                return Found(found.pop(), rank=rank)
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
            rivals = ranks[match.student, _source(who)] if match.rank else [0]
            if match.rank > min(rivals):
                found[number] = Found()
            elif rivals.count(match.rank) > 1:
                found[number] = Found(tie=(match.student,))
        return found


def squeezed(name: str) -> str:
    """A name's letters and digits alone, which is all that every LMS keeps of it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def differ(one: Person, other: Person) -> bool:
    """Whether their ids, their addresses or their names show that they are two people."""
    for kind in ONE_EACH:
        kinds = kind, kind + GUESSED
        first, second = ({v.casefold() for k, v in p.ids if k in kinds} for p in (one, other))
        if first and second and not first & second:
            return True
    if "@" in one.email and "@" in other.email:
        return one.email.casefold() != other.email.casefold()
    if one.id_of("Canvas").isdigit() and other.lms_user_id.isdigit():
        return other.lms_user_id not in (value for _, value in one.ids)
    return bool(one.name and other.name) and not (_shares(one, other) or _shares(other, one))


def _shares(one: Person, other: Person) -> bool:
    """Whether a word of the one's name is in the other's, which may have lost its spaces."""
    words = (squeezed(word) for word in one.name.split())
    return any(len(word) > 1 and word in squeezed(other.name) for word in words)


def _traits(person: Person) -> dict[str, set[str]]:
    """All that `SURE` and `LIKELY` name. Only an exact id, and what was typed, keep their case."""
    traits = defaultdict(set)
    for kind, value in person.ids:
        traits[kind].add(value if kind in (TYPED, ROSTER) else value.casefold())
    email = person.email.casefold() if "@" in person.email else ""
    first, last = squeezed(person.first_name), squeezed(person.last_name)
    names = {first + last, last + first} if person.name else {squeezed(person.id_of(TYPED))}
    traits["exact id"], traits["id"] = {person.id}, {person.id.casefold()}
    traits["email"], traits["mailbox"] = {email}, {email.partition("@")[0]}
    traits["lms_user_id"], traits["name"] = {person.lms_user_id.casefold()}, names
    # Some of Brightspace's sites put the username before the name.
    logins = filter(None, [person.id, person.id_of(LOGIN)]) if person.name else ()
    traits["login and name"] = {squeezed(login) + name for login in logins for name in names}
    username, _, rest = person.name.partition(" ")
    if person.id_of("Brightspace") and not username.istitle():
        traits["name after a login"] = {squeezed(rest)}
    return {trait: values - {""} for trait, values in traits.items()}


def _source(who: Person) -> frozenset[str]:
    """Where they were met. Moodle's ids belong to one lab, so one person has another in each."""
    if who.id_of(TYPED):  # one person may be called several things
        return frozenset([who.id])
    return frozenset(re.sub(r"\d+$", "", v) if kind == "Moodle" else kind for kind, v in who.ids)
