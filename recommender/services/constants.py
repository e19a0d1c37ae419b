"""The recommender's name, and the words that questions and answers use."""

SERVICES = "services"
# What a write can touch. HISTORY says that calls of a pair that remains were deleted.
CALLERS, CATALOGUE, ROUTING, HISTORY = "callers", "services", "routing", "history"

RESPONSE_TIME, THROUGHPUT = METRICS = ("response_time", "throughput")
UNITS = {RESPONSE_TIME: "s", THROUGHPUT: "kbit/s"}
# A value times its metric's sign is a cost.
SIGNS = {RESPONSE_TIME: 1, THROUGHPUT: -1}
SECONDS_IN = {"s": 1.0, "ms": 0.001}

BOOSTED, REGIONKNN = METHODS = ("boosted", "regionknn")
LEAST_AVAILABILITY = 0.5
# So many calls or checks in a row take a service out, and bring it back.
FAILURES_TO_FALL, SUCCESSES_TO_RISE = 2, 3
# In place of an IP address: the one that the request came from.
OWN_ADDRESS = "me"

BASES = {
    "own": "the caller's own measurements",
    "region": "measurements from near the caller",
    "model": "callers and services that behave alike",
    "distance": "how far away the service is, and what was measured from other places",
    "service": "the service's figure over all callers",
    "host": "another service on the same host",
    "provider": "another service of the same provider",
    "none": "nothing about this service: the figures are those of all services",
}


def in_words(metric: str) -> str:
    return metric.replace("_", " ")


def is_sign_of_life(status: int, has_check_path: bool) -> bool:
    """Many mirrors refuse to list their root, so only a check path has to be there."""
    return status < 400 or (not has_check_path and status in (401, 403, 404))
