"""The limits on blogs and their posts. Each is set well above real use."""

from datetime import timedelta

from recsite.core.limits import GB, MB, URL_LENGTH

POSTS_PER_BLOG = 500_000
HOST_ALIASES = 20
GHOST_KEY_LENGTH = 100
# A reader's address can be longer than any that is stored, with all its tracking parameters.
READER_URL_LENGTH = 4 * URL_LENGTH
# A withdrawn post can stay in a reader's or a CDN's cache for this long.
CACHE_SECONDS = 300
RELATED_POSTS = 20
PINS_PER_POST = 10
TAGS_PER_POST = 100
LINKS_PER_POST = 500
# Text past this is not read. It is about 15,000 words.
POST_CHARACTERS = 100_000
EXPORT_BYTES = 1 * GB
PAGE_BYTES = 5 * MB
# No visit is put off for longer than this.
REFRESH_DELAY = timedelta(days=7)
REFRESH_MINUTES = 366 * 24 * 60
SITEMAPS = 500
PAGES_CHECKED_PER_VISIT = 50
# In a report, and so in a search for the posts that it names.
ADDRESSES_LISTED = 100
