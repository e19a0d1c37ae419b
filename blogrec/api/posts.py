from datetime import datetime
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from blogrec import tasks
from blogrec.importing.formats.dates import as_written
from blogrec.models import Rule
from blogrec.operations import blogs, posts
from blogrec.serving.addresses import web_url
from recsite.core.api.fields import PageQuery, SearchQuery, StrictSerializer, TimeField
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.limits import ID_LENGTH, ROWS_PER_REQUEST, URL_LENGTH
lazy from blogrec.importing import files


def url_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=URL_LENGTH, **options)


def _optional_text() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, allow_null=True)


class BlogTimeField(TimeField):
    """Keeps the offset from UTC, which tells on what day the blog shows the post."""

    def to_internal_value(self, value: Any) -> datetime:
        return as_written(super().to_internal_value(value), str(value))


class ShownTimeField(serializers.DateTimeField):
    def to_representation(self, value: datetime) -> Any:
        return value.isoformat() if value.utcoffset() else super().to_representation(value)


class NewPostSerializer(StrictSerializer):
    id = serializers.CharField(
        required=False,
        max_length=ID_LENGTH // 2,
        help_text="Your own id for it, by which it is followed to a new `url`.",
    )
    url = url_field()
    title = serializers.CharField(allow_blank=True)
    html = _optional_text()
    text = _optional_text()
    date = BlogTimeField(required=False, allow_null=True)
    tags = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)
    image = _optional_text()
    language = _optional_text()
    status = serializers.CharField(
        required=False, help_text="Anything but `published`, such as `draft`, withdraws the post."
    )
    visibility = serializers.CharField(
        required=False,
        help_text="`public`; `members` or `paid`, known by title only; or `private`.",
    )

    def validate_url(self, url: str) -> str:
        if not web_url(url):
            raise serializers.ValidationError("Give a full http or https address.")
        return url


class ChoicesSerializer(StrictSerializer):
    hidden = serializers.BooleanField(required=False, help_text="It is never suggested.")
    shows_related = serializers.BooleanField(required=False, help_text="It has a list under it.")


class PostSerializer(ChoicesSerializer):
    url = serializers.CharField()
    title = serializers.CharField()
    date = ShownTimeField(source="local_date", allow_null=True)
    tags = serializers.ListField(child=serializers.CharField())
    image = serializers.CharField()


class PublishedSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    skipped = serializers.IntegerField()
    job = serializers.UUIDField(help_text="The job that puts the posts in their lists.")


class UrlQuery(StrictSerializer):
    url = url_field()


class PairQuery(UrlQuery):
    related_url = url_field()


class RuleSerializer(StrictSerializer):
    url = url_field(source="post.url")
    related_url = url_field(source="other.url")
    rule = serializers.ChoiceField(Rule.Kind.values, source="kind")


class PostsView(ApiView):
    @endpoint(
        "list_posts",
        READ,
        query=SearchQuery,
        responses={200: results_of(PostSerializer, paged=True)},
    )
    def get(self, request: Request, blog: str) -> Response:
        """Public posts, in the order that they came. `search` is a URL, or words of a title."""
        found = blogs.get(blog).public_posts & posts.search(self.query["search"])
        return self.page(found, PostSerializer)

    @endpoint("publish_posts", WRITE, body=NewPostSerializer, responses={200: PublishedSerializer})
    def post(self, request: Request, blog: str) -> Response:
        """Publish or update a post, or a list of them. This creates the blog."""
        if isinstance(request.data, list):
            sizes = {"allow_empty": False, "max_length": ROWS_PER_REQUEST}
            records = self.validated(NewPostSerializer, many=True, **sizes)
        else:
            records = [self.validated(NewPostSerializer)]
        report = files.publish(blog, records)
        job = tasks.update_lists.enqueue(blog=blog)
        return Response(PublishedSerializer(report.as_json() | {"job": job.pk}).data)

    @endpoint(
        "set_post_visibility",
        WRITE,
        query=UrlQuery,
        body=ChoicesSerializer,
        responses={200: PostSerializer},
    )
    def patch(self, request: Request, blog: str) -> Response:
        """Hide a post from every list, or turn off the list under it."""
        post = posts.find(blogs.get(blog), self.query["url"])
        posts.choose(post, **self.validated(ChoicesSerializer))
        return Response(PostSerializer(post).data)

    @endpoint("withdraw_post", WRITE, query=UrlQuery, responses={204: None})
    def delete(self, request: Request, blog: str) -> Response:
        """Take a post out of every answer, at once. Repeating this is harmless."""
        found = blogs.get(blog)
        post = posts.find(found, self.query["url"], among=found.post_set.all())
        posts.withdraw(found, [post.pk], "withdrawn through the API")
        tasks.update_lists.enqueue(blog=blog)
        return Response(status=204)


class RulesView(ApiView):
    @endpoint(
        "list_pins_and_exclusions",
        READ,
        query=PageQuery,
        responses={200: results_of(RuleSerializer, paged=True)},
    )
    def get(self, request: Request, blog: str) -> Response:
        """The blog's pins and exclusions."""
        rules = Rule.objects.filter(post__blog=blogs.get(blog)).select_related("post", "other")
        return self.page(rules, RuleSerializer)

    @endpoint("pin_or_exclude_post", WRITE, body=RuleSerializer, responses={204: None})
    def put(self, request: Request, blog: str) -> Response:
        """Pin `related_url` at the top of the list under `url`, or exclude it from that list."""
        given = self.validated(RuleSerializer)
        return _set_rule(blog, given["post"]["url"], given["other"]["url"], given["kind"])

    @endpoint("remove_pin_or_exclusion", WRITE, query=PairQuery, responses={204: None})
    def delete(self, request: Request, blog: str) -> Response:
        """Leave the pair to the ranking again."""
        return _set_rule(blog, self.query["url"], self.query["related_url"], None)


def _set_rule(name: str, url: str, related_url: str, kind: str | None) -> Response:
    blog = blogs.get(name)
    posts.set_rule(posts.find(blog, url), posts.find(blog, related_url), kind)
    tasks.update_lists.enqueue(blog=name)
    return Response(status=204)
