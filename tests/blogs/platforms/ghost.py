"""The Ghost that `.ci/install-ghost` installs."""

import json
import os
import shutil
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from zoneinfo import ZoneInfo

import requests

from tests.blogs.platforms.posts import ARTICLES, ZONE, Shown, evening, unpublished
from tests.blogs.platforms.programs import missing
from tests.drills.servers import Server
from tests.real_site import wait_for

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = CACHE / "recsite-ci/ghost"
EMAIL, PASSWORD = "owner@example.com", "Only for these tests 1"


class Ghost(Server):
    def __init__(self, database):
        super().__init__()
        self.database = database
        self.url = f"http://127.0.0.1:{self.port}"
        self.session = requests.Session()
        self.session.headers["Origin"] = self.url

    def prepare(self):
        if not (INSTALLED / "installed").exists():
            missing("Ghost: run .ci/install-ghost")
        shutil.copytree(INSTALLED / "app/content", self.folder / "content")
        shutil.copy(INSTALLED / "app/package.json", self.folder)
        connection = {"socketPath": str(self.database.socket), "user": "root", "database": "blog"}
        settings = {
            "url": self.url,
            "server": {"host": "127.0.0.1", "port": self.port},
            "database": {"client": "mysql", "connection": connection},
            "paths": {"contentPath": str(self.folder / "content")},
            "logging": {"transports": ["stdout"], "level": "warn"},
            "security": {"staffDeviceVerification": False},
            # These keep it off the network.
            "mail": {"transport": "stub"},
            "privacy": {"useTinfoil": True, "useStructuredData": True},
            "updateCheck": {"enabled": False},
            "explore": {"update_url": ""},
        }
        (self.folder / "config.production.json").write_text(json.dumps(settings))

    def environment(self):
        return {"NODE_ENV": "production"}

    def command(self):
        return [INSTALLED / "node/bin/node", INSTALLED / "app/index.js"]

    def sign_in(self):
        setup = f"{self.url}/ghost/api/admin/authentication/setup/"
        wait_for(lambda: requests.get(setup).ok, seconds=300, pause=0.5)
        owner = {"name": "Owner", "email": EMAIL, "password": PASSWORD, "blogTitle": "Notes"}
        self.admin("POST", "authentication/setup/", setup=[owner])
        self.admin("POST", "session/", username=EMAIL, password=PASSWORD)
        made = self.admin("POST", "integrations/?include=api_keys", integrations=[{"name": "Us"}])
        keys = made.json()["integrations"][0]["api_keys"]
        [self.key] = [key["secret"] for key in keys if key["type"] == "content"]

    def admin(self, method, route, **body):
        url = f"{self.url}/ghost/api/admin/{route}"
        answer = self.session.request(method, url, json=body or None, timeout=120)
        assert answer.ok, answer.text
        return answer

    def fill(self):
        """With the `ARTICLES` alone, and a post of each kind that the public may not see."""
        self.admin("DELETE", "db/")
        self.set(timezone=ZONE, is_private=False)
        for article in ARTICLES:
            self.add(article)
        self.add(unpublished("draft"), status="draft")
        self.add(unpublished("scheduled", evening(3_650)), status="scheduled")
        self.add(unpublished("colophon"), kind="pages")

    def add(self, article, kind="posts", **fields):
        picture = f"{self.url}/content/images/{article.slug}.png"
        post = {
            "slug": article.slug,
            "title": article.title,
            "html": f"<p>{escape(article.text)}</p>",
            "published_at": article.date.astimezone(UTC).isoformat(),
            "tags": article.tags,
            "feature_image": picture if article.has_picture else None,
            "status": "published",
        }
        self.admin("POST", f"{kind}/?source=html", **{kind: [post | fields]})

    def edit(self, article, **fields):
        post = self._find(article)
        changed = {"updated_at": post["updated_at"], **fields}
        self.admin("PUT", f"posts/{post['id']}/?source=html", posts=[changed])

    def remove(self, article):
        self.admin("DELETE", f"posts/{self._find(article)['id']}/")

    def set(self, **settings):
        pairs = [{"key": key, "value": value} for key, value in settings.items()]
        self.admin("PUT", "settings/", settings=pairs)

    def address(self, article):
        return f"{self.url}/{article.slug}/"

    def truth(self):
        """What Ghost itself says of its published posts. Only members may read some."""
        answer = self.admin("GET", "posts/?limit=100&filter=status:published&formats=plaintext")
        return {
            post["url"]: Shown.of(
                post["title"],
                f"{datetime.fromisoformat(post['published_at']).astimezone(ZoneInfo(ZONE)):%F}",
                [tag["name"] for tag in post["tags"] if tag["visibility"] == "public"],
                post["feature_image"],
                post["plaintext"] if post["visibility"] == "public" else "",
            )
            for post in answer.json()["posts"]
        }

    def _find(self, article):
        return self.admin("GET", f"posts/slug/{article.slug}/").json()["posts"][0]
