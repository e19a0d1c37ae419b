from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from blogrec import tasks
from blogrec.admin.uploads import PostsForm
from blogrec.models import Blog, Post, Rule, Suggestion
from blogrec.operations import blogs, checks
from blogrec.views import widget
from recsite.core.admin.base import SiteAdmin, counted, watch
from recsite.core.errors import UserError
from recsite.core.ids import UNSTORABLE


class BlogForm(forms.ModelForm):
    def clean(self) -> dict[str, Any]:
        super().clean()
        for name, value in list(self.cleaned_data.items()):
            try:
                self.cleaned_data[name] = blogs.tidy_detail(name, value)
            except UserError as error:
                self.add_error(name, str(error))
        return self.cleaned_data


@admin.register(Blog)
class BlogAdmin(SiteAdmin):
    form = BlogForm
    list_display = ["__str__", "public_id", "posts", "fetched", "problem"]
    search_fields = ["public_id", "title"]
    ordering = ["public_id"]

    def posts(self, blog: Blog) -> int:
        return blog.public_posts.count()

    def problem(self, blog: Blog) -> str:
        return blog.refresh_error

    def get_fields(self, request: HttpRequest, obj: Blog | None = None) -> list[Any]:
        return list(blogs.DETAILS) if obj else ["public_id", "source", "ghost_key"]

    def get_urls(self) -> list[URLPattern]:
        pages = [
            ("settings", self.settings_page, "change"),
            ("refresh", require_POST(self.refresh), "change"),
            ("plugin", self.plugin, "view"),
        ]
        return [
            *(
                self.page_url(f"<int:object_id>/{name}/", view, f"blogrec_blog_{name}", permission)
                for name, view, permission in pages
            ),
            self.page_url(
                "<int:object_id>/import/",
                self.import_page,
                "blogrec_blog_import",
                also=PostsForm.rights,
            ),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **options: Any
    ) -> HttpResponse:
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        given = {name: getattr(obj, name) for name in blogs.DETAILS if name in form.fields}
        obj.pk = blogs.describe(obj.public_id, given).pk

    def response_add(self, request: HttpRequest, obj: Blog, *_: Any, **__: Any) -> HttpResponse:
        job = tasks.fetch_if_new(blogs.get(obj.public_id))
        return watch(request, job) if job else redirect("admin:blogrec_blog_change", obj.pk)

    response_change = response_add

    def deleted_with(self, obj: Blog) -> list[str]:
        rules = Rule.objects.filter(post__blog=obj)
        return [
            counted(self.posts(obj), "post"),
            counted(rules.filter(kind=Rule.Kind.PIN).count(), "pin"),
            counted(rules.filter(kind=Rule.Kind.EXCLUDE).count(), "exclusion"),
        ]

    def delete_model(self, request: HttpRequest, obj: Blog) -> None:
        tasks.delete_blog(obj)

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        blog = self.viewed_object(request, object_id)
        url = widget.script_url(request)
        asked = UNSTORABLE.sub("", request.GET.get("url", "")).strip()
        verdict = checks.check_page(blog, asked) if asked else None
        return self.render_page(
            request,
            "blogrec/blog.html",
            str(blog),
            blog=blog,
            post_count=self.posts(blog),
            withdrawn_count=blog.post_set.exclude(withdrawn="").count(),
            fetch=tasks.unfinished_fetch(blog),
            snippet=widget.snippet(url, blog),
            warning=widget.warning_for(url),
            asked=asked,
            verdict=verdict,
            previewed=verdict.post if verdict and verdict.is_shown else _good_example(blog),
            layout="list" if request.GET.get("layout") == "list" else "cards",
        )

    def settings_page(self, request: HttpRequest, object_id: int) -> HttpResponse:
        return super().change_view(request, str(object_id))

    def import_page(self, request: HttpRequest, object_id: int) -> HttpResponse:
        blog = self.viewed_object(request, str(object_id))
        return self.upload_page(request, PostsForm, blog=blog.public_id)

    def refresh(self, request: HttpRequest, object_id: int) -> HttpResponse:
        blog = self.viewed_object(request, str(object_id))
        return watch(request, tasks.refresh.enqueue(blog=blog.public_id, thorough=True))

    def plugin(self, request: HttpRequest, object_id: int) -> HttpResponse:
        blog = self.viewed_object(request, str(object_id))
        return HttpResponse(
            widget.wordpress_plugin(widget.script_url(request), blog),
            "application/zip",
            headers={"Content-Disposition": 'attachment; filename="recsite.zip"'},
        )


def _good_example(blog: Blog) -> Post | None:
    """One of the first posts, with a list to show if any has."""
    some = list(blog.public_posts.filter(shows_related=True)[:20])
    listed = set(Suggestion.objects.filter(post__in=some, place=0).values_list("post", flat=True))
    return max(some, key=lambda post: post.pk in listed, default=None)
