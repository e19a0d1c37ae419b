"""The list of jobs, and a job's page, on which it is watched, answered, cancelled or retried."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.views.decorators.http import require_POST
from unfold.decorators import display

from recsite.core import domains, jobs
from recsite.core.admin.access import has_rights, open_pages
from recsite.core.admin.base import WATCHED, SiteAdmin, watch
from recsite.core.admin.forms import FORMS, UploadForm, stated
from recsite.core.admin.job_reports import Link, ShownReport
from recsite.core.admin.once import acts_once
from recsite.core.admin.preview import PreviewForm, can_be_answered
from recsite.core.admin.wording import for_console, options_used
from recsite.core.errors import ConflictError, NotFoundError
from recsite.core.jobs.kinds import CONTINUED
from recsite.core.models import IS_PREVIEW, Job
from recsite.core.snapshots import rebuilds
from recsite.core.storage import stored_files

PREVIEWED, UNANSWERED, REFUSED = "previewed", "needs an answer", "refused"
STATE_COLOURS = {
    "queued": "info",
    "running": "warning",
    "done": "success",
    "failed": "danger",
    "cancelled": "",
    PREVIEWED: "info",
    UNANSWERED: "warning",
    REFUSED: "danger",
}


def visible_jobs(request: HttpRequest) -> QuerySet[Job]:
    """Staff with no right to see all jobs see their own."""
    if has_rights(request, "core.view_job") or has_rights(request, "core.change_job"):
        return Job.objects.all()
    return _own_jobs(request)


def _own_jobs(request: HttpRequest) -> QuerySet[Job]:
    watched = request.session.get(WATCHED, [])
    return Job.objects.filter(Q(requested_by=request.user.pk or 0) | Q(pk__in=watched))


@admin.register(Job)
class JobAdmin(SiteAdmin):
    list_display = ["title", "status", "requester", "created", "finished"]
    list_filter = ["state", "domain"]
    list_select_related = ["requested_by"]
    ordering = ["-created"]

    @display(description="State", label=STATE_COLOURS)
    def status(self, job: Job) -> str:
        if not job.is_preview:
            return job.state
        if job.state == Job.State.FAILED:
            return UNANSWERED if can_be_answered(job) else REFUSED
        return PREVIEWED if job.state == Job.State.DONE else job.state

    @display(description="Uploaded by")
    def requester(self, job: Job) -> Any:
        return job.requested_by

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        """A preview that has been answered is only a step on the way to its import."""
        return visible_jobs(request).exclude(IS_PREVIEW, report__has_key=CONTINUED)

    def has_view_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return super().has_view_permission(request) or _own_jobs(request).exists()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("rebuild/", require_POST(self.rebuild), "core_rebuild", "change"),
            self.page_url("<uuid:key>/cancel/", require_POST(self.cancel), "core_job_cancel"),
            self.page_url("<uuid:key>/discard/", require_POST(self.discard), "core_job_discard"),
            self.page_url(
                "<uuid:key>/retry/", require_POST(acts_once(self.retry)), "core_job_retry", "change"
            ),
            *super().get_urls(),
        ]

    def rebuild(self, request: HttpRequest) -> HttpResponse:
        name = request.POST.get("domain")
        if name not in [domain.name for domain in domains.every()]:
            raise NotFoundError("There is no such recommender.")
        return watch(request, rebuilds.full_build.enqueue(domain=name))

    def cancel(self, request: HttpRequest, key: UUID) -> HttpResponse:
        job = self._job(request, key)
        if not self._may_steer(request, job):
            raise PermissionDenied
        jobs.cancel(job)
        return redirect("admin:core_job_change", key)

    def retry(self, request: HttpRequest, key: UUID) -> HttpResponse:
        job = self._job(request, key)
        if not (kind := _kind_to_retry(job)):
            raise ConflictError("This job cannot be tried again.")
        return watch(request, kind.enqueue(**job.arguments))

    def discard(self, request: HttpRequest, key: UUID) -> HttpResponse:
        job = self._job(request, key)
        if not (form_class := _form_for(request, job)):
            raise PermissionDenied
        if Job.keeping_upload().filter(pk=key).update(upload=""):
            stored_files.delete(job.upload)
            self.message_user(request, f"The upload {job.file_name} has been deleted.")
        return redirect(form_class.url(job.arguments))

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return acts_once(self._job_page)(request, object_id)

    def _job_page(self, request: HttpRequest, key: str) -> HttpResponse:
        job = self._job(request, key)
        successor = visible_jobs(request).filter(pk=job.report.get(CONTINUED)).first()
        if successor and job.is_preview:
            return redirect("admin:core_job_change", successor.pk)
        form_class, form = _form_for(request, job), None
        if request.method == "POST" and not form_class:
            raise PermissionDenied
        if form_class and Job.keeping_upload().filter(pk=job.pk).exists():
            form = PreviewForm(job, form_class, request.POST if request.method == "POST" else None)
            if form.is_valid():
                return self._answer(request, job, form)
        fields = FORMS[job.kind].base_fields if job.kind in FORMS else {}
        report, kind = ShownReport(request, job, fields), jobs.kind_of(job)
        may_cancel = kind and not job.is_over and self._may_steer(request, job)
        return self.render_page(
            request,
            "core/job.html",
            f"Preview of {job.file_name}" if job.is_preview else job.title,
            job=job,
            state=self.status(job),
            colour=STATE_COLOURS[self.status(job)],
            error=for_console(job.error, fields),
            report=report,
            options=list(options_used(stated(job.arguments), fields)),
            form=form,
            successor=successor,
            if_cancelled=kind.if_cancelled if kind and may_cancel else "",
            may_retry=_kind_to_retry(job) and self.has_change_permission(request),
            next_steps=_next_steps(request, job, report) if job.is_over and not form else [],
        )

    def _answer(self, request: HttpRequest, job: Job, form: PreviewForm) -> HttpResponse:
        arguments = form.arguments()
        is_confirmed = "import" in request.POST
        if is_confirmed and not form.is_as_previewed():
            is_confirmed = False
            messages.info(request, "You changed a choice, so here is a new preview to confirm.")
        arguments |= {} if is_confirmed else {"dry_run": True}
        kind = form.options.kind
        return watch(request, kind.enqueue_with_upload_of(job, request.user, **arguments))

    def _job(self, request: HttpRequest, key: UUID | str) -> Job:
        if not self.has_view_permission(request):
            raise PermissionDenied
        with suppress(ValueError, Job.DoesNotExist):
            return visible_jobs(request).get(pk=UUID(str(key)))
        raise NotFoundError("There is no such job. Jobs are kept for a day, and failures for 30.")

    def _may_steer(self, request: HttpRequest, job: Job) -> bool:
        return self.has_change_permission(request) or _own_jobs(request).filter(pk=job.pk).exists()


def _form_for(request: HttpRequest, job: Job) -> type[UploadForm] | None:
    """The form that asks for such a job, if this person may use it."""
    form_class = FORMS.get(job.kind)
    is_open = form_class and form_class.permits(request) and form_class.url(job.arguments)
    return form_class if is_open else None


def _kind_to_retry(job: Job) -> jobs.JobKind | None:
    """An upload is retried with its form, and a job that has lost its details not at all."""
    has_stopped = job.state in (Job.State.FAILED, Job.State.CANCELLED)
    had_upload = job.upload or job.file_name
    return jobs.kind_of(job) if has_stopped and job.fingerprint and not had_upload else None


def _next_steps(request: HttpRequest, job: Job, report: ShownReport) -> list[Link]:
    steps = [Link(f"Go to {subject.text}", subject.url) for subject in report.subjects()]
    if not steps and job.domain:
        pages = open_pages(request, domains.named(job.domain).pages)
        steps = [Link(f"Go to {page.title}", reverse(page.route)) for page in pages[:1]]
    if not (form_class := _form_for(request, job)):
        return steps
    url = form_class.url(job.arguments)
    if job.state == Job.State.DONE and not job.is_preview:
        return [*steps, Link("Import another file", url)]
    given = {
        name: field.prepare_value(job.arguments[name])
        for name, field in form_class.base_fields.items()
        if name in stated(job.arguments)
    }
    return [Link("Upload the file again", f"{url}?{urlencode(given)}"), *steps]
