"""The people who can sign in to the console."""

from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold import forms as unfold_forms
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminSelectWidget

from recsite.core.admin import roles

admin.site.unregister([User, Group])
# The breadcrumb then names the group that the sidebar has these pages in.
apps.get_app_config("auth").verbose_name = "Site"

BY_HAND = ("is_staff", "is_superuser", "groups", "user_permissions")


class NewAccountForm(unfold_forms.UserCreationForm):
    role = forms.ChoiceField(
        choices=lambda: [("", "Choose…"), *roles.choices()], widget=UnfoldAdminSelectWidget
    )


class AccountForm(unfold_forms.UserChangeForm):
    role = forms.ChoiceField(
        required=False,
        choices=lambda: [*roles.choices(), ("", "Custom: the single rights below")],
        widget=UnfoldAdminSelectWidget,
        help_text="A new role replaces all of the account's rights.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["role"] = roles.role_of(self.instance)


@admin.register(User)
class AccountAdmin(auth_admin.UserAdmin, ModelAdmin):
    form = AccountForm
    add_form = NewAccountForm
    change_password_form = unfold_forms.AdminPasswordChangeForm
    list_display = ["username", "role_name", "is_active", "last_login"]
    list_filter = ["is_active"]
    actions = None
    add_fieldsets = ((None, {"fields": ["username", "role", "password1", "password2"]}),)

    @admin.display(description="Role")
    def role_name(self, account: User) -> str:
        return roles.role_of(account) or ("Custom" if account.is_staff else "None: cannot sign in")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups", "user_permissions")

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        """Nobody changes their own rights, so the last administrator cannot be locked out."""
        if obj is None:
            return self.add_fieldsets
        person = ("Person", {"fields": ["first_name", "last_name", "email"]})
        if obj == request.user or not self.has_change_permission(request, obj):
            return [(None, {"fields": ["username", "password", "role_name"]}), person]
        return [
            (None, {"fields": ["username", "password", "role", "is_active"]}),
            person,
            ("Single rights", {"fields": BY_HAND, "classes": ["collapse"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["role_name"]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        role = form.cleaned_data["role"]
        if role and "role" in form.changed_data and form.instance != request.user:
            roles.assign(form.instance, role)


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass
