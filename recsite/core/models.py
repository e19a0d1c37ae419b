import uuid
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


class ApiKey(models.Model):
    class Scope(models.TextChoices):
        READ = "read"
        WRITE = "write", "Read and write"
        PROBE = "probe", "Probe: only what a monitoring agent needs"

    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.READ)
    prefix = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(default=timezone.now, editable=False)
    revoked = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name


class Counter(models.Model):
    """Gives each write its log position. Its row lock makes them commit in that order."""

    domain = models.CharField(max_length=20, primary_key=True)
    position = models.BigIntegerField(default=0)
    newest_snapshot = models.BigIntegerField(default=0)
    # The log holds every later change. No snapshot from before this position may serve.
    floor = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.domain} at {self.position}"


class Change(models.Model):
    """What one write touched."""

    pk = models.CompositePrimaryKey("domain", "position")
    domain = models.CharField(max_length=20)
    position = models.BigIntegerField()
    touched = models.JSONField()
    size = models.IntegerField()
    needs_rebuild = models.BooleanField()
    created = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.domain} change {self.position}"


class Snapshot(models.Model):
    """A published file of arrays, which holds every change up to its log position."""

    domain = models.CharField(max_length=20)
    position = models.BigIntegerField()
    format_version = models.IntegerField()
    file = models.CharField(max_length=100)
    size = models.BigIntegerField()
    checksum = models.CharField(max_length=32)
    layout = models.JSONField()
    summary = models.JSONField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.file


# Without the first test, `exclude` would also drop the jobs that lack the key.
IS_PREVIEW = models.Q(arguments__has_key="dry_run", arguments__dry_run=True)
UPLOAD_AWAITS_ANSWER = timedelta(hours=2)


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=100)
    title = models.CharField(max_length=300)
    domain = models.CharField(max_length=20, blank=True)
    arguments = models.JSONField(default=dict)
    upload = models.CharField(max_length=300, blank=True)
    file_name = models.CharField(max_length=255, blank=True)
    requested_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    # Of the jobs with one mutex, such as a recommender's builds, only one runs at a time.
    mutex = models.CharField(max_length=300, blank=True)
    # Equal requests have one fingerprint, and share a job while it waits.
    fingerprint = models.CharField(max_length=64, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    step = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(null=True)
    report = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    # Only the latest attempt holds the lease. A waiting job is sent again when it runs out.
    attempt = models.IntegerField(default=0)
    lease_until = models.DateTimeField()
    created = models.DateTimeField(default=timezone.now, db_index=True)
    finished = models.DateTimeField(null=True)
    # Somebody has been erased since the job was asked for.
    may_name_erased = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["mutex"],
                condition=models.Q(state="running") & ~models.Q(mutex=""),
                name="one_running_job_per_mutex",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def keeping_upload(cls) -> models.QuerySet[Job]:
        """The console's previews and failed imports, which can go on without a second upload."""
        return cls.objects.exclude(upload="").filter(
            IS_PREVIEW & models.Q(state=cls.State.DONE) | models.Q(state=cls.State.FAILED),
            requested_by__isnull=False,
            finished__gt=timezone.now() - UPLOAD_AWAITS_ANSWER,
        )

    @property
    def public_state(self) -> str:
        """Programs wait until a job is done or has failed, so the API knows no other end."""
        return Job.State.FAILED if self.state == Job.State.CANCELLED else self.state

    @property
    def is_preview(self) -> bool:
        return bool(self.arguments.get("dry_run"))

    @property
    def is_over(self) -> bool:
        return self.state not in (Job.State.QUEUED, Job.State.RUNNING)


class ImportedFile(models.Model):
    """When a file's content was first imported, which dates its undated rows."""

    digest = models.CharField(max_length=64, primary_key=True)
    first_imported = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.digest


class SentForm(models.Model):
    """A console form that has acted, and the page that shows what it did."""

    digest = models.CharField(max_length=64, primary_key=True)
    location = models.TextField()
    sent = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.digest
