"""The `wordclasses` command."""

from typing import Any

import typer

from spacy_wordclasses.cli import induction, models, tasks
from spacy_wordclasses.support.progress import run_reporting

app = typer.Typer(
    help="Induce word classes from text, look at them, and train pipelines on them.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (*tasks.COMMANDS, *induction.COMMANDS, *models.COMMANDS):
    app.command(command.__name__.rstrip("_"))(command)


def main() -> None:
    group: Any = typer.main.get_command(app)
    options = {
        parameter.name.rstrip("_"): parameter.opts[0]
        for command in group.commands.values()
        for parameter in command.params
        if parameter.param_type_name == "option"
    }
    run_reporting(lambda: group(prog_name="wordclasses"), options)
