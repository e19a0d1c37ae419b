"""What an import did."""

from dataclasses import dataclass, field
from typing import Any

from recsite.core import limits
from recsite.core.errors import UserError

# Names of facts.
SKIPS, IGNORED = "left out", "columns ignored"


@dataclass
class ImportReport:
    stored: int = 0
    unchanged: int = 0
    skipped: int = 0
    rejected: int = 0
    # What the importer found or decided, such as the encoding or the rating scale.
    facts: dict[str, Any] = field(default_factory=dict)
    rejections: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def reject(self, file: str, line: int, reason: str) -> None:
        self.rejected += 1
        if len(self.rejections) < limits.REJECTIONS_LISTED:
            self.rejections.append({"file": file, "line": line, "reason": reason})

    def skip(self, reason: str, count: int = 1) -> None:
        """Leave out rows that are sound, for a reason such as "on the watchlist"."""
        if count:
            self.skipped += count
            reasons = self.facts.setdefault(SKIPS, {})
            reasons[reason] = reasons.get(reason, 0) + count

    def note(self, sentence: str) -> None:
        """Point out something that may not be what the user meant."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def take_remarks(self, part: ImportReport) -> None:
        """Add what the report of one of several files says, but for the rows that it stored."""
        self.rejected += part.rejected
        self.rejections += part.rejections[: limits.REJECTIONS_LISTED - len(self.rejections)]
        for sentence in part.notes:
            self.note(sentence)
        for name, value in part.facts.items():
            if name == SKIPS:
                for reason, count in value.items():
                    self.skip(reason, count)
            elif name == IGNORED:
                self.facts[name] = list(dict.fromkeys([*self.facts.get(name, []), *value]))
            else:
                self.facts[name] = value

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
        notes = {"notes": self.notes} if self.notes else {}
        return counts | self.facts | notes | {"rejections": self._in_order()}

    def lines(self) -> list[str]:
        lines = [
            f"{each['file']} line {each['line']}: {each['reason']}" for each in self._in_order()
        ]
        if unlisted := self.rejected - len(self.rejections):
            lines.append(f"… and {unlisted:,} more rejected rows")
        for name, value in self.facts.items():
            if is_table(value):
                lines += [f"{name.capitalize()}:", *(f"  {in_words(row)}" for row in value)]
            else:
                lines.append(f"{name.capitalize()}: {in_words(value)}")
        return [
            *lines,
            *(f"Note: {sentence}" for sentence in self.notes),
            f"{self.stored:,} stored, {self.unchanged:,} unchanged, {self.skipped:,} skipped,"
            f" {self.rejected:,} rejected",
        ]

    def _in_order(self) -> list[dict[str, Any]]:
        return sorted(self.rejections, key=lambda each: (each["file"], each["line"]))


def is_table(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(row, dict) for row in value)


def in_words(value: Any) -> str:
    """A report's value on one line."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {in_words(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.4g}"
    return f"{value:,}" if type(value) is int else str(value)
