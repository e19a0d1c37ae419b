from datetime import datetime, timedelta
from datetime import timezone as zone

from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone

from blogrec import limits
from recsite.core.ids import validate_id
from recsite.core.limits import ID_LENGTH, TITLE_LENGTH, URL_LENGTH


class Method(models.TextChoices):
    HYBRID = "hybrid"
    JACCARD = "jaccard", "Three Jaccard similarities"


class Blog(models.Model):
    public_id = models.CharField(
        "id",
        max_length=ID_LENGTH,
        unique=True,
        validators=[validate_id],
        help_text="A short name for the script tag, such as my-blog.",
    )
    title = models.CharField(max_length=TITLE_LENGTH, blank=True)
    site_url = models.CharField(
        "site URL",
        max_length=URL_LENGTH,
        blank=True,
        help_text="The home page. Some exports need it, as they hold no addresses.",
    )
    aliases = models.CharField(
        "host aliases",
        max_length=URL_LENGTH,
        blank=True,
        help_text="Other host names that show the same posts, with spaces between them.",
    )
    method = models.CharField(max_length=10, choices=Method, default=Method.HYBRID)

    source = models.CharField(
        "address to fetch",
        max_length=URL_LENGTH,
        blank=True,
        help_text="The home page, a feed or a sitemap. Leave it empty to upload or send posts.",
    )
    ghost_key = models.CharField(
        "Ghost Content API key",
        max_length=limits.GHOST_KEY_LENGTH,
        blank=True,
        help_text="Only for Ghost. Make one in its Settings, under Integrations.",
    )
    refresh_minutes = models.PositiveIntegerField(
        "minutes between refreshes",
        default=60,
        validators=[MaxValueValidator(limits.REFRESH_MINUTES)],
        help_text="0 is never.",
    )
    refreshed = models.DateTimeField(null=True, editable=False)  # The last attempt.
    fetched = models.DateTimeField(null=True, editable=False)  # The last that went well.
    refresh_error = models.TextField(blank=True, editable=False)
    paused_until = models.DateTimeField(null=True, editable=False)
    # The time of its latest export or complete listing. An export from before it is outdated.
    listed = models.DateTimeField(null=True, editable=False)

    # Numbers from the log of changes: the last change to a post, the newest that any worker has
    # begun to write lists for, and the one that the stored lists reflect.
    revision = models.BigIntegerField(default=0, editable=False)
    claimed = models.BigIntegerField(default=0, editable=False)
    ranked = models.BigIntegerField(default=0, editable=False)
    changed = models.DateTimeField(default=timezone.now, editable=False)

    quality = models.CharField(max_length=200, blank=True, editable=False)
    evaluated = models.DateTimeField(null=True, editable=False)

    post_set: models.Manager[Post]

    def __str__(self) -> str:
        return self.title or self.public_id

    @property
    def is_fetch_unfinished(self) -> bool:
        """The last one is running, or else it failed or was stopped."""
        return bool(self.refreshed and (not self.fetched or self.refreshed > self.fetched))

    @property
    def public_posts(self) -> models.QuerySet[Post]:
        return Post.objects.filter(blog=self, withdrawn="")


class LastVisit(models.Model):
    """What each of a blog's addresses gave last time, for conditional requests."""

    blog = models.OneToOneField(Blog, models.CASCADE, primary_key=True)
    memory = models.JSONField(default=dict)
    bookmark = models.JSONField(default=dict)  # Of a visit that has given way to other blogs.

    def __str__(self) -> str:
        return f"The last visit to {self.blog}"


class Post(models.Model):
    """A withdrawn post keeps its address and its owner's choices, and nothing that it said."""

    blog = models.ForeignKey(Blog, models.CASCADE)
    url = models.CharField("URL", max_length=URL_LENGTH)
    key = models.BigIntegerField()  # `Address.key`.
    title = models.CharField(max_length=TITLE_LENGTH, blank=True)
    date = models.DateTimeField(null=True)
    utc_offset = models.SmallIntegerField(default=0)  # Of the blog's clock at `date`, in minutes.
    image = models.CharField(max_length=URL_LENGTH, blank=True)
    tags = models.JSONField(default=list)
    language = models.CharField(max_length=12, blank=True)
    locale = models.CharField(max_length=12, blank=True)  # As marked, even by a theme's default.

    origin = models.CharField(max_length=40)  # The format that it last came in.
    source_id = models.CharField(max_length=ID_LENGTH, blank=True)
    digest = models.CharField(max_length=32)
    is_excerpt = models.BooleanField(default=False)
    revision = models.BigIntegerField()
    checked = models.DateTimeField(default=timezone.now)  # When its page was last looked for.

    withdrawn = models.CharField(max_length=60, blank=True)  # The reason.
    withdrawn_at = models.DateTimeField(null=True)
    hidden = models.BooleanField(default=False)  # Never suggested.
    shows_related = models.BooleanField(default=True)

    rules: models.Manager[Rule]

    class Meta:
        constraints = [models.UniqueConstraint("blog", "url", name="one_post_per_url")]
        indexes = [
            models.Index(fields=["blog", name], name=f"post_by_{name}")
            for name in ("key", "revision", "source_id")
        ]

    def __str__(self) -> str:
        return self.title or self.url

    @property
    def local_date(self) -> datetime | None:
        return in_blog_time(self.date, self.utc_offset)


def in_blog_time(date: datetime | None, utc_offset: int) -> datetime | None:
    return date and date.astimezone(zone(timedelta(minutes=utc_offset)))


class Content(models.Model):
    """Kept apart from the post, so that answering never reads it."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True)
    text = models.TextField()
    code = models.TextField()
    links = models.JSONField()  # Those within the site: each address, and the words that carry it.

    def __str__(self) -> str:
        return self.text[:80]


class Omission(models.Model):
    """Why the page at an address is no public post. Only a hash of the address is kept."""

    blog = models.ForeignKey(Blog, models.CASCADE, db_index=False)
    key = models.BigIntegerField()  # `Address.key`.
    reason = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint("blog", "key", name="one_omission_per_address")]

    def __str__(self) -> str:
        return self.reason


class Rule(models.Model):
    """The owner's word on whether `other` shows under `post`."""

    class Kind(models.TextChoices):
        PIN = "pin"
        EXCLUDE = "exclude"

    post = models.ForeignKey(Post, models.CASCADE, related_name="rules", db_index=False)
    other = models.ForeignKey(Post, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)

    post_id: int
    other_id: int

    class Meta:
        constraints = [models.UniqueConstraint("post", "other", name="one_rule_per_pair")]

    def __str__(self) -> str:
        return f"{self.kind} {self.other} under {self.post}"


class Suggestion(models.Model):
    """A place in a post's list. There are millions, so the key is their only index."""

    pk = models.CompositePrimaryKey("post", "place")
    post = models.ForeignKey(
        Post, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    place = models.SmallIntegerField()
    other = models.ForeignKey(
        Post, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    score = models.FloatField()

    def __str__(self) -> str:
        return f"{self.other} under {self.post}"
