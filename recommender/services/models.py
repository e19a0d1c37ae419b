from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from recommender.services.limits import COUNTRY_LENGTH, LARGEST_ASN
from recsite.core import limits
from recsite.core.ids import validate_id


def _text(length: int, name: str | None = None) -> "models.CharField[str, str]":
    return models.CharField(name, max_length=length, blank=True, default="", db_default="")


def _degrees(most: int) -> "models.FloatField[float | None, float | None]":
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

    class Meta:
        abstract = True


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

    def __str__(self) -> str:
        return self.public_id


class Measurement(models.Model):
    """One call. Rows are never changed, and writers take turns, so keys rise in commit order.

    That lets a worker catch up by reading the rows after its snapshot's last.
    """

    id = models.BigAutoField(primary_key=True)
    caller = models.ForeignKey(Caller, models.DO_NOTHING, db_constraint=False, db_index=False)
    service = models.ForeignKey(Service, models.DO_NOTHING, db_constraint=False)
    # Microseconds since 1970.
    time = models.BigIntegerField()
    ok = models.BooleanField()
    response_time = models.FloatField(null=True)
    throughput = models.FloatField(null=True)
    # Tells a pair's calls at one time apart, so that sending them again stores nothing.
    fingerprint = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["caller", "id"], name="services_calls_of_caller")]
        constraints = [
            models.UniqueConstraint(
                fields=["caller", "service", "time", "fingerprint"], name="services_call_once"
            )
        ]

    def __str__(self) -> str:
        return f"call of {self.service} by {self.caller}"


class Region(models.Model):
    """A region's name. Regions are redrawn at each build, so it follows one of the members."""

    member = models.OneToOneField(Caller, models.CASCADE, primary_key=True)
    name = models.CharField(max_length=limits.ID_LENGTH)

    def __str__(self) -> str:
        return self.name
