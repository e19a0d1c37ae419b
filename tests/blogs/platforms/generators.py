"""Sites built by Hugo, Jekyll and Pelican. Each also lists its own posts, in truth.json."""

import json
import mimetypes
import os
import shutil
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup

from tests.blogs.platforms.posts import ARTICLES, Shown, evening, unpublished
from tests.blogs.platforms.programs import run
from tests.web_server import Reply


def with_front_matter(text, **settings):
    lines = [
        f"{name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in settings.items()
        if value != ""
    ]
    return "\n".join(["---", *lines, "---", text, ""])


class Generator:
    """It has the `ARTICLES`, and a page of each kind that is not a published post."""

    content = "content"  # The folder for `related_files`.

    def __init__(self, folder, web):
        self.root, self.web, self.url = folder / "source", web, web.url
        self.output = folder / "output"
        shutil.copytree(Path(__file__).with_name(f"{self.name}_files"), self.root)
        for article in ARTICLES:
            self.write(article)
        self.write(unpublished("draft"), draft=True)
        self.write(unpublished("scheduled", evening(36_500)))
        self.add_other_pages()

    def save(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def remove(self, article):
        (self.root / self.path_of(article)).unlink()

    def build(self):
        """Build the site afresh and serve it."""
        shutil.rmtree(self.output, ignore_errors=True)
        run(self.name, *self.arguments(), cwd=self.root, env=os.environ | {"LC_ALL": "C.UTF-8"})
        self.posts = json.loads((self.output / "truth.json").read_bytes())
        (self.output / "truth.json").unlink()
        self.web.routes = {
            f"/{file.relative_to(self.output)}".removesuffix("index.html"): Reply(
                file.read_bytes(), headers={"Content-Type": mimetypes.guess_type(file)[0] or ""}
            )
            for file in self.output.rglob("*.*")
        }

    def truth(self):
        return {
            post["url"]: Shown.of(
                post["title"],
                post["day"],
                post["tags"] or (),
                post["image"],
                BeautifulSoup(post["html"], "lxml").get_text(" "),
            )
            for post in self.posts
        }

    def address(self, article):
        [url] = [post["url"] for post in self.posts if post["title"] == article.title]
        return url

    def page(self, url):
        return self.web.routes[unquote(url.removeprefix(self.url))].body.decode()

    def comparable(self, posts):
        """Without what the built site does not show."""
        return posts


class Hugo(Generator):
    """Hugo has no default theme. Ours uses its own feed, sitemap and tags for the head."""

    name = "hugo"

    def arguments(self):
        return ["--baseURL", f"{self.url}/", "--destination", self.output]

    def path_of(self, article):
        return f"content/posts/{article.slug}{'/index' * article.has_picture}.md"

    def write(self, article, draft=False, moved_from=""):
        text = with_front_matter(
            article.text,
            title=article.title,
            date=article.date.isoformat(),
            tags=article.tags,
            images=[f"/{article.slug}.png"] if article.has_picture else "",
            draft=draft,
            aliases=moved_from and [moved_from],
        )
        self.save(self.path_of(article), text)

    def add_other_pages(self):
        about, expired = unpublished("about"), unpublished("expired")
        self.save("content/about.md", with_front_matter(about.text, title=about.title))
        self.save("content/posts/_index.md", with_front_matter(about.text, title="Posts"))
        settings = {"title": expired.title, "date": "2021-01-01", "expiryDate": "2021-02-01"}
        self.save(self.path_of(expired), with_front_matter(expired.text, **settings))

    def add_to_post_template(self, template):
        path, content = "layouts/_default/single.html", "{{ .Content }}"
        self.save(path, (self.root / path).read_text().replace(content, content + template))


class Jekyll(Generator):
    """With its default theme, and the plugins that GitHub Pages offers."""

    name, content = "jekyll", "."

    def arguments(self):
        self.save("_address.yml", f"url: {self.url}")
        return ["build", "--config", "_config.yml,_address.yml", "--destination", self.output]

    def path_of(self, article):
        return f"_posts/{article.date:%Y-%m-%d}-{article.slug}.md"

    def write(self, article, draft=False, moved_from=""):
        text = with_front_matter(
            article.text,
            title=article.title,
            date=f"{article.date:%Y-%m-%d %H:%M:%S %z}",
            tags=" ".join(article.tags),
            image=f"/{article.slug}.png" * article.has_picture,
            published=not draft,
            redirect_from=moved_from,
        )
        self.save(self.path_of(article), text)

    def add_other_pages(self):
        page = unpublished("page")
        for path in ("about.md", "uses.md", "_drafts/idea.md"):
            self.save(path, with_front_matter(page.text, title=page.title, layout="page"))

    def add_to_post_template(self, template):
        self.save(
            "_layouts/post.html", with_front_matter("{{ content }}" + template, layout="page")
        )

    def comparable(self, posts):
        """The theme shows no tags, so only the ten posts in the feed have any."""
        in_feed = [post["url"] for post in self.posts[:10]]
        return {
            url: post if url in in_feed else post._replace(tags=set())
            for url, post in posts.items()
        }


class Pelican(Generator):
    """With its default theme. It builds drafts and hidden posts into the same folder."""

    name = "pelican"

    def arguments(self):
        address = [f"{name}={json.dumps(self.url)}" for name in ("SITEURL", "FEED_DOMAIN")]
        return ["content", "-s", "settings.py", "-o", self.output, "-e", *address]

    def path_of(self, article):
        return f"content/{article.slug}.md"

    def write(self, article, draft=False, moved_from="", status="published"):
        head = {
            "Title": article.title,
            "Slug": article.slug,
            "Date": f"{article.date:%Y-%m-%d %H:%M}",
            "Tags": ", ".join(article.tags),
            "Status": "draft" if draft else status,
        }
        lines = [f"{name}: {value}" for name, value in head.items() if value]
        self.save(self.path_of(article), "\n".join([*lines, "", article.text]))

    def add_other_pages(self):
        self.write(unpublished("hidden"), status="hidden")
        page = unpublished("page")
        self.save("content/pages/uses.md", f"Title: {page.title}\nSlug: uses\n\n{page.text}")
