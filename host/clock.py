"""The tool's clock and this machine's time zone."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def local_zone() -> str:
    import tzlocal  # slow to import, and only a new workspace asks

    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
