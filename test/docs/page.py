"""Reads a page: its fenced blocks with the comments before them, its links and its anchors.
As a command, it saves the blocks of a page that name a file."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"((?:^ *<!-- .* -->\n+)*)^( *)```(\w*)\n((?:.*\n)*?)\2```$", re.MULTILINE)


@dataclass
class Block:
    line: int
    language: str
    text: str
    marks: list[tuple[str, str]]  # `<!-- KIND: VALUE -->`, in order.

    def marked(self, kind: str) -> list[str]:
        return [value for key, value in self.marks if key == kind]

    def save(self, folder: Path) -> None:
        for name in self.marked("file"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(self.text)


class Page:
    def __init__(self, path: Path):
        text = path.read_text()
        self.path, self.prose = path, BLOCK.sub("", text)
        self.blocks = [
            Block(
                text.count("\n", 0, found.start(3)) + 1,
                found[3],
                re.sub(f"(?m)^{found[2]}", "", found[4]),
                re.findall(r"<!-- ([^:\n]*):? ?(.*) -->", found[1]),
            )
            for found in BLOCK.finditer(text)
        ]

    def spans(self) -> list[str]:
        return re.findall(r"`([^`]+)`", self.prose)

    def links(self) -> list[str]:
        """Those within the project."""
        return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    def anchors(self) -> set[str]:
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


if __name__ == "__main__":
    for block in Page(Path(sys.argv[1])).blocks:
        block.save(Path.cwd())
