"""Reads the command's verbs, options and standard programs from what it prints as help."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# The column at which CLI11 starts a description.
HELP_COLUMN = 30


@dataclass(frozen=True)
class Argument:
    """An option, or a positional argument."""

    names: list[str]
    value: str  # What it takes, as in FILE or static|dynamic; empty for a flag.
    choices: list[str]
    repeats: bool
    help: str


@dataclass(frozen=True)
class Verb:
    words: list[str]  # As in ["weft", "jobs", "fetch"].
    summary: str
    usage: str
    positionals: list[Argument]
    options: list[Argument]
    verbs: list["Verb"]

    def with_descendants(self) -> list["Verb"]:
        return [self, *(each for verb in self.verbs for each in verb.with_descendants())]


@dataclass(frozen=True)
class Program:
    name: str
    summary: str
    help: str
    parameters: list[str]


@dataclass(frozen=True)
class Command:
    version: str
    root: Verb
    programs: list[Program]


def output_of(command: Path, *words: str) -> str:
    return subprocess.run([command, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def section(text: str, heading: str) -> list[str]:
    found = re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    return found[1].splitlines() if found else []


def rows(text: str, heading: str) -> list[tuple[str, str]]:
    """The two columns of a section. Where the first is too wide, the second has the next line."""
    lines = section(text, heading)
    found = []
    while lines:
        line = lines.pop(0)
        if lines and lines[0].startswith(" " * HELP_COLUMN):
            found.append((line.strip(), lines.pop(0).strip()))
        else:
            found.append((line[:HELP_COLUMN].strip(), line[HELP_COLUMN:].strip()))
    return found


def read_argument(form: str, description: str) -> Argument:
    form, *relations = re.split(r" (?=Needs:|Excludes:)", form.replace(" REQUIRED", ""))
    names, _, value = form.removesuffix(" ...").partition(" ")
    listed = re.fullmatch(r"TEXT:\{(.*)\}", value)
    choices = listed[1].split(",") if listed else []
    if bounded := re.fullmatch(r"(\w+):\w+ in \[(\S+) - (\S+)\]", value):
        value = bounded[1]
    notes = [relation.replace(":", "").lower() for relation in relations]
    description = "; ".join([description, *notes])
    return Argument(names.split(","), "|".join(choices) or value, choices, form.endswith(" ..."), description)


def read_verb(command: Path, words: list[str]) -> Verb:
    # `weft cluster --help` would start MPI.
    text = output_of(command, "help", *words) if len(words) < 2 else output_of(command, *words, "--help")
    heading = re.match(r"(.+)\nUsage: (.+)\n", text)
    options = [read_argument(*row) for row in rows(text, "Options")]
    if not heading or not options or not all(name.startswith("-") for option in options for name in option.names):
        raise ValueError(f"the help of 'weft {' '.join(words)}' has a form that is not understood:\n{text}")
    positionals = [read_argument(*row) for row in rows(text, "Positionals")]
    verbs = [read_verb(command, [*words, name]) for name, _ in rows(text, "Subcommands")]
    return Verb(["weft", *words], heading[1], heading[2], positionals, options, verbs)


def read_program(command: Path, name: str, summary: str) -> Program:
    text = output_of(command, "help", name)
    parameters = [found[1] for line in section(text, "Parameters") if (found := re.match(r"  ([\w-]+)", line))]
    return Program(name, summary, text.partition("\n\n")[2], parameters)


def read_command(command: Path) -> Command:
    programs = [read_program(command, *line.split(maxsplit=1)) for line in output_of(command, "list").splitlines()]
    return Command(output_of(command, "--version").strip(), read_verb(command, []), programs)
