"""The tool's clock and this machine's time zone."""

from datetime import UTC, datetime

import tzlocal


def now() -> datetime:
    return datetime.now(UTC)


def local_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
