"""A lit format in which a test is a page of the manual, followed from top to bottom in a folder
that looks like a clone. test/README.md says what happens to each kind of block."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import lit.formats
import lit.Test
from page import Block, Page
from scenes import SCENES, Scene

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
MARKS = {"setup", "file", "then", "not run"}
SHOWN_ONLY = {"", "text", "c", "cmake", "json", "mlir", "python"}
REFUSED = 2
# Whatever a fragment names must be there.
STRICT = """local globals = _ENV
local _ENV = setmetatable({}, { __index = function(_, name)
  return globals[name] or error("no " .. name .. " here", 2)
end })"""


class Fault(Exception):
    pass


def all_pages() -> list[Path]:
    return [ROOT / "README.md", ROOT / "test/README.md", *sorted(ROOT.glob("docs/*.md"))]


def shows(output: str, expected: list[str]) -> bool:
    """Whether the output has these lines, in order. `...` stands for anything."""
    lines = iter(line.strip() for line in output.splitlines())
    patterns = (".*".join(map(re.escape, line.strip().split("..."))) for line in expected)
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


class Reader:
    def __init__(self, page: Page, folder: Path, build: Path, config):
        self.page, self.folder = page, folder
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build/bin").mkdir(parents=True)
        for name in ("kiln", "kiln-run"):
            (folder / "build/bin" / name).symlink_to(HERE / "hurry")
        python = shutil.which(dict(config.substitutions)["%numpy_python"])
        (folder / "build/bin/python3").write_text(f'#!/bin/sh\nexec {python} "$@"\n')
        (folder / "build/bin/python3").chmod(0o755)
        path = f"{folder}/build/bin{os.pathsep}{config.environment['PATH']}"
        own = {"PATH": path, "HOME": folder, "ROOT": ROOT, "BUILD": build}
        self.environment = config.environment | {name: str(value) for name, value in own.items()}

    def run(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def must_run(self, *words: str | Path) -> str:
        done = self.run(*words)
        if done.returncode:
            raise Fault(f"{words[-1]}\nexited with {done.returncode}:\n{done.stdout[-3000:]}")
        return done.stdout

    # Commands

    def check_flags(self, command: str) -> None:
        """Of a command that is not run. With --help, kiln reads its flags and does no more."""
        self.must_run("bash", "-n", "-c", command)
        for part in re.split(r"&&|\|", command):
            program, *words = shlex.split(part, comments=True) or [""]
            if Path(program).name in ("kiln", "kiln-run"):
                self.must_run(Path(program).name, *words, "--help")
            elif program == "./dev" and f"command_{words[0]}()" not in (ROOT / "dev").read_text():
                raise Fault(f"./dev has no command '{words[0]}'")

    def runnable(self, block: Block, command: str) -> bool:
        for reason in block.marked("not run"):
            only = re.match(r"`(.*?)`", reason)
            if not only or only[1] in command:
                self.check_flags(command)
                return False
        return True

    def follow_sh(self, block: Block, setup: str) -> None:
        commands = block.text.replace("\\\n", "").splitlines()
        script = "\n".join(command for command in commands if self.runnable(block, command))
        self.must_run("bash", "-eu", "-o", "pipefail", "-c", setup + script)

    def follow_console(self, block: Block, setup: str) -> None:
        turns = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text.replace("\\\n", ""), re.M)
        for command, expected in turns:
            if not self.runnable(block, command):
                continue
            done = self.run("bash", "-eu", "-c", setup + command)
            may_fail = "error: " in expected
            if bool(done.returncode) != may_fail or not shows(done.stdout, expected.splitlines()):
                raise Fault(f"{command}\nexited with {done.returncode}, and showed:\n{done.stdout}")

    # Scripts

    def stage(self, scene: Scene, code: str) -> subprocess.CompletedProcess[str]:
        model = [f"examples/{scene.model}"]
        if scene.model.startswith("@"):
            model = [str(HERE / "scenes.mlir"), f"--function={scene.model[1:]}"]
        model += [*scene.flags, "--replay-dir=.refused"]
        if re.search(r"^return (function|\{|M$)", code, re.MULTILINE):
            (self.folder / ".script.lua").write_text(code)
            return self.run("kiln", "run", *model, "-s", ".script.lua", "--check", "--output=")
        body = "\n".join([STRICT, scene.before, ";", code, scene.after])
        return self.run("kiln", "opt", *model, "-o", "/dev/null", "-e", body)

    def follow_lua(self, block: Block) -> None:
        refusals = []
        for scene in sorted(SCENES, key=lambda scene: -scene.relevance(block.text)):
            done = self.stage(scene, block.text)
            if done.returncode == 0:
                return
            if done.returncode != REFUSED:
                raise Fault(f"on {scene.model} it exited with {done.returncode}:\n{done.stdout}")
            refusals += [f"{scene.model}: {why}" for why in re.findall("error: (.*)", done.stdout)]
        raise Fault("it works in none of test/docs/scenes.py:\n" + "\n".join(refusals[:4]))

    # The page

    def follow(self, block: Block) -> None:
        if any(kind not in MARKS or not value for kind, value in block.marks):
            raise Fault(f"a comment before a block is one of {sorted(MARKS)}, a colon and a text")
        setup = "".join(f"{command}\n" for command in block.marked("setup"))
        block.save(self.folder)
        if block.language == "sh":
            self.follow_sh(block, setup)
        elif block.language == "console":
            self.follow_console(block, setup)
        elif block.language == "lua":
            if not block.marked("not run"):
                self.follow_lua(block)
        elif block.language not in SHOWN_ONLY or block.text.startswith(("$ ", "kiln ")):
            raise Fault("commands go in an `sh` or `console` block, and scripts in a `lua` one")
        for command in block.marked("then"):
            self.must_run("bash", "-eu", "-c", command)

    def check_span(self, span: str) -> None:
        """The flags of a command in the running text."""
        command = re.match(r"kiln ([a-z]+) ", span)
        flags = set(re.findall(r" (--[a-z][\w-]*)", span)) - {"--help"}
        if command and flags:
            known = re.findall(r"--[\w-]+", self.must_run("kiln", command[1], "--help"))
            if not flags <= set(known):
                raise Fault(f"'kiln {command[1]}' has no {', '.join(flags - set(known))}")

    def check_link(self, link: str) -> None:
        name, _, anchor = link.partition("#")
        target = self.page.path.parent / name if name else self.page.path
        if not target.exists() or (anchor and anchor not in Page(target).anchors()):
            raise Fault("the link leads nowhere")

    def check_index(self, index: Path) -> None:
        listed = {(ROOT / link.partition("#")[0]).resolve() for link in Page(index).links()}
        if self.page.path not in {index, *listed}:
            raise Fault("the index does not list this page")

    def faults(self) -> list[str]:
        checks = [(f"line {block.line}", self.follow, block) for block in self.page.blocks]
        checks += [(span, self.check_span, span) for span in sorted(set(self.page.spans()))]
        checks += [(link, self.check_link, link) for link in self.page.links()]
        checks += [("README.md", self.check_index, ROOT / "README.md")]
        found = []
        for where, check, subject in checks:
            try:
                check(subject)
            except Fault as fault:
                found.append(f"{self.page.path.name}, {where}: {fault}")
        return found


class Pages(lit.formats.TestFormat):
    def getTestsInDirectory(self, suite, path_in_suite, lit_config, config):
        for page in [] if path_in_suite else all_pages():
            yield lit.Test.Test(suite, page.relative_to(ROOT).parts, config)

    def execute(self, test, lit_config):
        page = Page(ROOT.joinpath(*test.path_in_suite))
        build = ROOT / lit_config.params.get("build", "build")
        faults = Reader(page, Path(test.getExecPath()), build, test.config).faults()
        return lit.Test.Result(lit.Test.FAIL if faults else lit.Test.PASS, "\n\n".join(faults))
