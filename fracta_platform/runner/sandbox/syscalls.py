"""The seccomp filter. It closes what Landlock never covers, and what older versions of Landlock lack.

It is an allow-list, so a call that a later kernel adds, or one made by its x32 number, is refused too.
"""

import errno
import os
import socket
import termios
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from seccompy import Action, ArgCmp, CmpOp, Filter
from seccompy.syscalls import syscall_nr

_ALLOWED = {
    "descriptors": """read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range
        dup dup2 dup3 pipe pipe2 fcntl flock fsync fdatasync sync_file_range ftruncate fallocate fadvise64 readahead
        sendfile splice tee copy_file_range memfd_create""",
    "paths, which Landlock checks": """open openat creat stat fstat lstat newfstatat statx statfs fstatfs access
        faccessat faccessat2 getdents getdents64 getcwd chdir fchdir readlink readlinkat mkdir mkdirat rmdir rename
        renameat renameat2 link linkat symlink symlinkat unlink unlinkat mknod mknodat umask""",
    "memory": """brk mmap munmap mremap mprotect madvise msync mincore mlock munlock membarrier get_mempolicy
        set_mempolicy mbind""",
    "waiting": """futex futex_waitv poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait
        epoll_pwait epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime nanosleep
        clock_nanosleep pause sched_yield restart_syscall""",
    "time": """clock_gettime clock_getres gettimeofday time times alarm getitimer setitimer timer_create timer_settime
        timer_gettime timer_delete""",
    "signals": """rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
        signalfd signalfd4 kill tkill tgkill""",
    "processes": """clone fork vfork execve execveat exit exit_group wait4 waitid pidfd_open setsid setpgid prctl
        arch_prctl set_tid_address set_robust_list rseq getrlimit setrlimit""",
    "facts": """getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups getpgrp getpgid getsid
        getpriority getrusage getcpu getrandom uname sysinfo capget sched_getaffinity sched_getparam sched_getscheduler
        sched_get_priority_max sched_get_priority_min""",
    "connected sockets": """sendto sendmsg recvfrom recvmsg recvmmsg shutdown getsockname getpeername getsockopt
        setsockopt""",
    "confining itself": "seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self",
}
_NETWORK = "connect bind listen accept accept4 sendmmsg"
_REFUSED = """socket socketpair ptrace process_vm_readv process_vm_writev prlimit64 setpriority sched_setaffinity
    truncate chown fchown lchown fchownat unshare setns mount chroot setuid setgid"""
_IGNORED = "chmod fchmod fchmodat fchmodat2 utime utimes futimesat utimensat"
"""Landlock cannot limit these to the scratch folder, and an error would break `shutil.copy`. So they do nothing."""
_EXTENDED_ATTRIBUTES = "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr"
_IOCTLS = ("FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX", "TCGETS", "TIOCGWINSZ")

_INT = 0xFFFFFFFF  # The kernel ignores the upper half of an int argument, so a rule must too.
_CLONE_NEWUSER = 0x10000000
_MSG_FASTOPEN = 0x20000000
_SOCKET_TYPE = 0xF
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024


@cache
def syscall_filter(*, network: bool) -> Filter:
    """For each call, the first rule that matches decides. Libraries fall back on ENOSYS, as on an older kernel."""
    rules = Filter(default=Action.ERRNO | errno.ENOSYS)
    _add(rules, "clone", errno.EPERM, _bits(0, _CLONE_NEWUSER))
    for command in (_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE):  # These signal, or block, another process.
        _add(rules, "fcntl", errno.EPERM, _equals(1, command))
    for name, flags in (("open", 1), ("openat", 2)):  # Truncating without opening to write.
        for mode in (os.O_RDONLY, os.O_WRONLY | os.O_RDWR):
            mask = os.O_TRUNC | os.O_WRONLY | os.O_RDWR
            _add(rules, name, errno.EACCES, ArgCmp(flags, CmpOp.MASKED_EQ, os.O_TRUNC | mode, mask))
    for name, flags in (("sendto", 3), ("sendmsg", 2)):  # This would connect a socket that we were given elsewhere.
        _add(rules, name, errno.EPERM, _bits(flags, _MSG_FASTOPEN))
    # `Path.touch` sets a path's time to now, and creates the file only if that fails.
    _add(rules, "utimensat", errno.EPERM, ArgCmp(1, CmpOp.NE, 0), ArgCmp(2, CmpOp.EQ, 0))

    stream = ArgCmp(1, CmpOp.MASKED_EQ, socket.SOCK_STREAM, _SOCKET_TYPE)  # A datagram pair can send to a path.
    _add(rules, "socketpair", None, _equals(0, socket.AF_UNIX), stream)
    _add(rules, "prlimit64 sched_setaffinity", None, _equals(0, 0))
    for name in _IOCTLS:
        _add(rules, "ioctl", None, _equals(1, getattr(termios, name)))
    for family in (socket.AF_INET, socket.AF_INET6) if network else ():  # Unix sockets lead to the runner and graph.
        _add(rules, "socket", None, _equals(0, family))

    _add(rules, " ".join(_ALLOWED.values()), None)
    _add(rules, _NETWORK, None if network else errno.EPERM)
    _add(rules, _REFUSED, errno.EPERM)
    _add(rules, _IGNORED, 0)
    _add(rules, _EXTENDED_ATTRIBUTES, errno.ENOTSUP)
    _add(rules, "ioctl", errno.ENOTTY)
    _ = rules.program  # Compiled now, so that forks share it.
    return rules


def signal_filter(pid: int) -> Filter:
    """For kernels whose Landlock does not cover signals: only this process may be signalled."""
    rules = Filter(default=Action.ALLOW)
    _add(rules, "kill tgkill", None, _equals(0, pid))
    _add(rules, "kill tgkill tkill", errno.EPERM)
    return rules


def _add(rules: Filter, names: str, error: int | None, *conditions: ArgCmp) -> None:
    for number in _numbers(names.split()):
        if error is None:
            rules.allow(number, args=conditions)
        else:
            rules.errno(number, error, args=conditions)


def _numbers(names: Iterable[str]) -> Iterable[int]:
    for name in names:
        with suppress(ValueError):  # ARM lacks the older calls.
            yield syscall_nr(name)


def _equals(argument: int, value: int) -> ArgCmp:
    return ArgCmp(argument, CmpOp.MASKED_EQ, value, _INT)


def _bits(argument: int, bits: int) -> ArgCmp:
    return ArgCmp(argument, CmpOp.MASKED_EQ, bits, bits)
