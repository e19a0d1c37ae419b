"""What every app's admin pages share."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from recsite.core.admin.access import has_rights
from recsite.core.admin.forms import StyledForm, UploadForm, stated
from recsite.core.errors import NotFoundError
from recsite.core.models import Job

__all__ = ["SiteAdmin", "StyledForm", "counted", "watch"]

# The key under which a session lists the last jobs that it asked for.
WATCHED, MOST_WATCHED = "watched jobs", 50


class SiteAdmin(ModelAdmin):
    """Lists that never count their rows, so they stay quick at any size, and pages of our own."""

    paginator: ClassVar[Any] = InfinitePaginator
    show_full_result_count = False
    list_per_page = 25
    actions: Any = None
    delete_confirmation_template = "core/delete.html"
    # Beside the model's own name, the arguments and report columns of jobs that hold its ids.
    named_in_jobs: Sequence[str] = ()

    def page_url(
        self,
        route: str,
        view: Callable[..., HttpResponse],
        name: str,
        permission: str = "view",
        also: Sequence[str] = (),
    ) -> URLPattern:
        """A page for those with this permission on the model. Its full name is `admin:name`.

        `also` names further permissions in full, such as "auth.change_user".
        """

        def permits(request: HttpRequest) -> bool:
            has_permission = getattr(self, f"has_{permission}_permission")
            return has_permission(request) and has_rights(request, *also)

        def permitted(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not permits(request):
                raise PermissionDenied
            return view(request, **arguments)

        permitted.permits = permits  # type: ignore[attr-defined]
        return path(route, self.admin_site.admin_view(permitted), name=name)

    def id_in_use(self, public_id: str) -> str | None:
        """Why a new row may not have this id, if it may not."""
        if holder := self.model.objects.filter(public_id=public_id).first():
            named = "" if str(holder) == public_id else f": “{holder}”"
            return f"A {self.opts.verbose_name} with this id already exists{named}."
        return None

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any
    ) -> type[forms.ModelForm]:
        """Operations create or update by id, so adding with an id in use would overwrite a row."""
        form = super().get_form(request, obj, change, **options)
        if obj is not None:
            return form
        id_in_use = self.id_in_use

        class AddForm(form):  # type: ignore[misc,valid-type]
            def clean_public_id(self) -> str:
                if reason := id_in_use(self.cleaned_data["public_id"]):
                    raise forms.ValidationError(reason)
                return self.cleaned_data["public_id"]

        return AddForm

    def deleted_with(self, obj: Any) -> list[str]:
        """What else a delete takes, a phrase each: `counted(3, "like")`."""
        return []

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load every related row, and miss those that have no constraint."""
        phrases = (phrase for obj in objs for phrase in self.deleted_with(obj))
        return [phrase for phrase in phrases if not phrase.startswith("0 ")], {}, set(), []

    def viewed_object(self, request: HttpRequest, object_id: str) -> Any:
        """For a `change_view` that renders a page of our own."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (found := self.get_object(request, object_id)) is None:
            raise NotFoundError(
                f"There is no such {self.opts.verbose_name}, or it has been deleted."
            )
        return found

    def log_addition(self, *_: Any, **__: Any) -> Any:
        """Django's history would keep the names of erased users."""

    log_change = log_deletions = log_addition

    def render_page(
        self, request: HttpRequest, template: str, title: str, **context: Any
    ) -> HttpResponse:
        """Render a template that extends `core/page.html`."""
        shared = self.admin_site.each_context(request)
        return render(request, template, shared | {"title": title} | context)

    def upload_page(
        self, request: HttpRequest, form_class: type[UploadForm], **fixed: Any
    ) -> HttpResponse:
        """The form's file and options go to a job: a dry run, if a preview is asked for."""
        if not form_class.permits(request):
            raise PermissionDenied
        if request.method == "POST":
            form = form_class(request.POST, request.FILES)
        else:
            form = form_class(initial=request.GET.dict())
        if form.is_valid():
            given = stated(form.cleaned_data | fixed | {"dry_run": "preview" in request.POST})
            return watch(request, form.kind.enqueue(given.pop("file"), request.user, **given))
        return self.render_page(request, "core/upload.html", form.title.format(**fixed), form=form)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def watch(request: HttpRequest, job: Job) -> HttpResponse:
    """Go to a job's page, which is open to whoever asked for the job, or joined it."""
    request.session[WATCHED] = [*request.session.get(WATCHED, []), str(job.pk)][-MOST_WATCHED:]
    return redirect("admin:core_job_change", job.pk)
