from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from blogrec import tasks
from blogrec.models import Post, Rule
from blogrec.operations import lists, posts, reasons
from recsite.core.admin.base import SiteAdmin
from recsite.core.errors import UserError

SUGGESTIONS_SHOWN = 10
CHOICES = {
    "hide": {"hidden": True},
    "unhide": {"hidden": False},
    "turn off": {"shows_related": False},
    "turn on": {"shows_related": True},
}
RULES = {"pin": Rule.Kind.PIN, "exclude": Rule.Kind.EXCLUDE, "clear": None}


@admin.register(Post)
class PostAdmin(SiteAdmin):
    list_display = ["name", "blog", "date", "state"]
    list_filter = ["blog", "hidden"]
    list_select_related = ["blog"]
    search_fields = ["title"]
    search_help_text = "Words of a title, or a URL"
    ordering = ["-pk"]

    @admin.display(description="Title")
    def name(self, post: Post) -> str:
        return str(post)

    def state(self, post: Post) -> str:
        if post.withdrawn:
            return f"withdrawn: {post.withdrawn}"
        return "hidden" if post.hidden else "public"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Post | None = None) -> bool:
        return False

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Post], search_term: str
    ) -> tuple[QuerySet[Post], bool]:
        return queryset & posts.search(search_term.strip()), False

    def get_urls(self) -> list[URLPattern]:
        choose = require_POST(self.choose)
        page = self.page_url("<int:object_id>/choose/", choose, "blogrec_post_choose", "change")
        return [page, *super().get_urls()]

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        post = self.viewed_object(request, object_id)
        ranked = dict([] if post.withdrawn else lists.stored(post))
        found = Post.objects.filter(withdrawn="", hidden=False).in_bulk(ranked)
        others = [found[key] for key in ranked if key in found][:SUGGESTIONS_SHOWN]
        rules = {rule.other_id: rule for rule in post.rules.select_related("other")}
        suggestions = [
            {
                "post": other,
                "score": ranked[other.pk],
                "shared": shared,
                "pinned": other.pk in rules,
            }
            for other, shared in zip(others, reasons.what_they_share(post, others), strict=True)
        ]
        return self.render_page(
            request,
            "blogrec/post.html",
            str(post),
            post=post,
            suggestions=suggestions,
            unshown_rules=[rule for rule in rules.values() if rule.other not in others],
            may_change=self.has_change_permission(request, post),
        )

    def choose(self, request: HttpRequest, object_id: int) -> HttpResponse:
        post, action = self.viewed_object(request, str(object_id)), request.POST.get("action", "")
        try:
            if action in CHOICES:
                posts.choose(post, **CHOICES[action])
            elif action in RULES:
                other = posts.find(post.blog, request.POST.get("url", ""), post.blog.post_set.all())
                posts.set_rule(post, other, RULES[action])
                tasks.update_lists.enqueue(blog=post.blog.public_id)
        except UserError as error:
            self.message_user(request, str(error), messages.ERROR)
        return redirect("admin:blogrec_post_change", post.pk)
