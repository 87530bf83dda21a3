"""Stores that damage some dates, times and durations."""

from datetime import date, datetime, time, timedelta, timezone
from typing import Any

from store_kit import on_value

_EAST = timezone(timedelta(hours=5, minutes=30))


@on_value(datetime, "Datetimes are cut to milliseconds, as in BSON.", datetime(2020, 1, 2, 3, 4, 5, 678_901))
def datetime_milliseconds(value: datetime) -> Any:
    return value.replace(microsecond=value.microsecond // 1000 * 1000)


@on_value(datetime, "Aware datetimes move to UTC, as in msgpack timestamps.", datetime(2020, 1, 2, tzinfo=_EAST))
def datetime_offset_lost(value: datetime) -> Any:
    offset = value.utcoffset()
    try:
        return (value - offset).replace(tzinfo=timezone(timedelta(0))) if offset else value
    except OverflowError:
        return value


@on_value(datetime, "Datetimes outside 1678-2261 become None, as in coerced pandas ns columns.", datetime(1500, 1, 1))
def datetime_nanosecond_range(value: datetime) -> Any:
    return value if 1678 <= value.year <= 2261 else None


@on_value(date, "Dates before 1970 wrap around, as in an unsigned 16-bit day count (ClickHouse).", date(1969, 7, 20))
def date_before_epoch(value: date) -> Any:
    epoch = date(1970, 1, 1)
    return epoch + timedelta((value - epoch).days % 2**16) if value < epoch else value


@on_value(time, "Times of day lose their zone, as in Arrow time64.", time(12, 30, tzinfo=_EAST))
def time_zone_dropped(value: time) -> Any:
    return value.replace(tzinfo=None)


@on_value(timedelta, "Long durations lose microseconds, as with float seconds in JSON.", timedelta(200_000, 0, 1))
def timedelta_float_seconds(value: timedelta) -> Any:
    try:
        return timedelta(seconds=value.total_seconds())
    except OverflowError:  # timedelta.max rounds up out of range
        return timedelta(days=value.days, seconds=value.seconds)
