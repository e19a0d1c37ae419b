"""What an import did."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.importing.sources import SourceFile
from recsite.core.models import ImportedFile


@dataclass
class ImportReport:
    stored: int = 0
    unchanged: int = 0
    skipped: int = 0
    rejected: int = 0
    # What the importer found or decided, such as the encoding or the rating scale.
    facts: dict[str, Any] = field(default_factory=dict)
    rejections: list[dict[str, Any]] = field(default_factory=list)

    def reject(self, file: str, line: int, reason: str) -> None:
        self.rejected += 1
        if len(self.rejections) < limits.REJECTIONS_LISTED:
            self.rejections.append({"file": file, "line": line, "reason": reason})

    def require_understood(self, name: str, understood: int | None = None) -> None:
        """An import that understood no row fails."""
        if self.stored + self.unchanged + self.skipped if understood is None else understood:
            return
        if not self.rejections:
            raise UserError(f"{name} has no rows.")
        first = self._in_order()[0]
        raise UserError(f"No row of {name} was understood. Line {first['line']}: {first['reason']}")

    def as_json(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name) for name in ("stored", "unchanged", "skipped", "rejected")
        }
        return counts | self.facts | {"rejections": self._in_order()}

    def lines(self) -> list[str]:
        lines = [
            f"{each['file']} line {each['line']}: {each['reason']}" for each in self._in_order()
        ]
        if unlisted := self.rejected - len(self.rejections):
            lines.append(f"… and {unlisted:,} more rejected rows")
        lines += [f"{name.capitalize()}: {in_words(value)}" for name, value in self.facts.items()]
        return [
            *lines,
            f"{self.stored:,} stored, {self.unchanged:,} unchanged, {self.skipped:,} skipped,"
            f" {self.rejected:,} rejected",
        ]

    def _in_order(self) -> list[dict[str, Any]]:
        return sorted(self.rejections, key=lambda each: (each["file"], each["line"]))


def in_words(value: Any) -> str:
    """A report's value on one line."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {in_words(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    if isinstance(value, float):
        return f"{value:,.4g}"
    return f"{value:,}" if type(value) is int else str(value)


def first_imported(file: SourceFile) -> datetime:
    """When this content was first imported. Undated rows take that time, so repeats are safe."""
    return first_seen(file.digest())


def first_seen(digest: str) -> datetime:
    """The same for any content, by its SHA-256."""
    return ImportedFile.objects.get_or_create(digest=digest)[0].first_imported
