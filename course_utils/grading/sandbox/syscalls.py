"""The seccomp filter: the system calls that a confined process may make."""

import errno
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

# Everything else fails: sockets, new processes, signals, ptrace, chmod, chown, utime, extended
# attributes, truncation by name, shared memory, mounts, and whatever a later kernel adds.
ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate flock sendto recvfrom getsockname poll ppoll select pselect6
    epoll_create1 epoll_ctl epoll_wait epoll_pwait
    brk mmap munmap mremap mprotect msync mbind membarrier
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer
    clock_gettime clock_getres clock_nanosleep nanosleep pause gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrlimit uname sysinfo getrandom
"""
FCNTL = "F_GETFD F_SETFD F_GETFL F_SETFL F_DUPFD_CLOEXEC F_GETLK F_SETLK F_SETLKW"  # SQLite locks
# Hints about its own memory. The other advice can evict, merge or poison pages that others use.
ADVICE = "NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED FREE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP"
CLONE_THREAD, SOCK_TYPE_MASK = 0x10000, 0xF
NAMELESS = 0o20000000  # O_TMPFILE, which the judge would not notice. `tempfile` does without


@cache
def allow_list() -> Any:
    """The filter, ready to `load`. Raises where there is no libseccomp."""
    import pyseccomp

    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    for name in ALLOWED.split():
        calls.add_rule(pyseccomp.ALLOW, name)
    for name, *condition in _allowed_in_part():
        calls.add_rule(pyseccomp.ALLOW, name, pyseccomp.Arg(*condition))
    calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")  # libc then falls back on clone
    calls.add_rule(pyseccomp.ERRNO(errno.ENOTSUP), "listxattr")  # shutil then copies none
    calls.add_rule(pyseccomp.ERRNO(0), "umask")  # it does nothing, so new files stay private
    return calls


def _allowed_in_part() -> Iterator[tuple]:
    """A system call, and a comparison that one of its arguments must pass."""
    import fcntl
    import mmap
    import socket
    import termios

    from pyseccomp import EQ, MASKED_EQ

    yield "clone", 0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD  # a thread, never a process
    # An event loop, and so `await`, needs a pair. One of streams can reach nothing but itself.
    yield "socketpair", 1, MASKED_EQ, SOCK_TYPE_MASK, socket.SOCK_STREAM
    yield "prlimit64", 2, EQ, 0  # reading a limit, never setting one
    for name, flags in ("open", 1), ("openat", 2):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        yield name, flags, MASKED_EQ, NAMELESS | os.O_TRUNC, 0
        yield name, flags, MASKED_EQ, NAMELESS | os.O_ACCMODE, os.O_WRONLY
        yield name, flags, MASKED_EQ, NAMELESS | os.O_ACCMODE, os.O_RDWR
    for command in FCNTL.split():
        yield "fcntl", 1, EQ, getattr(fcntl, command)  # not F_SETOWN, which sends signals
    for request in termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS:
        yield "ioctl", 1, EQ, request
    for advice in ADVICE.split():  # a Python built on old headers lacks some
        yield "madvise", 2, EQ, getattr(mmap, f"MADV_{advice}", mmap.MADV_NORMAL)
