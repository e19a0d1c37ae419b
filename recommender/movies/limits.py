"""The limits on movies and opinions. Each is set well above real use."""

from datetime import timedelta

from recsite.core.limits import MB

GENRES = 100
TAGS = 500
# All of a movie's tags together.
TAG_CHARACTERS = 20_000
# How many movies the console offers for a search.
SEARCH_RESULTS = 20
# The genres or tags in one filter.
FILTER_NAMES = 100
# How far paging can go down a ranked list.
RANKED_DEPTH = 1_000
YEAR = 9_999
PERSONAL_EXPORT_BYTES = 64 * MB
FILMS_PER_EXPORT = 100_000

# An import that touches more waits for a rebuild, since every worker would have to reread it.
MOST_OVERLAID = 2_000
# With fewer, a build takes a few seconds, so every import ends with one.
QUICKLY_BUILT_LIKES = 1_000_000
QUICKLY_COUNTED_OPINIONS = 2_000_000
# How long a model may outlive a user whom it learned from. Waiting lets erasures share a training.
ERASURE_DELAY = timedelta(hours=6)
