"""The man page."""

from command_help import Argument, Command, Verb

CLOSING = """\
.SH EXIT STATUS
0 for success, 2 for a fault in the arguments or an input file, and 1 for a failure while running.
.SH SEE ALSO
.BR mpirun (1),
and the manual in the docs folder of Weft's source, where command.md lists the environment variables.
"""


def escaped(text: str) -> str:
    """Text that roff prints as it is, even at the start of a line."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + "".join(each if each.isascii() else rf"\[u{ord(each):04X}]" for each in text)


def argument_lines(argument: Argument) -> list[str]:
    value = rf" \fI{escaped(argument.value)}\fR" if argument.value else ""
    return [".TP", rf"\fB{escaped(', '.join(argument.names))}\fR{value}", escaped(argument.help)]


def verb_lines(verb: Verb) -> list[str]:
    arguments = verb.positionals + [option for option in verb.options if "--help" not in option.names]
    lines = [f".SS {escaped(verb.usage)}", escaped(verb.summary + ".")]
    return lines + [line for argument in arguments for line in argument_lines(argument)]


def man_page(command: Command) -> str:
    root, *verbs = command.root.with_descendants()
    lines = [f'.TH WEFT 1 "" "{command.version}" "User Commands"', ".SH NAME", r"weft \- run array programs"]
    lines += [".SH SYNOPSIS", escaped(root.usage), ".SH DESCRIPTION", escaped(root.summary), ".SH OPTIONS"]
    lines += [line for option in root.options for line in argument_lines(option)]
    lines += [".SH SUBCOMMANDS", *(line for verb in verbs for line in verb_lines(verb)), ".SH STANDARD PROGRAMS"]
    for program in command.programs:
        lines += [f".SS {escaped(program.name)}", escaped(program.summary + "."), ".PP", ".nf"]
        lines += [*map(escaped, program.help.splitlines()), ".fi"]
    return "\n".join(lines) + "\n" + CLOSING
