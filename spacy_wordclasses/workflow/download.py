"""Downloading public data sets into data folders.

`spacy project assets` is not used: it exits with 0 on a missing file or a wrong checksum, and
never replaces a corrupt one.
"""

import hashlib
import subprocess
import sys
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import srsly

from spacy_wordclasses.storage.inputs import Shard, read_blocks
from spacy_wordclasses.storage.outputs import write_bytes
from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.support.progress import log, progress_bar

_TRIES = 5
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


def _fetch(address: str, draft: Path) -> bool:
    """Add to `draft` what it lacks. Returns whether the server sent all that it had."""
    have = draft.stat().st_size if draft.exists() else 0
    request = Request(address, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        with (
            urlopen(request, timeout=60) as response,
            draft.open("ab" if response.status == 206 else "wb") as file,
            progress_bar(address.rsplit("/")[-1], response.length, "B") as bar,
        ):
            while block := response.read1(2**20):
                bar.update(file.write(block))
            return not response.length
    except HTTPError as error:
        if error.code == 416:  # the draft is as long as the file
            return True
        raise WordClassesError(f"Cannot download {address}: {error}.") from error
    except (OSError, HTTPException) as error:
        if draft.exists() and draft.stat().st_size > have:
            return False
        raise WordClassesError(f"Cannot download {address}: {error}.") from error


def _download_one(address: str, target: Path, md5: str | None) -> None:
    """A download that is cut stays beside the target, and is taken up where it stopped."""
    draft = target.with_name(f".part.{target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not any(_fetch(address, draft) for _ in range(_TRIES)):
        raise WordClassesError(f"The download of {address} keeps being cut. Run again to go on.")
    if not _is_sound(draft, md5):
        draft.unlink()
        raise WordClassesError(f"What {address} sent fails its checksum.")
    draft.replace(target)
    log.info(f"Wrote {target}.")


def read_sources(file: str) -> list[Source]:
    """A JSON list of [path, address, MD5 or null]; with no file, the public data."""
    return [Source(*item) for item in srsly.read_json(file)] if file else SOURCES


def download(folder: Path, mirror: str = "", sources: list[Source] = SOURCES) -> None:
    """Fetch what is missing or damaged. A `mirror` takes the place of "https:/" in each address."""
    for name, address, md5 in sources:
        if not _is_sound(folder / name, md5):
            address = address.replace("https:/", mirror.rstrip("/"), 1) if mirror else address
            _download_one(address, folder / name, md5)


def run_all(output: Path, configs: Path, variables: dict[str, str]) -> None:
    """Run `all` on each language's data.

    weasel remembers one run of each step, so each language has a project of its own.
    """
    for data in sorted(filter(Path.is_dir, (output / "data").iterdir())):
        own = (output / data.name).resolve()
        write_bytes(own / "project.yml", Path("project.yml").read_bytes())
        paths = {"data": data.resolve(), "output": own, "configs": configs.resolve()}
        settings = variables | paths | {"lang": data.name}
        options = [f"--vars.{name}={value}" for name, value in settings.items()]
        if subprocess.run(
            [sys.executable, "-m", "spacy", "project", "run", "all", own, *options]
        ).returncode:
            raise WordClassesError(f"The workflow failed on {data}.")
