"""For Schemathesis."""

from urllib.parse import urlencode

import schemathesis

# The web server refuses an address of 64 KB with a bare 414, before the API sees it.
LONGEST_QUERY = 60_000


@schemathesis.hook
def filter_case(context, case):
    return len(urlencode(case.query or {}, doseq=True, errors="replace")) < LONGEST_QUERY
