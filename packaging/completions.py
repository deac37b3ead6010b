"""Completions for bash and zsh. Both offer the same things, which `kind_of` picks for each argument."""

import re
from enum import Enum
from shlex import quote

from command_help import Argument, Command, Verb


class Kind(Enum):
    CHOICE = "choice"
    PROGRAM = "program"
    PARAMETER = "parameter"
    DEVICE = "device"
    FILE = "file"
    FOLDER = "folder"
    TEXT = "text"


def kind_of(argument: Argument) -> Kind:
    if argument.choices:
        return Kind.CHOICE
    if argument.value.endswith(("FILE", "PEM")):
        return Kind.FILE
    if argument.value == "DIR":
        return Kind.FOLDER
    named = {"program": Kind.PROGRAM, "--set": Kind.PARAMETER, "--device": Kind.DEVICE}
    return named.get(argument.names[-1], Kind.TEXT)


def offer_of(argument: Argument) -> str:
    return quote(" ".join([kind_of(argument).value, *argument.choices]))


def bash_entries(verb: Verb) -> list[str]:
    """What may follow a verb: by its option's name, or by its place, where the last may stand for all the rest."""
    entries = {"options": quote(" ".join(name for option in verb.options for name in option.names))}
    if verb.verbs:
        entries["0"] = quote(" ".join(["verb", *(each.words[-1] for each in verb.verbs)]))
    for place, positional in enumerate(verb.positionals):
        entries["rest" if positional.repeats else str(place)] = offer_of(positional)
    entries |= {name: offer_of(option) for option in verb.options if option.value for name in option.names}
    return [f"[{quote(' '.join([*verb.words, key]))}]={offer}" for key, offer in entries.items()]


def bash_completions(command: Command, template: str) -> str:
    offers = [entry for verb in command.root.with_descendants() for entry in bash_entries(verb)]
    programs = [f"[{quote(each.name)}]={quote(' '.join(each.parameters))}" for each in command.programs]
    return template.replace("# OFFERS", "\n    ".join(offers)).replace("# PROGRAMS", "\n    ".join(programs))


def zsh_escaped(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def zsh_action(argument: Argument) -> str:
    actions = {Kind.CHOICE: f"({' '.join(argument.choices)})", Kind.FOLDER: "_files -/", Kind.TEXT: " "}
    kind = kind_of(argument)
    return f":{zsh_escaped(argument.value or argument.names[0])}:{actions.get(kind, f'_weft_offer_{kind.value}')}"


def zsh_function(verb: Verb) -> str:
    name = "_" + "_".join(verb.words)
    forms = [
        f"{'*' * option.repeats}{word}{'=' * (bool(option.value) and word.startswith('--'))}"
        f"[{zsh_escaped(option.help)}]{zsh_action(option) if option.value else ''}"
        for option in verb.options
        for word in option.names
    ]
    forms += ["*" * positional.repeats + zsh_action(positional) for positional in verb.positionals]
    if verb.verbs:
        forms += [":verb:->verb", "*::argument:->argument"]
    call = " \\\n    ".join(["_arguments", *map(quote, forms)])
    if not verb.verbs:
        return f"{name}() {{\n  {call}\n}}\n"
    verbs = " ".join(quote(f"{each.words[-1]}:{each.summary}") for each in verb.verbs)
    return f"""{name}() {{
  local context state state_descr line
  local -A opt_args
  local -a verbs=({verbs})
  {call} && return
  case $state in
    verb) _describe verb verbs ;;
    argument) (( $+functions[{name}_$words[1]] )) && {name}_$words[1] ;;
  esac
}}
"""


def zsh_completions(command: Command, template: str) -> str:
    summaries = [quote(f"{each.name}:{each.summary}") for each in command.programs]
    parameters = [f"{quote(each.name)} {quote(' '.join(each.parameters))}" for each in command.programs]
    template = template.replace("# PROGRAMS", "\n    ".join(summaries))
    template = template.replace("# PARAMETERS", "\n    ".join(parameters))
    return template.replace("# VERBS", "\n".join(map(zsh_function, command.root.with_descendants())))
