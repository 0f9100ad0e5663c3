"""From labelled data in any format to a .spacy file."""

from typing import Any

from spacy_wordclasses.counting.tokenizing import blank
from spacy_wordclasses.formats.docbin import docbin_bytes, is_docbin
from spacy_wordclasses.formats.files import find_files
from spacy_wordclasses.formats.labelled import read_data
from spacy_wordclasses.storage.outputs import PathLike, check_not_input, check_output, write_bytes
from spacy_wordclasses.support.progress import log


def convert(data: PathLike, output: PathLike, *, lang: str = "en", **reading: Any) -> None:
    """`data` is a file or folder. `reading` may have `format`, `columns` and `tag_column`."""
    check_not_input(output, find_files([data]))
    check_output(output, "a .spacy file", is_docbin)
    found = read_data(data, blank(lang), **reading)
    log.info(found.account())
    write_bytes(output, docbin_bytes(found.docs))
