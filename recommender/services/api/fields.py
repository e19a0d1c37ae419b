"""The fields that say where a caller or service is."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recommender.services.constants import OWN_ADDRESS
from recommender.services.serving.locations import parse_asn, parse_country, parse_ip
from recsite.core import limits


class ParsedField(serializers.CharField):
    """Optional text that a parser turns into its usual form."""

    def __init__(self, parse: Callable[[str], Any], meaning: str, **options: Any) -> None:
        super().__init__(required=False, allow_blank=True, **options)
        self.parse, self.meaning = parse, meaning

    def to_internal_value(self, data: Any) -> Any:
        try:
            return self.parse(super().to_internal_value(data))
        except ValueError:
            raise serializers.ValidationError(f"Give {self.meaning}.") from None


@extend_schema_field({"type": "integer", "nullable": True})
class AsnField(serializers.Field):
    def __init__(self) -> None:
        super().__init__(required=False, allow_null=True)

    def to_internal_value(self, data: Any) -> int:
        try:
            return parse_asn(str(data))
        except ValueError:
            raise serializers.ValidationError("Give an AS number, as in 7018 or AS7018.") from None

    def to_representation(self, value: int) -> int:
        return value


def ip_field() -> ParsedField:
    return ParsedField(parse_ip, "an IPv4 or IPv6 address")


def caller_ip_field() -> ParsedField:
    return ParsedField(
        lambda text: text if text == OWN_ADDRESS else parse_ip(text),
        f"an IPv4 or IPv6 address, or `{OWN_ADDRESS}`",
        help_text=f"`{OWN_ADDRESS}` is the address that this request comes from.",
    )


def country_field() -> ParsedField:
    return ParsedField(parse_country, "a country's two-letter code or its name")


def name_field() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=limits.ID_LENGTH)
