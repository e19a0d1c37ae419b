"""The filters and paging of ranked answers, as a query and as a body."""

import re
from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from recommender.movies import limits
from recsite.core.api.fields import IdField, StrictSerializer
from recsite.core.limits import RESULTS, ROWS_PER_REQUEST

MEANINGS = {
    "genres": "Only movies with any of these genres.",
    "exclude_genres": "No movie with any of these genres.",
    "tags": "Only movies with all of these tags.",
    "exclude_tags": "No movie with any of these tags.",
    "exclude": "None of these movies.",
}
# A query names each list in the singular, since it may repeat the name.
BODY_NAMES = {name.removesuffix("s"): name for name in MEANINGS if name.endswith("s")}
# A comma before a space is part of a tag, as in "Robert Downey, Jr.".
BETWEEN_TAGS = ",(?! )"


class QueryListField(serializers.ListField):
    """An option that may be repeated, or hold several values with commas between them."""

    def __init__(self, name: str, **options: Any) -> None:
        child = serializers.CharField(trim_whitespace=False)
        super().__init__(child=child, required=False, help_text=MEANINGS[name], **options)
        self.name = name

    def to_internal_value(self, data: Any) -> list[str]:
        texts = super().to_internal_value(data)
        separator = BETWEEN_TAGS if self.name.endswith("tags") else ","
        values = [value for text in texts for value in re.split(separator, text)]
        # Where any value may match, the whole text can stand for one that holds a comma.
        return values if self.name == "tags" else list(dict.fromkeys(values + texts))


def _in_query(name: str) -> QueryListField:
    return QueryListField(name, source=name, max_length=limits.FILTER_NAMES)


def _in_body(name: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=limits.FILTER_NAMES,
        help_text=MEANINGS[name],
    )


class Years(StrictSerializer):
    year_from = serializers.IntegerField(required=False, min_value=0, max_value=limits.YEAR)
    year_to = serializers.IntegerField(required=False, min_value=0, max_value=limits.YEAR)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("year_from", 0) > given.get("year_to", limits.YEAR):
            raise serializers.ValidationError("year_from is after year_to.")
        return given


class FiltersQuery(Years):
    genre = _in_query("genres")
    exclude_genre = _in_query("exclude_genres")
    tag = _in_query("tags")
    exclude_tag = _in_query("exclude_tags")
    exclude = QueryListField("exclude")


class Window(StrictSerializer):
    limit = serializers.IntegerField(
        required=False, min_value=1, max_value=RESULTS, help_text="By default, 10."
    )
    offset = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=limits.RANKED_DEPTH,
        help_text=f"How many to skip. With the limit, at most {limits.RANKED_DEPTH:,}.",
    )


class RankingQuery(Window, FiltersQuery):
    pass


class RankingSerializer(Window, Years):
    genres = _in_body("genres")
    exclude_genres = _in_body("exclude_genres")
    tags = _in_body("tags")
    exclude_tags = _in_body("exclude_tags")
    exclude = serializers.ListField(
        child=IdField(), required=False, max_length=ROWS_PER_REQUEST, help_text=MEANINGS["exclude"]
    )

    def to_internal_value(self, data: Any) -> Any:
        """The names of a query work here too, with one value or a list."""
        if isinstance(data, Mapping):
            data = dict(data)
            for name, plural in BODY_NAMES.items():
                if name in data and plural not in data:
                    value = data.pop(name)
                    data[plural] = [value] if isinstance(value, str) else value
        return super().to_internal_value(data)
