"""How each LMS names what a student uploads. The people are made up."""

from datetime import datetime
from typing import NamedTuple


class Student(NamedTuple):
    login: str
    first: str
    last: str
    number: int  # the LMS's own

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def email(self):
        return f"{self.login}@example.edu"


ANN = Student("a_poe", "Ann", "Poe", 10101)
BOB = Student("bkim", "Bob", "Kim", 10102)
CAT = Student("cn3", "Cát", "O'Néil", 10103)
DAN = Student("dli", "Dan", "Li", 10104)
EVE = Student("eve", "Eve", "van der Berg", 10105)
CLASS = ANN, BOB, CAT, DAN, EVE
ON_TIME = datetime(2027, 3, 1, 9, 5)


def canvas(who, file, content, time=ON_TIME, late=False):
    name = "".join(filter(str.isalnum, f"{who.last}{who.first}")).lower()
    upload = 900_000 + 100 * (time.day + len(file) % 7) + who.number % 100
    return {f"{name}{'_LATE' if late else ''}_{who.number}_{upload}_{file}": content}


def moodle(who, file, content, time=ON_TIME, joint="/"):
    return {f"{who.name}_{who.number}_assignsubmission_file{joint}{file}": content}


def brightspace(who, file, content, time=ON_TIME, joint="/"):
    date = f"{time:%b} {time.day}, {time.year} {int(f'{time:%I}')}{time:%M %p}"
    return {f"{who.number}-777 - {who.name} - {date}{joint}{file}": content}


def blackboard(who, file, content, time=ON_TIME):
    start = f"lab_1_2_{who.login}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
    receipt = f"Name: {who.name} ({who.login})\r\nComments:\r\nName: Bob Kim (bkim)\r\n"
    return {f"{start}_{file}": content, f"{start}.txt": receipt.encode()}
