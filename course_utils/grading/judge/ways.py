"""Which ways to confine are tried, when one is good enough, and what to say when none is."""

import shlex
import stat
from collections.abc import Iterable
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.grading.protocol.confinement import Proof, View, Way

WAYS: tuple[Way, ...] = ("landlock", "modes", "open")  # the strongest first
RESTS_ON = {"landlock": "Landlock", "modes": "another user"}
OTHERWISE = (
    "Or, to grade with only the protection that works here, set "
    "`c.Grader.allow_unconfined = True` in nbgrader_config.py."
)


def will_do(way: Way, proof: Proof, allow_unconfined: bool) -> bool:
    """Whether to grade this way. Short of no protection at all, it must never deny a package."""
    if not allow_unconfined:
        return way != "open" and not (proof.failed or proof.denied or proof.exposed)
    return way == "open" or not (RESTS_ON[way] in proof.failed or proof.denied)


def refusal(proofs: dict[Way, Proof], view: View) -> CourseError:
    """Why students' code cannot be confined, and what would put that right."""
    landlock, modes = proofs["landlock"], proofs["modes"]
    if common := [name for name in landlock.failed if name not in RESTS_ON.values()]:
        cause = f"{common[0]} does not work ({landlock.failed[common[0]]}). It takes Linux"
        cause += ", with libseccomp. From another system, use a Linux worker with --scheduler."
    elif not landlock.failed and landlock.denied:
        cause = (
            f"it could not read {landlock.denied[0]}, which it may need. Keep Python, its packages "
            "and TMPDIR apart from the course's own files, and on Linux's own disk: Landlock "
            "fails on a folder that Windows or Docker Desktop shares."
        )
    elif not landlock.failed:
        cause = f"it could read {landlock.exposed[0]}. Move that away from Python's packages."
    elif modes.failed:
        cause = (
            f"Landlock does not work ({next(iter(landlock.failed.values()))}), and nor does "
            f"running it as another user ({next(iter(modes.failed.values()))}). Grade on Linux "
            "5.13 or newer with Landlock on, or as root."
        )
    else:
        cause = f"with no Landlock, it runs as another user, and {_by_modes(modes, view)}"
    return CourseError(f"Students' code cannot be confined here: {cause}\n{OTHERWISE}")


def _by_modes(proof: Proof, view: View) -> str:
    """What the modes get wrong, and the commands that mend all of it."""
    denied = list(map(Path, proof.denied))
    secrets = set(map(Path, view.secrets))
    for path in denied:
        if not secrets.isdisjoint([path, *path.parents]):
            return f"it needs {path}, which is among the course's own files. Move that elsewhere."
    shut = set(filter(None, (_shut_package(path, view) for path in denied)))
    above = {
        parent
        for path in denied
        for parent in path.parents
        if not _allows(parent, stat.S_IXOTH) and not any(map(parent.is_relative_to, shut))
    }
    # Opening one folder can bring any secret within reach.
    exposed = {path for path in secrets if _allows(path, stat.S_IRWXO)} if denied else set()
    exposed |= set(map(Path, proof.exposed))
    exposed |= {path for path in secrets if any(map(path.is_relative_to, shut))}
    exposed = {path for path in exposed if exposed.isdisjoint(path.parents)}
    commands = _chmod("o+x", above) + _chmod("-R o+rX", shut) + _chmod("o=", exposed)
    wrong = f"could not read {denied[0]}" if denied else f"could read {proof.exposed[0]}"
    return "\n    ".join([f"that user {wrong}. Run:", *commands])


def _shut_package(path: Path, view: View) -> Path | None:
    """The outermost part of a package that others may not read, as after a strict umask."""
    parts = [part for part in path.parents if any(map(part.is_relative_to, view.listable))]
    return next((p for p in [*parts[::-1], path] if not _allows(p, stat.S_IROTH)), None)


def _allows(path: Path, rights: int) -> bool:
    """A scratch folder, which was the user's own, is gone by now."""
    return not path.exists() or bool(path.stat().st_mode & rights)


def _chmod(change: str, paths: Iterable[Path]) -> list[str]:
    names = sorted(map(str, paths))
    return [f"chmod {change} {shlex.join(names)}"] if names else []
