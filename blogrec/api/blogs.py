from typing import Any

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from blogrec import limits, tasks
from blogrec.models import Blog, Method
from blogrec.operations import blogs
from recsite.core.api.details import Details, DetailsView
from recsite.core.api.fields import IdField, ReadOptionsSerializer, SearchQuery, StrictSerializer
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.errors import ConflictError
from recsite.core.limits import ID_LENGTH, TITLE_LENGTH, URL_LENGTH


def _text(max_length: int, **options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=max_length, **options)


class AliasesField(serializers.ListField):
    child = serializers.CharField(max_length=URL_LENGTH // limits.HOST_ALIASES - 1)

    def to_representation(self, data: Any) -> list[str]:
        return data.split()

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return " ".join(super().run_validation(data))


class BlogDetailsSerializer(StrictSerializer):
    blog = IdField(source="public_id", required=False)
    title = _text(TITLE_LENGTH)
    site_url = _text(URL_LENGTH)
    aliases = AliasesField(required=False, max_length=limits.HOST_ALIASES)
    method = serializers.ChoiceField(Method.values, required=False)
    url = _text(URL_LENGTH, source="source", help_text="The address to fetch posts from.")
    ghost_key = _text(limits.GHOST_KEY_LENGTH, write_only=True)
    refresh_minutes = serializers.IntegerField(
        required=False, min_value=0, max_value=limits.REFRESH_MINUTES
    )
    posts = serializers.IntegerField(source="public_posts.count", read_only=True)
    refreshed = serializers.DateTimeField(read_only=True, allow_null=True)
    fetched = serializers.DateTimeField(
        read_only=True, allow_null=True, help_text="The last refresh that went well."
    )
    refresh_error = serializers.CharField(read_only=True)


class BlogSerializer(BlogDetailsSerializer):
    blog = IdField(source="public_id")


class UploadSerializer(ReadOptionsSerializer):
    file = serializers.FileField()
    site_url = _text(URL_LENGTH)
    post_type = _text(ID_LENGTH, help_text="In a WordPress export, the types to read, if not post.")
    restore = serializers.BooleanField(
        required=False, help_text="Believe the file even if it is old: withdrawn posts come back."
    )


class CatalogueView(DetailsView):
    model, item, details = Blog, BlogSerializer, BlogDetailsSerializer

    def find(self, public_id: str) -> Blog:
        return blogs.get(public_id)

    def describe(self, public_id: str, given: Details) -> None:
        tasks.fetch_if_new(blogs.describe(public_id, given))

    def no_details(self) -> Details:
        return {name: getattr(Blog(), name) for name in blogs.DETAILS}


class BlogsView(CatalogueView):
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
        return self.created()


class BlogView(CatalogueView):
    @endpoint("get_blog", READ, responses={200: BlogSerializer})
    def get(self, request: Request, blog: str) -> Response:
        """One blog."""
        return self.shown(blog)

    @endpoint(
        "put_blog",
        WRITE,
        body=BlogDetailsSerializer,
        responses={200: BlogSerializer, 201: BlogSerializer},
    )
    def put(self, request: Request, blog: str) -> Response:
        """Create the blog, or replace all of its details. Its posts stay."""
        return self.replaced(blog)

    @endpoint("patch_blog", WRITE, body=BlogDetailsSerializer, responses={200: BlogSerializer})
    def patch(self, request: Request, blog: str) -> Response:
        """Change only the details that are given."""
        return self.changed(blog)

    @endpoint("delete_blog", WRITE, responses={204: None})
    def delete(self, request: Request, blog: str) -> Response:
        """Delete the blog with its posts and rules."""
        tasks.delete_blog(blogs.get(blog))
        return Response(status=204)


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
