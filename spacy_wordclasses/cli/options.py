"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Corpus = Annotated[
    list[Path],
    Argument(help="Files or folders: text, JSONL, CoNLL-U or .spacy; or saved count tables."),
]
ModelName = Annotated[str, Argument(help="A model file, or en-lda, en-brown or en-topical.")]
ModelOrPipeline = Annotated[str, Argument(help="A pipeline, a model file, or a bundled name.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Lang = Annotated[str, Option(help="The spaCy language whose tokenizer splits the text.")]
ModelLang = Annotated[
    str | None, Option(help="The spaCy language of the text. Default: the model's, or en.")
]
Pretokenized = Annotated[bool, Option("--pretokenized", help="Spaces already part the tokens.")]
Threads = Annotated[int | None, Option(help="Cores to use. Default: all.")]
Memory = Annotated[float | None, Option(help="Gigabytes to keep within. Default: all.")]
Scheduler = Annotated[str | None, Option(help="Count on the Dask cluster at this address.")]
Contexts = Annotated[
    list[str] | None,
    Option(help="windows (the default), or any of neighbours, topical and feature templates."),
]
MinCount = Annotated[
    int | None, Option(help="Leave out rarer words. Default: 5, or less for a small corpus.")
]
MinBigram = Annotated[int, Option(help="Leave out rarer bigrams.")]
DataFormat = Annotated[str | None, Option(help="The data's format. Default: what it looks like.")]
Columns = Annotated[
    str | None, Option(help="Names for a table's columns, such as form,lemma,tag or _,form,ner.")
]
TagColumn = Annotated[int | None, Option(help="The column of entity tags, from 1.")]
