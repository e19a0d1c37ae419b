"""Debian's WordPress, on PHP's own web server."""

import base64
import json
import os
import shutil
from html import escape
from pathlib import Path

from tests.blogs.platforms.posts import ARTICLES, PICTURE, ZONE, Shown, evening, unpublished
from tests.blogs.platforms.programs import installed, missing, run
from tests.drills.servers import Server

PACKAGE = Path("/usr/share/wordpress")
OUR_FILES = Path(__file__).with_name("wordpress_files")
PASSWORD = "for-the-tests"


def fields_of(article, **fields):
    paragraph = f"<p>{escape(article.text, quote=False)}</p>"
    return {
        "post_name": article.slug,
        "post_title": article.title,
        "post_content": f"<!-- wp:paragraph -->\n{paragraph}\n<!-- /wp:paragraph -->",
        "post_date": f"{article.date:%Y-%m-%d %H:%M:%S}",
        "post_status": "publish",
        "tags": article.tags,
        "picture": article.has_picture and base64.b64encode(PICTURE).decode(),
    } | fields


class WordPress(Server):
    """It has the `ARTICLES`, and a post of each kind that the public may not see."""

    def __init__(self, database):
        super().__init__()
        self.database = database
        self.url = f"http://127.0.0.1:{self.port}"

    def prepare(self):
        if not PACKAGE.exists():
            missing("WordPress")
        self.root = self.folder / "www"
        shutil.copytree(PACKAGE, self.root, ignore=_dangling_links)
        shutil.copytree(OUR_FILES, self.root, dirs_exist_ok=True)
        (self.root / "wp-content/mu-plugins").mkdir()
        shutil.move(self.root / "switches.php", self.root / "wp-content/mu-plugins")
        self.call("install", PASSWORD, ZONE)
        self.call("remove_post", "hello-world")
        hidden = [
            fields_of(unpublished("draft"), post_status="draft"),
            fields_of(unpublished("pending"), post_status="pending"),
            fields_of(unpublished("private"), post_status="private"),
            fields_of(unpublished("binned"), post_status="trash"),
            fields_of(unpublished("locked"), post_password="sesame"),
            fields_of(unpublished("scheduled", evening(36_500)), post_status="future"),
            fields_of(unpublished("colophon"), post_type="page"),
        ]
        self.call("add_posts", [*map(fields_of, ARTICLES), *hidden])
        self._as_filled = self.database.dump()

    def environment(self):
        return {"DATABASE_SOCKET": str(self.database.socket), "HOME_URL": self.url}

    def command(self):
        return self.serving_on(self.port)

    def serving_on(self, port):
        options = ["-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{port}", "-t", self.root]
        return [installed("php"), *options, self.root / "router.php"]

    def reset(self):
        self.database.execute(self._as_filled)
        shutil.rmtree(self.root / "wp-content/plugins/recsite", ignore_errors=True)
        for name in (".maintenance", "debug.log", "requests.log"):
            (self.root / name).unlink(missing_ok=True)

    def call(self, function, *arguments):
        """Run one of WordPress's functions, or of those in tasks.php."""
        cache = ["-d", "opcache.enable_cli=1", "-d", f"opcache.file_cache={self.folder}"]
        options = {"input": json.dumps(arguments), "env": os.environ | self.environment()}
        return json.loads(run("php", *cache, self.root / "tasks.php", function, **options))

    @property
    def requests(self):
        return (self.root / "requests.log").read_text().split()

    @property
    def complaints(self):
        """PHP's warnings and notices."""
        log = self.root / "debug.log"
        return log.read_text() if log.exists() else ""

    def set(self, **options):
        self.call("set_options", options)

    def edit(self, article, **fields):
        self.call("change_post", article.slug, fields)

    def address(self, article):
        return f"{self.url}/{article.slug}/"

    def truth(self):
        """What WordPress itself says of its public posts. Its default category is no tag."""
        return {
            url: Shown.of(title, day, set(tags) - {"Uncategorized"}, image, text)
            for url, title, day, tags, image, text in self.call("public_posts")
        }


class SecondHost(Server):
    """Serves the same WordPress at another address."""

    def __init__(self, wordpress):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.wordpress, self.environment = wordpress, wordpress.environment

    def command(self):
        return self.wordpress.serving_on(self.port)


def _dangling_links(folder, names):
    return [name for name in names if not Path(folder, name).exists()]
