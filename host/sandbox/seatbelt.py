"""The Seatbelt back end, for macOS: `sandbox-exec` with a profile that is made for each run.

It was written without a Mac, so nothing but the self-test stands for it. In a profile the last
rule that fits wins. Paths go in as parameters, where no character of theirs can be read as a rule.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .reach import BackEnd, Reach, Seal

_BASE = """(version 1)
(allow default)
(deny file-write*)
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper"))
(allow file-write* (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$") (subpath "/dev/fd"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny user-preference-write)
(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(deny network*)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_NETWORK = """(allow network-outbound (remote ip "*:*"))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))"""
# Where users keep things. A program cannot start without much of the rest.
_USERS_PLACES = ("/Users", "/Volumes", "/private/tmp", "/private/var/folders")
# A line of `netstat -an` for a socket with no peer, as "tcp4 0 0 127.0.0.1.5432 *.* LISTEN".
_WAITING = re.compile(r"^(?:tcp|udp)\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\*\.\*", re.MULTILINE)


def _seal(reach: Reach) -> Seal:
    places: dict[Path, str] = {}

    def below(place: Path) -> str:
        name = places.setdefault(place, f"PLACE{len(places)}")
        return f'(subpath (param "{name}"))'

    rules = [_BASE, *((_NETWORK,) if reach.has_network else _closed_ports())]
    for place, verdict in _reading(reach):
        rules.append(f"({verdict} file-read-data {below(place)})")
    for folder in map(below, reach.writable):
        rules.append(f"(allow file-write* {folder})")
        rules.append(f"(allow network-bind network-inbound (local unix-socket {folder}))")
        rules.append(f"(allow network-outbound (remote unix-socket {folder}))")
    settings = (f"-D{name}={place}" for place, name in places.items())
    return Seal(["/usr/bin/sandbox-exec", "-p", "\n".join(rules), *settings, "--"])


SEATBELT = BackEnd("seatbelt", "sandbox-exec", _seal)


def _reading(reach: Reach) -> list[tuple[Path, str]]:
    """Whether each place can be read, with a folder before whatever is in it."""
    verdicts = dict.fromkeys(reach.readable, "allow")
    if Path("/") not in verdicts:
        users = (Path.home().resolve(), *map(Path, _USERS_PLACES))
        verdicts = dict.fromkeys(users, "deny") | verdicts
    return sorted((verdicts | dict.fromkeys(reach.hidden, "deny")).items())


def _closed_ports() -> Iterator[str]:
    """`localhost` takes in the user's own database. If none are found, the self-test fails."""
    with suppress(OSError):
        listed = subprocess.run(
            ["netstat", "-an"], env={"PATH": "/usr/sbin"}, capture_output=True, check=False
        )
        for port in ports_in_use(listed.stdout.decode(errors="replace")):
            yield f'(deny network-outbound (remote ip "localhost:{port}"))'


def ports_in_use(netstat_output: str) -> list[int]:
    return sorted(set(map(int, _WAITING.findall(netstat_output))))
