"""Give up root, for a user who owns nothing but the scratch folder."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

# Capabilities, as bits. Root needs most of them to give a user a folder, and to clear up after.
CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, _, KILL, SETGID, SETUID = (1 << n for n in range(8))
TO_CHANGE_USER = CHOWN | DAC_OVERRIDE | FOWNER | KILL | SETGID | SETUID
CAPABILITY_VERSION = 0x20080522
PR_SET_PDEATHSIG, PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP = 1, 28, 4
LAST_SPARE_ID, MAX_PIDS = 0x7FFDFFFF, 2**22

_libc = ctypes.CDLL(None, use_errno=True)


def spare_user(pid: int) -> int:
    """A user and group id for this process alone, from the top of the range, where no one is.

    A rootless container may have only 65,536, of which the last two have meanings.
    """
    first, _, count = map(int, Path("/proc/self/uid_map").read_text().split()[-3:])
    last = min(first + count - 3, LAST_SPARE_ID)
    if last <= first:
        raise PermissionError("this container has no user but root")
    return last - pid % min((last - first + 1) // 2, MAX_PIDS)


def drop_root(scratch: Path, past_modes: bool) -> None:
    """Become a spare user, with no capability. Raises `OSError` if that cannot be done.

    With `past_modes`, keep the one that reads a Python in a private folder, such as /root, and be
    content with losing the others where there is no user to become. Landlock bounds that reading.
    """
    if not past_modes:
        _become_spare_user(scratch)
        _keep_only(0)
    elif sys.platform == "linux" and os.geteuid() == 0:
        held = _capabilities()
        with suppress(OSError):
            _call("prctl", PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0)
            _become_spare_user(scratch)
        _keep_only(held & DAC_READ_SEARCH or held & DAC_OVERRIDE)  # Docker grants only the second


def die_with_parent() -> None:
    """Have the kernel end this process if the fork server is killed."""
    if sys.platform == "linux":
        _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _become_spare_user(scratch: Path) -> None:
    if os.geteuid():
        raise PermissionError("the grader is not root")
    if TO_CHANGE_USER & ~_capabilities():
        raise PermissionError("root may not change users here")
    user = spare_user(os.getpid())
    os.setgroups([])
    for path in [scratch, *scratch.rglob("*")]:
        os.lchown(path, user, user)
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    die_with_parent()  # a change of user undoes it


def _capabilities() -> int:
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    return sets[0]


def _keep_only(capabilities: int) -> None:
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION)
    _call("capset", header, (ctypes.c_uint32 * 6)(capabilities, capabilities))


def _call(function: str, *arguments: object) -> None:
    if getattr(_libc, function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function} was refused")
