import gzip
import io
import lzma
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cli_helpers import assert_cli_error, run_command

from morphlattice import DataError, fetch, load
from morphlattice.formats.download import fetch_unimorph

ROW = "go\twent\tV;PST\n"
ENGLISH = "/unimorph/eng/archive/HEAD.zip"


def create_zip(contents, prefix=""):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as members:
        for name, content in contents.items():
            members.writestr(prefix + name, content)
    return stream.getvalue()


def create_repository(*names):
    return create_zip(dict.fromkeys(names, ROW), "repository-main/")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        if self.path not in self.server.files:
            return self.send_error(404)
        body = self.server.files[self.path]
        self.send_response(200)
        if self.server.has_content_length:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.truncation_offset])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requested_paths = {ENGLISH: create_repository("eng", "README.md")}, []
        server.truncation_offset, server.has_content_length = None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_language_is_downloaded_once(server, tmp_path):
    path = fetch("unimorph-eng", cache=tmp_path, base_url=server.url)
    assert path.read_text() == ROW
    assert run_command("fetch", "eng", "--cache", tmp_path, "--base-url", server.url).stdout == f"{path}\n"
    assert server.requested_paths == [ENGLISH]


def test_year_keeps_its_data_and_credits_and_nothing_else(server, tmp_path):
    data_files = ["part1/development_languages/deu.train", "part1/surprise_languages/vro.dev", "README.md"]
    others = ["part1/ground-truth/deu.test", "part1/submissions/deu.test", "part2/../../../escape"]
    server.files["/sigmorphon/2021Task0/archive/HEAD.zip"] = create_repository(*data_files, *others)
    directory = fetch("sigmorphon2021", cache=tmp_path, base_url=server.url)
    cached_files = {str(path.relative_to(directory)) for path in tmp_path.rglob("*") if path.is_file()}
    assert cached_files == {"deu.train", "vro.dev", "README.md", "ground-truth/deu.test"}


@pytest.mark.parametrize("has_content_length", [True, False])
def test_interrupted_download_keeps_nothing_and_next_succeeds(server, tmp_path, has_content_length):
    server.truncation_offset, server.has_content_length = 100, has_content_length
    with pytest.raises(DataError, match="nothing was kept"):
        fetch("eng", cache=tmp_path, base_url=server.url)
    assert not list(tmp_path.iterdir())
    server.truncation_offset = None
    assert fetch("eng", cache=tmp_path, base_url=server.url).read_text() == ROW


def test_missing_language_gives_one_line_error(server, tmp_path):
    assert_cli_error(
        run_command("fetch", "unimorph-xxx", "--cache", tmp_path, "--base-url", server.url), "404", "xxx"
    )
    assert not list(tmp_path.iterdir())


def test_unknown_name_sends_no_request(server, tmp_path):
    with pytest.raises(DataError, match="there are sigmorphon2021"):
        fetch("../eng", cache=tmp_path, base_url=server.url)
    assert server.requested_paths == []


def test_language_includes_every_part_decompressed_and_no_auxiliary_file(server, tmp_path):
    contents = {
        "eng": "a",
        "eng.xz": lzma.compress(b"a"),
        "eng.10.gz": gzip.compress(b"c\n"),
        "eng.2.xz": lzma.compress(b"b\n"),
        "eng.noun.zip": create_zip({"nouns/eng.1": "d", "nouns/eng.2": "e", "README.md": "text"}),
        "eng.derivations.tsv": "x\n",
        "eng.segmentations": "x\n",
    }
    server.files[ENGLISH] = create_zip(contents, "eng-main/")
    paths = fetch_unimorph("eng", cache=tmp_path, base_url=server.url)
    assert [path.read_text().split() for path in paths] == [["a"], ["b"], ["c"], ["d", "e"]]
    assert fetch("unimorph-eng", cache=tmp_path, base_url=server.url).read_text().split() == list("abcde")
    assert fetch_unimorph("eng", cache=tmp_path, base_url=server.url) == paths


def test_corrupt_part_leaves_no_files(server, tmp_path):
    server.files[ENGLISH] = create_repository("eng.1", "eng.2.xz")
    with pytest.raises(DataError, match="cannot decompress eng.2.xz"):
        fetch("eng", cache=tmp_path, base_url=server.url)
    assert not list(tmp_path.iterdir())


def test_base_url_may_be_file_url(tmp_path):
    path = tmp_path / ENGLISH.lstrip("/")
    path.parent.mkdir(parents=True)
    path.write_bytes(create_repository("eng"))
    assert fetch("eng", cache=tmp_path / "cache", base_url=tmp_path.as_uri()).read_text() == ROW


def test_shared_task_is_pinned_to_commit_without_mirror(server, tmp_path, monkeypatch):
    monkeypatch.setattr("morphlattice.formats.download._GITHUB_URL", server.url)
    with pytest.raises(DataError, match=r"2023InflectionST/archive/[0-9a-f]{40}\.zip"):
        fetch("sigmorphon2023", cache=tmp_path)


def test_build_downloads_every_part_of_unimorph_language(server, tmp_path, monkeypatch):
    parts = {"eng.1": ROW, "eng.2.xz": lzma.compress(b"cat\tcats\tN;PL\n")}
    server.files[ENGLISH] = create_zip(parts, "repository-main/")
    monkeypatch.setenv("MORPHLATTICE_BASE_URL", server.url)
    monkeypatch.setenv("MORPHLATTICE_CACHE", str(tmp_path / "cache"))
    assert run_command("build", "unimorph:eng", "-o", tmp_path / "model").returncode == 0
    assert load(tmp_path / "model").inflect_batch([("go", "V;PST"), ("dog", "N;PL")]) == ["went", "dogs"]
    assert_cli_error(run_command("build", "unimorph:xyz", "-o", tmp_path / "missing"), "xyz")
    assert not (tmp_path / "missing").exists()
