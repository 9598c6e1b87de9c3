"""The few system calls and constants that Python's standard library does not have."""

import ctypes
import os

_LIBC = ctypes.CDLL(None, use_errno=True)
_LIBC.syscall.restype = ctypes.c_long

# The number of each call on x86-64 and on ARM64, which lacks the older ones.
_NUMBERS = """
    socket 41 198       connect 42 203      sendto 44 206       sendmsg 46 211
    bind 49 200         listen 50 201       sendmmsg 307 269    kill 62 129
    open 2 -            openat 257 56       link 86 -           linkat 265 37
    unlink 87 -         unlinkat 263 35     truncate 76 45      chmod 90 -
    fchmod 91 52        fchmodat 268 53     fchmodat2 452 452   chown 92 -
    fchown 93 55        lchown 94 -         fchownat 260 54     utime 132 -
    utimes 235 -        futimesat 261 -     utimensat 280 88    setxattr 188 5
    lsetxattr 189 6     fsetxattr 190 7     removexattr 197 14  lremovexattr 198 15
    fremovexattr 199 16 capset 126 91       prctl 157 167       seccomp 317 277
    add_key 248 217     request_key 249 218 keyctl 250 219      io_uring_setup 425 425
    setxattrat 463 463  removexattrat 466 466
    landlock_create_ruleset 444 444  landlock_add_rule 445 445  landlock_restrict_self 446 446
"""
# The column of its numbers, and the name by which a seccomp filter knows it.
_MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}
_COLUMN, ARCHITECTURE = _MACHINES.get(os.uname().machine, (0, 0))


def call_numbers(column: int) -> dict[str, int]:
    words = _NUMBERS.split()
    pairs = zip(words[::3], words[column::3], strict=True)
    return {name: int(number) for name, number in pairs if number.isdigit()}


CALLS = call_numbers(_COLUMN)


def call(name: str, *arguments: int | bytes | ctypes.Array[ctypes.c_char]) -> int:
    """Raises OSError if the kernel refuses it."""
    given = (CALLS[name], *arguments, *[0] * (6 - len(arguments)))
    result = _LIBC.syscall(*(ctypes.c_long(one) if isinstance(one, int) else one for one in given))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
