"""Writes docs/cli.md from the commands' own help: python -m tests.cli_reference"""

import argparse

from sitebee.cli.parser import SITE_OPTIONS, build_parser
from tests.conftest import ROOT

PATH = ROOT / "docs" / "cli.md"
INTRODUCTION = """# Commands

Every command takes `--data DIR` and `--help`. It exits with 0 on success, 1 when it failed, and 2 for a
mistake in its arguments. `python -m tests.cli_reference` writes this page.
"""


def commands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child in action.choices.values():
                yield from [child] if child.epilog else commands(child)


def example(command):
    return command.epilog.removeprefix("example:").strip()


def reference():
    sections, described = [INTRODUCTION], {}
    for command in commands(build_parser()):
        rows, shared = [], {}
        for action in command._actions:
            if action.help == argparse.SUPPRESS:
                continue
            value = "\\|".join(action.choices) if action.choices else (action.metavar or "").replace("|", "\\|")
            name = " ".join(filter(None, [", ".join(action.option_strings), value]))
            # Site options, which several commands take, are described once.
            first = described.setdefault((name, action.help), command.prog) if action.help else command.prog
            if first != command.prog and action.dest in SITE_OPTIONS:
                shared.setdefault(first, []).append(f"`{action.option_strings[0]}`")
            else:
                rows.append(f"| `{name}` | {action.help or ''} |")
        rows += (f"| {', '.join(names)} | as for `{first}` |" for first, names in shared.items())
        table = "\n".join(["", "| argument | meaning |", "|---|---|", *rows, ""]) if rows else ""
        sections.append(f"## {command.prog}\n\n{command.description}\n\n```sh\n{example(command)}\n```\n{table}")
    return "\n".join(sections)


if __name__ == "__main__":
    PATH.write_text(reference(), "utf-8")
