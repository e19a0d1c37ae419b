"""What shows only in a process of its own."""

import pytest

pytestmark = pytest.mark.slow

ANSWER = """
import sys
from django.contrib.auth.models import User
from django.test import Client
asked = "/api/v1/blogs/notes/related?url=https://b.example/a.html"
client = Client(headers={"Host": "localhost"})
print(len(client.get(asked).json()["results"]))
admin = User.objects.create_superuser("admin")
client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
print("hive" in client.get("/admin/blogrec/post/1/change/").text)
print(*{"numpy", "scipy", "numba", "lxml"} & sys.modules.keys())
"""


def test_an_import_shows_no_librarys_warning_and_pages_load_no_heavy_one(real_site, write):
    pages = {
        "a.html": '<?xml version="1.0"?><title>A</title><p>' + "Bees make honey in a hive. " * 9,
        "b.html": "<meta charset=unknown><title>B</title><p>" + "A hive of bees has honey. " * 9,
        "index.html": "https://b.example/",
    }
    for name, text in pages.items():
        folder = write(text, f"built/{name}").parent
    said = real_site.run("import_posts", "notes", folder, "--site-url", "https://b.example").stderr
    assert "2 stored" in said and "warn" not in said.lower()
    assert real_site.run("shell", "-v0", "-c", ANSWER).stdout.split() == ["1", "True"]
