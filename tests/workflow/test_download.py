import gzip
import hashlib
import lzma
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.workflow.download import SOURCES, Source, download

FILES = {"train": b"Ada\tB-PER\n", "news.gz": gzip.compress(b"Some news.\n")}
WANTED = [
    Source("en/ner/train.txt", "https://host/train", hashlib.md5(FILES["train"]).hexdigest()),
    Source("en/text/news.txt.gz", "https://host/news.gz", None),
]


@pytest.fixture
def fetch(tmp_path):
    """Downloads WANTED from a local server of FILES."""
    (tmp_path / "host").mkdir()
    for name, content in FILES.items():
        (tmp_path / "host" / name).write_bytes(content)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield partial(download, tmp_path / "data", f"http://127.0.0.1:{server.server_port}", WANTED)
        server.shutdown()


def test_a_damaged_file_is_fetched_again_and_a_sound_one_is_not(fetch, tmp_path):
    fetch()
    (tmp_path / "data/en/ner/train.txt").write_text("damaged")
    (tmp_path / "host/news.gz").unlink()
    fetch()
    assert [(tmp_path / "data" / source.path).read_bytes() for source in WANTED] == list(
        FILES.values()
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("train", b"other", "checksum"),
        ("news.gz", FILES["news.gz"][:-5], "checksum"),
        ("train", None, "404"),
    ],
    ids=range(3),
)
def test_a_bad_download_fails_and_leaves_nothing(fetch, tmp_path, name, content, cause):
    path = tmp_path / "host" / name
    path.write_bytes(content) if content else path.unlink()
    with pytest.raises(WordClassesError, match=cause):
        fetch()
    assert not list((tmp_path / "data").rglob(f"*{name[:4]}*"))


def test_the_checksums_are_those_of_the_real_files(real_data):
    places = {"en/ner": "extra/wnut17"}
    for source in (source for source in SOURCES if source.md5):
        folder, name = source.path.rsplit("/", 1)
        (path,) = (real_data / places.get(folder, folder)).glob(f"{name}*")
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        assert hashlib.md5(content).hexdigest() == source.md5
