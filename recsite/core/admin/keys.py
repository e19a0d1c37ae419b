from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from unfold.admin import ModelAdmin

from recsite.core import limits
from recsite.core.admin.base import SiteAdmin, StyledForm
from recsite.core.api import keys
from recsite.core.models import ApiKey


class KeyForm(StyledForm):
    name = forms.CharField(max_length=limits.KEY_NAME_LENGTH, help_text="What the key is for.")
    scope = forms.ChoiceField(choices=ApiKey.Scope.choices)


@admin.register(ApiKey)
class ApiKeyAdmin(SiteAdmin):
    paginator = ModelAdmin.paginator
    list_display = ["name", "prefix", "scope", "created", "revoked"]
    readonly_fields = ["scope", "prefix", "created", "revoked"]
    actions = ["revoke"]

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, selected: QuerySet[ApiKey]) -> None:
        self.message_user(request, f"Keys revoked: {keys.revoke(selected)}.")

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = KeyForm(request.POST or None)
        if form.is_valid():
            key = keys.create_key(**form.cleaned_data)
            return self.render_page(request, "core/new_key.html", "Your new API key", key=key)
        return self.render_page(
            request, "core/form.html", "New API key", form=form, submit="Create"
        )
