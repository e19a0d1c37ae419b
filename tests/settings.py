"""The site's settings, kept away from any real data folder."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="recsite-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("RECSITE_")]:
    if _name != "RECSITE_DATASETS":
        del os.environ[_name]
os.environ["RECSITE_DATA_DIR"] = _folder

from recsite.settings import *  # noqa: E402, F403
from recsite.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"] == "recsite.core.db.sqlite":
    # A file, since jobs renew their leases from another thread.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.db"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"recsite_tests_{os.getpid()}"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
