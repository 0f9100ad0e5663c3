"""Commands that prepare for training."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import spacy_wordclasses as api
from spacy_wordclasses.cli import options as opt
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log
from spacy_wordclasses.support.project_files import NAMES, project_folder


def convert(
    file: Annotated[Path, Argument(help="A labelled file, or a folder of them.")],
    output: opt.Output,
    lang: opt.Lang = "en",
    format: opt.DataFormat = None,
    columns: opt.Columns = None,
    tag_column: opt.TagColumn = None,
) -> None:
    """Turn labelled data into a .spacy file, and say what was understood."""
    api.convert(file, output, lang=lang, format=format, columns=columns, tag_column=tag_column)
    log.info(f"Wrote {output}.")


def project(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy out project.yml, the configs and the sample data."""
    if taken := [str(folder / name) for name in NAMES if (folder / name).exists()]:
        raise WordClassesError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    for source in map(project_folder().joinpath, NAMES):
        for file in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            write_bytes(folder / file.relative_to(project_folder()), file.read_bytes())
    log.info(f"Wrote {folder}. Run it with: spacy project run all {folder} --vars.data YOUR_DATA")


COMMANDS = (convert, project)
