"""The limits of this recommender."""

from recsite.core.limits import MB

LARGEST_ASN = 2**32 - 1
COUNTRY_LENGTH = 60
# The least and the most that a measurement can be, in any unit.
MEASURED_VALUES = (1e-9, 1e12)
PROBE_CALLS = 1_000
PROBE_BYTES = 1 * MB
PROBE_SECONDS = 600
