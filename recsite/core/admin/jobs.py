from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.views.decorators.http import require_POST
from unfold.decorators import display

from recsite.core import domains
from recsite.core.admin.base import SiteAdmin, watch
from recsite.core.errors import NotFoundError
from recsite.core.importing.reports import in_words
from recsite.core.models import Job
from recsite.core.snapshots import rebuilds

STATE_COLOURS = {"queued": "info", "running": "warning", "done": "success", "failed": "danger"}


@admin.register(Job)
class JobAdmin(SiteAdmin):
    list_display = ["title", "status", "created", "finished"]
    list_filter = ["state", "domain"]
    ordering = ["-created"]

    @display(description="State", label=STATE_COLOURS)
    def status(self, job: Job) -> str:
        return job.state

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        rebuild = self.page_url("rebuild/", require_POST(self.rebuild), "core_rebuild", "change")
        return [rebuild, *super().get_urls()]

    def rebuild(self, request: HttpRequest) -> HttpResponse:
        name = request.POST.get("domain")
        if name not in [domain.name for domain in domains.every()]:
            raise NotFoundError("There is no such recommender.")
        return watch(rebuilds.full_build.enqueue(domain=name))

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        job = self.viewed_object(request, object_id)
        figures = {
            name: in_words(value) for name, value in job.report.items() if name != "rejections"
        }
        return self.render_page(
            request,
            "core/job.html",
            job.title,
            job=job,
            colour=STATE_COLOURS[job.state],
            figures=figures,
            pages=domains.named(job.domain).pages[:1] if job.domain else [],
        )
