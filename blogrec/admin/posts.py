from typing import Any

from django.contrib import admin, messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.formats import date_format
from django.views.decorators.http import require_POST

from blogrec import limits, tasks
from blogrec.admin.post_rows import rows_of
from blogrec.models import Blog, Post, Rule
from blogrec.operations import posts
from recsite.core.admin.base import SiteAdmin, counted
from recsite.core.errors import UserError

CHOICES = {
    "hide": {"hidden": True},
    "unhide": {"hidden": False},
    "turn off": {"shows_related": False},
    "turn on": {"shows_related": True},
}
RULES = {"pin": Rule.Kind.PIN, "exclude": Rule.Kind.EXCLUDE, "clear": None}
TITLES_CONFIRMED = 25


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state.title()) for state in ("public", "hidden", "withdrawn")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Post]) -> QuerySet[Post]:
        if self.value() == "withdrawn":
            return queryset.exclude(withdrawn="")
        if self.value():
            return queryset.filter(withdrawn="", hidden=self.value() == "hidden")
        return queryset


@admin.register(Post)
class PostAdmin(SiteAdmin):
    list_display = ["name", "blog", "published", "state"]
    list_filter = ["blog", StateFilter]
    list_select_related = ["blog"]
    search_fields = ["title"]
    search_help_text = "Words of a title, or addresses"
    ordering = [F("date").desc(nulls_last=True), "-pk"]
    actions = ["withdraw_selected"]

    @admin.display(description="Title")
    def name(self, post: Post) -> str:
        return str(post)

    @admin.display(ordering="date")
    def published(self, post: Post) -> str:
        return date_format(post.local_date.date()) if post.local_date else ""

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
        pages = {"choose": require_POST(self.choose), "withdraw": self.withdraw_page}
        return [
            *(
                self.page_url(f"<int:object_id>/{name}/", view, f"blogrec_post_{name}", "change")
                for name, view in pages.items()
            ),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        post, freed = self.viewed_object(request, object_id), request.GET.get("freed", "")
        other = self.get_object(request, freed) if freed else None
        return self.render_page(
            request,
            "blogrec/post.html",
            str(post),
            post=post,
            rows=rows_of(post, other if other and other.blog_id == post.blog_id else None),
            is_updating=post.revision > post.blog.ranked and not post.withdrawn,
            cache_minutes=limits.CACHE_SECONDS // 60,
            may_change=self.has_change_permission(request, post),
        )

    def choose(self, request: HttpRequest, object_id: int) -> HttpResponse:
        post, action = self.viewed_object(request, str(object_id)), request.POST.get("action", "")
        page = reverse("admin:blogrec_post_change", args=[post.pk])
        try:
            if action in CHOICES:
                posts.choose(post, **CHOICES[action])
            elif action in RULES:
                url = posts.address_in(post.blog, request.POST.get("url", ""))
                other = posts.find(post.blog, url, post.blog.post_set.all())
                posts.set_rule(post, other, RULES[action])
                page += f"?freed={other.pk}" * (action == "clear")
            tasks.update_lists.enqueue(blog=post.blog.public_id)
        except UserError as error:
            self.message_user(request, str(error), messages.ERROR)
        return redirect(page)

    def withdraw_page(self, request: HttpRequest, object_id: int) -> HttpResponse:
        post = self.viewed_object(request, str(object_id))
        page = reverse("admin:blogrec_post_change", args=[post.pk])
        return self._withdraw(request, Post.objects.filter(pk=post.pk), page)

    @admin.action(description="Withdraw the selected posts", permissions=["change"])
    def withdraw_selected(self, request: HttpRequest, selected: QuerySet[Post]) -> HttpResponse:
        return self._withdraw(request, selected, request.get_full_path())

    def _withdraw(self, request: HttpRequest, selected: QuerySet[Post], back: str) -> HttpResponse:
        """Asks first, as the posts' text is erased."""
        public = selected.filter(withdrawn="")
        affected = list(Blog.objects.filter(pk__in=public.order_by().values("blog")))
        if affected and "confirmed" not in request.POST:
            count = public.count()
            return self.render_page(
                request,
                "blogrec/withdraw.html",
                f"Withdraw {counted(count, 'post')}?",
                posts=public[:TITLES_CONFIRMED],
                unlisted=max(count - TITLES_CONFIRMED, 0),
                selection=[(name, value) for name, some in request.POST.lists() for value in some],
                is_fetched=any(blog.source for blog in affected),
                back=back,
            )
        count = 0
        for blog in affected:
            ids = list(public.filter(blog=blog).values_list("pk", flat=True))
            count += posts.withdraw(blog, ids, "withdrawn in the console")
            tasks.update_lists.enqueue(blog=blog.public_id)
        self.message_user(request, f"Withdrew {counted(count, 'post')}.")
        return redirect(back)
