"""check_numbers.py PAGE: each `[NUMBER](FILE "NAME")` must be what the C file defines NAME as."""

import re
import sys
from pathlib import Path

UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
MEANINGS = {"INT64_C": int, "INT32_MAX": (1 << 31) - 1, "MIB": 1 << 20}


def stated(text):
    digits, _, unit = text.replace(",", "").partition(" ")
    base, _, power = digits.partition("^")
    return int(base) ** int(power or 1) * UNITS.get(unit, 1)


def defined(source, name):
    found = re.search(rf"(?:#define {name} |\b{name}(?:\[\d+\])? = )([^,;}}\n]+)", source)
    if not found:
        return "not defined there"
    value = eval(found[1].replace("sizeof(runtime_slot)", "8"), MEANINGS)
    return ord(value[-1]) if isinstance(value, str) else value  # A magic ends with its version.


page = Path(sys.argv[1])
links = re.findall(r'\[([^\]]+)\]\((\S+) "(\w+)"\)', page.read_text())
wrong = [
    f"{page.name} says {text} for {name} in {path}, but it is {value}"
    for text, path, name in links
    if (value := defined((page.parent / path).read_text(), name)) != stated(text)
]
sys.exit("\n".join(wrong) or (0 if links else "the page links no number"))
