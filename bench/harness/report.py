"""Prints Markdown tables row by row, and keeps their unrounded figures for JSON."""

import json
import math
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness import machine

JSON_VERSION = 1
Cell = float | str | None

# How a column prints its numbers. TEXT and FIGURE give three significant digits, or whole numbers.
TEXT = FIGURE = ""
RATIO, SHARE, COUNT = ".2f", ".0%", ",.0f"


def shown(cell: Cell, form: str = FIGURE) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    decimals = max(0, 2 - math.floor(math.log10(abs(cell) or 1)))
    return format(cell, form or f".{decimals}f")


@dataclass
class Table:
    title: str
    columns: Mapping[str, str]  # Each heading, and its form.
    rows: list[dict[str, Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def row(self, *cells: Cell) -> None:
        self.rows.append(dict(zip(self.columns, cells, strict=True)))
        print(f"| {' | '.join(map(shown, cells, self.columns.values()))} |", flush=True)

    def note(self, text: str) -> None:
        """After the last row."""
        self.notes.append(text)
        print(f"\n{text}", flush=True)


class Report:
    def __init__(self, threads: int) -> None:
        self.hardware, self.threads = machine.describe(), threads
        self.tables: list[Table] = []
        self.misses: list[str] = []

    def table(self, title: str, columns: Mapping[str, str]) -> Table:
        cores = f"{self.threads} core{'s' * (self.threads > 1)}"
        print(f"\n### {title}\n\nOn {cores} of {self.hardware}.\n")
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
        self.tables.append(Table(title, columns))
        return self.tables[-1]

    def miss(self, text: str) -> None:
        """A figure that is missing, or short of its goal. The run goes on, and ends with 1."""
        self.misses.append(text)
        print(f"bench: {text}", file=sys.stderr, flush=True)

    def write_json(self, path: Path) -> None:
        tables = [asdict(table) | {"columns": list(table.columns)} for table in self.tables]
        whole = {"version": JSON_VERSION, "hardware": self.hardware, "threads": self.threads}
        path.write_text(json.dumps(whole | {"tables": tables, "misses": self.misses}, indent=2))
