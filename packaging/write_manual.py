"""Writes the man page and the completions from the command's own help, so that they cannot drift from it."""

import argparse
from pathlib import Path

from command_help import read_command
from completions import bash_completions, zsh_completions
from man_page import man_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the built command")
    parser.add_argument("folder", type=Path, help="where to write weft.1, weft (bash) and _weft (zsh)")
    arguments = parser.parse_args()

    command = read_command(arguments.command)
    templates = Path(__file__).parent
    pages = {
        "weft.1": man_page(command),
        "weft": bash_completions(command, (templates / "template.bash").read_text(encoding="utf-8")),
        "_weft": zsh_completions(command, (templates / "template.zsh").read_text(encoding="utf-8")),
    }
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (arguments.folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
