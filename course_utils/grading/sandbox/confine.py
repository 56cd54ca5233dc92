"""Shut the current process in, and try whether that holds."""

import os
import resource
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from course_utils.grading.protocol.confinement import Proof, View, Way
from course_utils.grading.protocol.limits import MB, Limits
from course_utils.grading.sandbox.syscalls import allow_list
from course_utils.grading.sandbox.user import drop_root

# threadpoolctl, and so scikit-learn, finds its libraries in the process's own memory map.
KERNEL_FILES = ["/dev/urandom", "/sys/devices/system/cpu", "/proc/self/maps"]
KERNEL_FILES += ["/proc/self/stat", "/proc/self/statm", "/proc/stat"]  # for `psutil.Process`


def confine(way: Way, limits: Limits, view: View, scratch: Path, kit: Path) -> Proof:
    """Turn on every protection that works here. The judge decides whether that is enough."""
    os.umask(0o077)
    with suppress(OSError):  # if the machine runs out of memory, this process goes, not the judge
        Path("/proc/self/oom_score_adj").write_text("1000")
    memory = psutil.Process().memory_info().vms + limits.memory_mb * MB
    protections: dict[str, Callable[[], None]] = {
        "the memory limit": partial(_limit, resource.RLIMIT_AS, memory),
        "the file size limit": partial(_limit, resource.RLIMIT_FSIZE, limits.file_mb * MB),
        "the limit on open files": partial(_limit, resource.RLIMIT_NOFILE, 256),
        "the limit on core dumps": partial(_limit, resource.RLIMIT_CORE, 0),
        "another user": partial(drop_root, scratch, past_modes=way != "modes"),
    }
    if way == "landlock":
        protections["Landlock"] = partial(_landlock, view, scratch, kit)
    protections["seccomp"] = _seccomp
    failed = {}
    for name, turn_on in protections.items():
        try:
            turn_on()
        except Exception as error:
            failed[name] = str(error)

    denied = [path for path in [*view.needed, str(kit), str(scratch)] if not _can_open(path)]
    exposed = [
        secret
        for secret, file in view.secrets.items()
        if _can_open(file) or (way == "modes" and _can_enter(secret))
    ]
    return Proof(str(scratch), failed, denied, exposed)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _landlock(view: View, scratch: Path, kit: Path) -> None:
    """There are hundreds of rules, so this passes over the library's own builder, which is slow."""
    import py_landlock as landlock
    from py_landlock.abi import get_supported_fs
    from py_landlock.prctl import set_no_new_privs

    may = landlock.AccessFs
    read = may.READ_FILE | may.READ_DIR
    change = may.WRITE_FILE | may.TRUNCATE | may.MAKE_REG | may.MAKE_DIR
    change |= may.REMOVE_FILE | may.REMOVE_DIR | may.REFER
    known = get_supported_fs(landlock.get_abi_version())  # seccomp covers what old kernels lack
    rules = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=known))
    for paths, rights in [
        ([*view.readable, *KERNEL_FILES], may.READ_FILE),
        (view.listable, may.READ_DIR),
        ([os.devnull], may.READ_FILE | may.WRITE_FILE),
        ([str(kit)], read),
        ([str(scratch)], read | change),
    ]:
        rule = landlock.PathBeneathAttr(allowed_access=rights & known)
        for path in paths:
            with suppress(OSError):  # it has gone, or is closed to the grader too
                rule.parent_fd = os.open(path, os.O_PATH)
                landlock.add_rule(rules, rule)
                os.close(rule.parent_fd)
    set_no_new_privs()
    landlock.restrict_self(rules, None)
    os.close(rules)


def _seccomp() -> None:
    allow_list().load()
    with suppress(PermissionError), socket.socket(socket.AF_UNIX):
        raise OSError("the filter was taken, and does not hold")


def _can_open(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True


def _can_enter(path: str) -> bool:
    """Whether its mode allows anything. A folder's modes guard all that will ever be in it."""
    return any(os.access(path, right) for right in (os.R_OK, os.W_OK, os.X_OK))
