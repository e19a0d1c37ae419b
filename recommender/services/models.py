from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommender.services.limits import CHECK_DETAIL_LENGTH, COUNTRY_LENGTH, LARGEST_ASN, WEIGHT
from recommender.services.serving.locations import Location
from recsite.core import limits
from recsite.core.ids import validate_id


def _text(length: int, name: str | None = None) -> models.CharField[str, str]:
    return models.CharField(name, max_length=length, blank=True, default="", db_default="")


def _degrees(most: int) -> models.FloatField[float | None, float | None]:
    within = [MinValueValidator(-most), MaxValueValidator(most)]
    return models.FloatField(null=True, blank=True, validators=within)


class Located(models.Model):
    """Only what was given. A GeoIP database fills in the rest when a model is built."""

    ip = _text(45, "IP address")
    asn = models.PositiveBigIntegerField(
        "AS number", null=True, blank=True, validators=[MaxValueValidator(LARGEST_ASN)]
    )
    country = _text(COUNTRY_LENGTH)
    latitude = _degrees(90)
    longitude = _degrees(180)
    # The details that the owner has emptied, with spaces between. Old rows do not fill them again.
    emptied = models.TextField(default="", db_default="", editable=False)

    class Meta:
        abstract = True

    @property
    def location(self) -> Location:
        return Location(self.ip, self.asn, self.country, self.latitude, self.longitude)


class Caller(Located):
    """Somebody who calls services, from one place."""

    public_id = models.CharField(
        "id", max_length=limits.ID_LENGTH, unique=True, validators=[validate_id]
    )

    def __str__(self) -> str:
        return self.public_id


class Service(Located):
    public_id = models.CharField("id", max_length=limits.ID_LENGTH, unique=True)
    url = _text(limits.URL_LENGTH, "URL")
    provider = _text(limits.ID_LENGTH)
    category = _text(limits.ID_LENGTH)
    enabled = models.BooleanField(default=True, db_default=True)
    weight = models.FloatField(
        default=1,
        db_default=1,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(WEIGHT)],
        help_text="Its share of the traffic among services that are about equally good."
        " With 0 it is a standby.",
    )

    class Meta:
        indexes = [
            models.Index(fields=["category"], name="services_by_category"),
            models.Index(fields=["id"], condition=models.Q(enabled=False), name="services_drained"),
        ]

    def __str__(self) -> str:
        return self.public_id

    @property
    def address(self) -> str:
        return self.url or self.public_id


class Category(models.Model):
    """The settings of the services that name it. Its name is case-folded."""

    # Folding can make three letters of one.
    name = models.CharField(max_length=3 * limits.ID_LENGTH, unique=True)
    public = models.BooleanField(default=False)
    check_path = _text(limits.URL_LENGTH)

    class Meta:
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name


class CheckStatus(models.Model):
    """What the site's own checks of a service come to."""

    class State(models.TextChoices):
        UP = "up"
        DOWN = "down"
        NOT_CHECKED = "not checked"

    service = models.OneToOneField(Service, models.CASCADE, primary_key=True, related_name="status")
    # If the service's address is no longer this one, the row says nothing.
    url = models.TextField()
    state = models.CharField(max_length=12, choices=State, default=State.NOT_CHECKED)
    since = models.DateTimeField()
    # Good checks in a row or, below 0, failed ones.
    streak = models.IntegerField(default=0)
    checked = models.DateTimeField()
    last_good = models.DateTimeField(null=True)
    detail = _text(CHECK_DETAIL_LENGTH)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.service} is {self.state}"


class Check(models.Model):
    """One of the site's own checks, kept for a day."""

    id = models.BigAutoField(primary_key=True)
    service = models.ForeignKey(Service, models.CASCADE)
    # Seconds since 1970.
    time = models.BigIntegerField(db_index=True)
    # Null if it failed.
    seconds = models.FloatField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"check of {self.service}"


class Measurement(models.Model):
    """One call. Rows are never changed, and writers take turns, so keys rise in commit order.

    That lets a worker catch up by reading the rows after its snapshot's last.
    """

    id = models.BigAutoField(primary_key=True)
    caller = models.ForeignKey(Caller, models.DO_NOTHING, db_constraint=False, db_index=False)
    service = models.ForeignKey(Service, models.DO_NOTHING, db_constraint=False)
    # Microseconds since 1970.
    time = models.BigIntegerField()
    # The time that it came with, if that was in the future. `time` is then when it arrived.
    stated_time = models.BigIntegerField(null=True)
    ok = models.BooleanField()
    response_time = models.FloatField(null=True)
    throughput = models.FloatField(null=True)
    # Tells a pair's calls at one time apart, so that sending them again stores nothing.
    fingerprint = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["caller", "id"], name="services_calls_of_caller"),
            models.Index(
                fields=["stated_time"],
                condition=models.Q(stated_time__isnull=False),
                name="services_calls_ahead",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["caller", "service", "time", "fingerprint"], name="services_call_once"
            )
        ]

    def __str__(self) -> str:
        return f"call of {self.service} by {self.caller}"


class Region(models.Model):
    """The name of a caller's region. Regions are redrawn at each build, so members hold it."""

    member = models.OneToOneField(Caller, models.CASCADE, primary_key=True)
    name = models.CharField(max_length=limits.ID_LENGTH)
    # Shared by those who were named together, since two regions may have the same name.
    naming = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name
