"""Every limit on size, nesting and rate. Each is set well above real use."""

from datetime import timedelta

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30

ID_LENGTH = 255
TITLE_LENGTH = 500
URL_LENGTH = 2_000
KEY_NAME_LENGTH = 100
# A date further ahead than this is not believed.
CLOCK_SKEW = timedelta(minutes=5)

# Waiting for a lock. The long wait is for another process's migration or download.
LOCK_WAIT_SECONDS = 30
LONG_LOCK_WAIT_SECONDS = 30 * 60

# HTTP
REQUEST_BYTES = 32 * MB
UPLOAD_BYTES = 4 * GB
ANONYMOUS_FORM_BYTES = 1 * MB
ROWS_PER_REQUEST = 10_000
PAGE_SIZE = 1_000
RESULTS = 100
# A request that finds a worker's queue full for this long gets a 503.
QUEUED_PER_WORKER = 24
QUEUE_WAIT_MS = 2_000
LOGIN_FAILURES = 5
LOGIN_LOCKOUT = timedelta(minutes=10)

# Files
FILES_PER_SOURCE = 500_000
# Real tables shrink about tenfold, and bombs a thousandfold.
COMPRESSION_RATIO = 200
UNPACKED_BYTES_ALWAYS_ALLOWED = 64 * MB
WORKBOOK_UNPACKED_BYTES = 1 * GB
# From A1 to the last filled row and column, over all sheets. An empty cell takes memory too.
WORKBOOK_CELLS = 25_000_000
# What reading one may take: this much, and more for each byte of the file.
WORKBOOK_MEMORY = 640 * MB
WORKBOOK_MEMORY_PER_BYTE = 50
ROW_CHARACTERS = 16 * MB
ROWS_ABOVE_HEADER = 50
REJECTIONS_LISTED = 1_000

# Fetching
FETCH_BYTES = 64 * MB
FETCH_SECONDS = 30
FETCH_REDIRECTS = 10
# A longer Retry-After or Crawl-delay ends the visit, and puts off the next.
FETCH_PAUSE_SECONDS = 60
# RFC 9309 asks for at least 500 KB.
ROBOTS_BYTES = 512 * KB
