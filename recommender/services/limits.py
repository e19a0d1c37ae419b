"""The limits of this recommender."""

from datetime import timedelta

from recsite.core.limits import MB

LARGEST_ASN = 2**32 - 1
COUNTRY_LENGTH = 60
# The least and the most that a measurement can be, in any unit.
MEASURED_VALUES = (1e-9, 1e12)
PROBE_CALLS = 1_000
PROBE_BYTES = 1 * MB
PROBE_SECONDS = 600
PROBE_EVERY_SECONDS = (0.1, 86_400)

WEIGHT = 1_000_000
CHECK_EVERY_SECONDS = 15
CHECK_SECONDS = 5
CHECKS_AT_ONCE = 200
CHECKS_KEPT = timedelta(days=1)
CHECK_DETAIL_LENGTH = 200
