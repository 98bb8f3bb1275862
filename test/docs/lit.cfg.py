"""Tests each page of the manual: see follow.py."""

import sys
from pathlib import Path

here = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path.insert(0, str(here))

config.name = "docs"
config.test_format = __import__("follow").Pages()
config.test_source_root = str(here)
lit_config.load_config(config, str(here.parent / "common.cfg.py"))
# A page shows a crash.
lit_config.load_config(config, str(here.parent / "lit/replay/lit.local.cfg"))
