from typing import Any

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from blogrec import blogs, tasks
from blogrec.models import Blog, Method
from recsite.core import limits
from recsite.core.api.fields import IdField, SearchQuery, StrictSerializer
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.errors import ConflictError, UserError


def _text(max_length: int, **options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=max_length, **options)


class AliasesField(serializers.ListField):
    child = serializers.CharField(max_length=limits.URL_LENGTH // limits.HOST_ALIASES - 1)

    def to_representation(self, data: Any) -> list[str]:
        return data.split()

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return " ".join(super().run_validation(data))


class BlogDetailsSerializer(StrictSerializer):
    blog = IdField(source="public_id", required=False)
    title = _text(limits.TITLE_LENGTH)
    site_url = _text(limits.URL_LENGTH)
    aliases = AliasesField(required=False, max_length=limits.HOST_ALIASES)
    method = serializers.ChoiceField(Method.values, required=False)
    url = _text(limits.URL_LENGTH, source="source", help_text="The address to fetch posts from.")
    ghost_key = _text(limits.GHOST_KEY_LENGTH, write_only=True)
    refresh_minutes = serializers.IntegerField(
        required=False, min_value=0, max_value=limits.REFRESH_MINUTES
    )
    posts = serializers.IntegerField(source="public_posts.count", read_only=True)
    refreshed = serializers.DateTimeField(read_only=True, allow_null=True)
    refresh_error = serializers.CharField(read_only=True)


class BlogSerializer(BlogDetailsSerializer):
    blog = IdField(source="public_id")


class UploadSerializer(StrictSerializer):
    file = serializers.FileField()
    site_url = _text(limits.URL_LENGTH)
    restore = serializers.BooleanField(
        required=False, help_text="Believe the file even if it is old: withdrawn posts come back."
    )
    encoding = _text(40)
    date_order = serializers.ChoiceField(["dmy", "mdy"], required=False)


class BlogsView(ApiView):
    @endpoint(
        "list_blogs",
        READ,
        query=SearchQuery,
        responses={200: results_of(BlogSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """Blogs, oldest first. `search` is part of an id or a title."""
        return self.page(blogs.search(self.query["search"]), BlogSerializer)

    @endpoint("create_blog", WRITE, body=BlogSerializer, responses={201: BlogSerializer})
    def post(self, request: Request) -> Response:
        """Create a blog. If it has a `url`, its posts are fetched in the background."""
        given = self.validated(BlogSerializer)
        name = given.pop("public_id")
        if _exists(name):
            raise ConflictError(f"The blog {name!r} exists already. PUT or PATCH changes it.")
        return _saved(name, given, status=201)


class BlogView(ApiView):
    @endpoint("get_blog", READ, responses={200: BlogSerializer})
    def get(self, request: Request, blog: str) -> Response:
        """One blog."""
        return Response(BlogSerializer(blogs.get(blog)).data)

    @endpoint(
        "put_blog",
        WRITE,
        body=BlogDetailsSerializer,
        responses={200: BlogSerializer, 201: BlogSerializer},
    )
    def put(self, request: Request, blog: str) -> Response:
        """Create the blog, or replace all of its details. Its posts stay."""
        defaults = {name: getattr(Blog(), name) for name in blogs.DETAILS}
        return _saved(blog, defaults | self._details(blog), status=200 if _exists(blog) else 201)

    @endpoint("patch_blog", WRITE, body=BlogDetailsSerializer, responses={200: BlogSerializer})
    def patch(self, request: Request, blog: str) -> Response:
        """Change only the details that are given."""
        return _saved(blogs.get(blog).public_id, self._details(blog), status=200)

    @endpoint("delete_blog", WRITE, responses={204: None})
    def delete(self, request: Request, blog: str) -> Response:
        """Delete the blog with its posts and rules."""
        blogs.delete(blogs.get(blog))
        return Response(status=204)

    def _details(self, blog: str) -> dict[str, Any]:
        given = self.validated(BlogDetailsSerializer)
        if given.pop("public_id", blog) != blog:
            raise UserError("blog: A blog's id cannot be changed.")
        return given


class RefreshView(ApiView):
    @endpoint("refresh_blog", WRITE, responses={202: JobSerializer})
    def post(self, request: Request, blog: str) -> Response:
        """Fetch the blog's posts now."""
        if not blogs.get(blog).source:
            raise ConflictError(f"The blog {blog!r} has no url to fetch.")
        return accepted(tasks.refresh.enqueue(blog=blog, thorough=True))


class ImportsView(ApiView):
    parser_classes = [MultiPartParser]

    @endpoint("import_posts", WRITE, body=UploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, blog: str) -> Response:
        """Import an export, a feed, a table or a zipped site. This creates the blog."""
        given = self.validated(UploadSerializer)
        return accepted(tasks.import_posts.enqueue(upload=given.pop("file"), blog=blog, **given))


def _exists(blog: str) -> bool:
    return Blog.objects.filter(public_id=blog).exists()


def _saved(name: str, given: dict[str, Any], status: int) -> Response:
    blog = blogs.describe(name, given)
    tasks.fetch_if_new(blog)
    return Response(BlogSerializer(blog).data, status=status)
