"""Shut the current process in: Landlock for files, seccomp for the rest, and resource limits."""

import errno
import os
import resource
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import matplotlib
import numpy as np
import psutil

from course_utils.grading.protocol.limits import MB, Limits

SYSTEM = "/usr/lib /usr/lib64 /lib /lib64 /usr/share/fonts /usr/share/zoneinfo /etc/ld.so.cache"
# threadpoolctl, and so scikit-learn, finds its libraries in the process's own memory map.
OTHERS = "/dev/urandom /sys/devices/system/cpu /etc/mime.types /proc/self/maps"

# Everything else fails: sockets, new processes, signals, ptrace, chmod, chown, utime, extended
# attributes, truncation by name, shared memory, mounts, and whatever a later kernel adds.
SYSCALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate umask flock sendto recvfrom getsockname poll ppoll select pselect6
    epoll_create1 epoll_ctl epoll_wait epoll_pwait
    brk mmap munmap mremap mprotect madvise mbind membarrier
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep pause gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrlimit uname sysinfo getrandom
"""
FCNTL = "F_GETFD F_SETFD F_GETFL F_SETFL F_DUPFD_CLOEXEC F_GETLK F_SETLK F_SETLKW"  # SQLite locks
CLONE_THREAD, SOCK_TYPE_MASK = 0x10000, 0xF


def confine(limits: Limits, scratch: Path, kit: Path, secrets: list[Path]) -> None:
    """Afterwards the process writes only `scratch`, and reads nothing in or under a secret."""
    import pyseccomp
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)  # older kernels lack some rights, which seccomp covers
    libraries = [f"{prefix}/lib" for prefix in (sys.prefix, sys.base_prefix)]
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    packages += [str(Path(path).parent) for path in (*matplotlib.__path__, *np.__path__)]
    secrets = [*secrets, *(Path(folder, "course_utils").resolve() for folder in packages)]
    needed = [*libraries, *packages, matplotlib.get_cachedir(), *SYSTEM.split(), *OTHERS.split()]
    for path in _around(secrets, {Path(path).resolve() for path in needed}):
        rules.add_path_rule(path, access=AccessFs.READ_FILE)
    # Importing needs to list a folder of packages. That shows names, and no file's content.
    for path in map(Path, [*libraries, *packages]):
        if path.is_dir():
            rules.add_path_rule(path, access=AccessFs.READ_DIR)
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.allow_read(kit).allow_read_write(scratch)
    rules.add_path_rule(scratch, access=AccessFs.REFER | AccessFs.READ_DIR)  # moves between folders

    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    for name in SYSCALLS.split():
        calls.add_rule(pyseccomp.ALLOW, name)
    for name, *condition in _allowed_in_part():
        calls.add_rule(pyseccomp.ALLOW, name, pyseccomp.Arg(*condition))
    calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")  # libc then falls back on clone
    calls.add_rule(pyseccomp.ERRNO(errno.ENOTSUP), "listxattr")  # shutil then copies none

    in_use = psutil.Process().memory_info().vms
    for kind, value in [
        (resource.RLIMIT_AS, in_use + limits.memory_mb * MB),
        (resource.RLIMIT_FSIZE, limits.file_mb * MB),
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ]:
        resource.setrlimit(kind, (value, value))
    rules.apply()
    calls.load()


def can_open(path: Path) -> bool:
    """Whether this process may read the file."""
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True


def _around(secrets: list[Path], paths: Iterable[Path]) -> Iterator[Path]:
    """Landlock only allows, so a folder that holds a secret is replaced by its other children."""
    holders = {parent for secret in secrets if secret.exists() for parent in secret.parents}
    for path in (path for path in paths if path not in secrets):
        if path in holders:
            yield from _around(secrets, (p for p in path.iterdir() if not p.is_symlink()))
        elif path.exists():
            yield path


def _allowed_in_part() -> Iterator[tuple]:
    """A system call, and a comparison that one of its arguments must pass."""
    import fcntl
    import socket
    import termios

    from pyseccomp import EQ, MASKED_EQ

    yield "clone", 0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD  # a thread, never a process
    # An event loop, and so `await`, needs a pair. One of streams can reach nothing but itself.
    yield "socketpair", 1, MASKED_EQ, SOCK_TYPE_MASK, socket.SOCK_STREAM
    yield "prlimit64", 2, EQ, 0  # reading a limit, never setting one
    for name, flags in ("open", 1), ("openat", 2):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        yield name, flags, MASKED_EQ, os.O_TRUNC, 0
        yield name, flags, MASKED_EQ, os.O_ACCMODE, os.O_WRONLY
        yield name, flags, MASKED_EQ, os.O_ACCMODE, os.O_RDWR
    for command in FCNTL.split():
        yield "fcntl", 1, EQ, getattr(fcntl, command)  # not F_SETOWN, which sends signals
    for request in termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS:
        yield "ioctl", 1, EQ, request
