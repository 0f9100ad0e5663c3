"""Downloading public data sets into data folders.

`spacy project assets` is not used: it exits with 0 on a missing file or a wrong checksum, and
never replaces a corrupt one.
"""

import hashlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from spacy_wordclasses.storage.inputs import Shard, read_blocks
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log, progress_bar
from spacy_wordclasses.workflow.layout import scratch

_GITHUB = "https://raw.githubusercontent.com"
_EWT = f"{_GITHUB}/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8"
_SEQUOIA = (
    f"{_GITHUB}/UniversalDependencies/UD_French-Sequoia/0e45d60d0d6fc41cc4a7a33e33afa8f0a72066d4"
)
_SEMEVAL = (
    f"{_GITHUB}/sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus"
)
_WNUT = f"{_GITHUB}/leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603"
_NEWS = "https://data.statmt.org/news-crawl/{0}/news.2007.{0}.shuffled.deduped.gz"


class Source(NamedTuple):
    path: str
    address: str
    md5: str | None


SOURCES = [
    Source("en/text/news.txt.gz", _NEWS.format("en"), None),
    Source("en/ner/train.conll", f"{_WNUT}/wnut17train.conll", "c213127d9438fb2c64fe0fabe8644489"),
    Source("en/ner/dev.conll", f"{_WNUT}/emerging.dev.conll", "29ad3845ac26a060fa3eecce3eb6c0fb"),
    Source(
        "en/ner/test.conll", f"{_WNUT}/emerging.test.annotated", "811aac4001facfa08a1b56ee0a9c094a"
    ),
    Source(
        "en/morphology/train.conllu",
        f"{_EWT}/en_ewt-ud-train.conllu",
        "fa9865539033efcf99ea90f8b93d6646",
    ),
    Source(
        "en/morphology/dev.conllu",
        f"{_EWT}/en_ewt-ud-dev.conllu",
        "cb1da95ff28a449cb9bc286c922e15e1",
    ),
    Source(
        "en/morphology/test.conllu",
        f"{_EWT}/en_ewt-ud-test.conllu",
        "01630da0129f8600ef761dbcfd18b9e2",
    ),
    Source(
        "en/relations/train.txt",
        f"{_SEMEVAL}/SemEval2010_task8_training/TRAIN_FILE.TXT",
        "00313246d2c0987371ec18478a69ebdc",
    ),
    Source(
        "en/relations/test.txt",
        f"{_SEMEVAL}/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT",
        "992ced37aa4d4da04eba94ad29639b18",
    ),
    Source("fr/text/news.txt.gz", _NEWS.format("fr"), None),
    Source(
        "fr/morphology/train.conllu",
        f"{_SEQUOIA}/fr_sequoia-ud-train.conllu",
        "f94ba492f910c9ab867a3f67b472dd2c",
    ),
    Source(
        "fr/morphology/dev.conllu",
        f"{_SEQUOIA}/fr_sequoia-ud-dev.conllu",
        "5c606f80b13ca6935ad74b7459c54b3c",
    ),
    Source(
        "fr/morphology/test.conllu",
        f"{_SEQUOIA}/fr_sequoia-ud-test.conllu",
        "cd00903569177b97a42bf4e4b7143db3",
    ),
]


def _is_sound(path: Path, md5: str | None) -> bool:
    """By the checksum or, for the news text, whose own is not published, by gzip's."""
    if md5:
        return path.is_file() and hashlib.md5(path.read_bytes()).hexdigest() == md5
    try:
        return sum(len(block) for _, block in read_blocks(Shard(path))) > 1
    except WordClassesError:
        return False


def _fetch(address: str, path: Path) -> None:
    try:
        with (
            urlopen(address, timeout=60) as response,
            path.open("wb") as file,
            progress_bar(address.rsplit("/")[-1], response.length, "B") as bar,
        ):
            while block := response.read(2**20):
                bar.update(file.write(block))
    except (OSError, HTTPException) as error:
        raise WordClassesError(f"Cannot download {address}: {error}.") from error


def download(folder: Path, mirror: str = "", sources: list[Source] = SOURCES) -> None:
    """Fetch what is missing or damaged. A `mirror` takes the place of "https:/" in each address."""
    for name, address, md5 in sources:
        if not _is_sound(target := folder / name, md5):
            address = address.replace("https:/", mirror.rstrip("/"), 1) if mirror else address
            with scratch(target) as drafts:
                _fetch(address, drafts / target.name)
                if not _is_sound(drafts / target.name, md5):
                    raise WordClassesError(f"What {address} sent fails its checksum.")
                (drafts / target.name).replace(target)
            log.info(f"Wrote {target}.")
