"""The names by which the core knows this recommender."""

SERVICES = "services"

# What a write can touch.
CALLERS, CATALOGUE = "callers", "services"
