"""The names by which the core knows this recommender."""

from datetime import timedelta

MOVIES = "movies"

# What a write can touch.
USERS, CATALOGUE, DELETED_MOVIES = "users", "movies", "deleted movies"
# One new opinion, as "user/movie", which workers can take in without asking the database.
LIKES, HIDES = "likes", "hides"
# An import that touches more waits for a rebuild, since every worker would have to reread it.
MOST_OVERLAID = 2_000
# With fewer, a build takes a few seconds, so every import ends with one.
QUICKLY_BUILT_LIKES = 1_000_000
# How long a model may outlive a user whom it learned from. Waiting lets erasures share a training.
ERASURE_DELAY = timedelta(hours=6)
