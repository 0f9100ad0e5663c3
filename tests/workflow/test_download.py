import gzip
import hashlib
import json
import lzma
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spacy_wordclasses.support.errors import WordClassesError
from spacy_wordclasses.workflow.download import SOURCES, Source, download

FILES = {"train": b"Ada\tB-PER\n", "news.gz": gzip.compress(b"Some news.\n")}
WANTED = [
    Source("en/ner/train.txt", "https://host/train", hashlib.md5(FILES["train"]).hexdigest()),
    Source("en/text/news.txt.gz", "https://host/news.gz", None),
]


class Handler(BaseHTTPRequestHandler):
    """Sends the server's `files`, and hangs up after its `most` bytes."""

    def do_GET(self):
        content = self.server.files.get(self.path.removeprefix("/host/"))
        if content is None:
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.server.sent += self.wfile.write(content[start:][: self.server.most])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.most, server.sent = dict(FILES), None, 0
        server.mirror = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    return partial(download, tmp_path / "data", server.mirror, WANTED)


def test_a_cut_download_is_taken_up_where_it_stopped(fetch, server, tmp_path):
    server.most = 4
    with pytest.raises(WordClassesError, match="keeps being cut"):
        fetch()
    fetch()
    assert (tmp_path / "data/en/text/news.txt.gz").read_bytes() == FILES["news.gz"]
    assert server.sent == sum(map(len, FILES.values()))


def test_public_runs_end_to_end_and_does_no_work_twice(server, assets, command, python, tmp_path):
    sentences = (assets / "ner/train.txt").read_text().split("\n\n")
    server.files = {
        "en/ner/train.txt": "\n\n".join(sentences[:60]).encode(),
        "en/ner/test.txt": "\n\n".join(sentences[60:80]).encode(),
        "en/text/news.txt": (assets / "text/sample.txt").read_bytes()[:30_000],
    }
    sources = [
        [n, f"https://host/{n}", hashlib.md5(c).hexdigest()] for n, c in server.files.items()
    ]
    command("project", project := tmp_path / "project")
    (project / "sources.json").write_text(json.dumps(sources))
    options = ["--vars.mirror", server.mirror, "--vars.sources", "sources.json"]

    def run():
        python(
            "-m", "spacy", "project", "run", "public", project, *options, "--vars.baseline=false"
        )
        made = [
            p
            for p in (project / "output/en").glob("*/**/*")
            if p.parent.name not in ("report", "text")
        ]
        return server.sent, {path: path.stat().st_mtime_ns for path in made if path.is_file()}

    first = run()
    assert json.loads((project / "output/en/metrics/ner.json").read_text())["ents_f"] > 0.3
    assert run() == first


def test_a_damaged_file_is_fetched_again_and_a_sound_one_is_not(fetch, server, tmp_path):
    fetch()
    (tmp_path / "data/en/ner/train.txt").write_text("damaged")
    del server.files["news.gz"]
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
def test_a_bad_download_fails_and_leaves_nothing(fetch, server, tmp_path, name, content, cause):
    server.files[name] = content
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
