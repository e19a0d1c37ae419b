"""What the header of a column of times or rates says: which it is, and in what unit."""

import re

from recsite.core.importing.tables.columns import simplify, words_of

# In seconds, and in kbit/s.
TIME_UNITS = (
    dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec", "msecs", "millis", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6)
    | dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9)
)
RATE_UNITS = {
    f"{size}{per_second}": kbits
    for size, kbits in {"k": 1.0, "m": 1e3, "g": 1e6, "": 1e-3}.items()
    for per_second in ("bps", "bit/s", "bits/s", "b/s")
}
# The whole call, by our own name and by curl's. These say seconds by themselves.
IN_SECONDS = ("response_time", "rt", "time_total")
# `latency` is in milliseconds as often as not.
TIME_NAMES = (*IN_SECONDS, "latency", "resp_time", "duration", "elapsed", "rtt", "ping")
RATE_NAMES = ("throughput", "tp", "bandwidth", "speed")
CURL_RATES = ("speeddownload", "speedupload")


def _spellings(names: tuple[str, ...], units: dict[str, float]) -> dict[str, float | None]:
    """Each way to head a column, with the size of the unit that it names."""
    with_unit = {
        simplify(f"{name} {word} {unit}"): size
        for name in names
        for word in ("", "in")
        for unit, size in units.items()
    }
    return with_unit | dict.fromkeys(map(simplify, names))


TIME_HEADINGS = _spellings(TIME_NAMES, TIME_UNITS)
RATE_HEADINGS = _spellings(RATE_NAMES, RATE_UNITS)
WHOLE_CALL_HEADINGS = _spellings(IN_SECONDS, TIME_UNITS)


def seconds_named(heading: str) -> float | None:
    """The size of the unit that a header ends in, if it ends in one."""
    last_word = "".join(words_of(heading)[-1:])
    return TIME_HEADINGS.get(simplify(heading)) or TIME_UNITS.get(last_word)


def kbits_named(heading: str) -> float | None:
    """A capital B is for bytes, in which curl counts too."""
    if simplify(heading) in CURL_RATES:
        return 8e-3
    unit = re.search(r"(?<![a-z])([kmg]?)(b|bits?|bytes?)(ps|/s|/sec)\W*$", heading, re.IGNORECASE)
    kbits = RATE_UNITS[f"{unit[1].lower()}bps"] if unit else RATE_HEADINGS.get(simplify(heading))
    in_bytes = re.search(r"B(ps|/s)|(?i:bytes?/s)", heading)
    return kbits and kbits * (8 if in_bytes else 1)
