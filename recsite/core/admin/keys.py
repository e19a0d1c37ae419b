from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin

from recsite.core import limits
from recsite.core.admin.access import may_open
from recsite.core.admin.base import SiteAdmin, counted
from recsite.core.admin.forms import StyledForm
from recsite.core.admin.once import acts_once
from recsite.core.api import keys
from recsite.core.models import ApiKey

SHOWN_ONCE = (
    "This key has already been made, and is shown only once."
    " If you did not copy it, revoke it and make another."
)


class KeyForm(StyledForm):
    name = forms.CharField(max_length=limits.KEY_NAME_LENGTH, help_text="What the key is for.")
    scope = forms.ChoiceField(choices=ApiKey.Scope.choices)


@admin.register(ApiKey)
class ApiKeyAdmin(SiteAdmin):
    paginator = ModelAdmin.paginator
    show_full_result_count = True
    list_display = ["name", "prefix", "scope", "created", "revoked"]
    readonly_fields = ["scope", "prefix", "created", "revoked"]
    actions = ["revoke"]
    change_form_outer_before_template: Any = "core/key.html"

    def get_urls(self) -> list[URLPattern]:
        revoke = require_POST(self.revoke_one)
        return [
            self.page_url("<int:key>/revoke/", revoke, "core_apikey_revoke", "change"),
            *super().get_urls(),
        ]

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, selected: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Revoked {counted(keys.revoke(selected), 'key')}.")

    def revoke_one(self, request: HttpRequest, key: int) -> HttpResponse:
        name = self.viewed_object(request, str(key)).name
        keys.revoke(ApiKey.objects.filter(pk=key))
        self.message_user(request, f"The key “{name}” is revoked.")
        return redirect("admin:core_apikey_change", key)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """Saving every field could undo a revocation made meanwhile."""
        obj.save(update_fields=["name"])

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return acts_once(self._create, SHOWN_ONCE)(request)

    def _create(self, request: HttpRequest) -> HttpResponse:
        form = KeyForm(request.POST or None)
        if not form.is_valid():
            return self.render_page(
                request, "core/form.html", "New API key", form=form, submit="Create"
            )
        key = keys.create_key(**form.cleaned_data)
        page = self.render_page(request, "core/new_key.html", "Your new API key", key=key)
        # A reload goes there, and makes no second key.
        its_page = reverse("admin:core_apikey_change", args=[keys.row_of(key).pk])
        page["Location"] = its_page if may_open(request, its_page) else request.path
        return page
