"""The registry, downloads from a loopback server, the builtin suite and `odt data`."""

import csv
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from odt_cli.datasets import builtin, registry
from odt_cli.fitting import named
from odt_cli.support.errors import InputError
from odt_cli.support.resources import DATA

TOY = b"1 0 1\n0 1 1\n1 0 0\n"


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """The registry holds one small dataset, kept in a folder that does not exist yet."""
    entry = registry.Entry("toy", 3, 2, 2, hashlib.sha256(TOY).hexdigest())
    monkeypatch.setattr(registry, "entries", lambda: {"toy": entry})
    monkeypatch.setenv("ODT_DATA", str(tmp_path / "kept"))
    return entry


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(TOY)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.body = [], 200, TOY
        monkeypatch.setenv("ODT_DATA_URL", f"http://127.0.0.1:{server.server_port}/files")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_registry_lists_the_datasets_of_table_2():
    with (DATA / "paper_table2.csv").open() as file:
        published = {row["dataset"]: (int(row["rows"]), int(row["features"])) for row in csv.DictReader(file)}
    assert named.suite("cp4im") == list(published) and len(published) == 23
    assert {name: (entry.rows, entry.features) for name, entry in registry.entries().items()} == published


def test_the_real_files_match_the_registry(shared, monkeypatch):
    monkeypatch.setenv("ODT_DATA", str(shared / "cp4im"))
    for name, entry in registry.entries().items():
        problem = named.load(name)
        assert (*problem.values.shape, problem.n_classes) == (entry.rows, entry.features, entry.classes)
        assert problem.name == name and problem.values.dtype == np.uint8


def test_a_file_is_downloaded_once(toy, server):
    for _ in range(2):
        assert named.load("toy").values.tolist() == [[0, 1], [1, 1], [0, 0]]
    assert server.asked == ["/files/toy.txt"]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(200, TOY[:7], "cut short"), (200, TOY.replace(b"1", b"0"), "wrong checksum"), (404, TOY, "status 404")],
)
def test_a_bad_download_is_named_and_leaves_nothing(toy, server, status, body, cause):
    server.status, server.body = status, body
    with pytest.raises(named.DataUnavailable, match=f"{cause}.*odt data fetch --from"):
        named.load("toy")
    assert not list(registry.folder().iterdir())


def test_others_can_read_a_download(toy, server):
    named.load("toy")
    assert registry.entries()["toy"].path.stat().st_mode & 0o044 == 0o044


def test_a_folder_that_cannot_be_made_is_named(toy, server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ODT_DATA", str(tmp_path / "file" / "below"))
    with pytest.raises(named.DataUnavailable, match=r"below.*cannot be written"):
        named.load("toy")


def test_a_damaged_file_in_the_users_folder_is_refused_and_kept(toy, server):
    toy.path.parent.mkdir()
    toy.path.write_bytes(TOY[:6])
    with pytest.raises(InputError, match=r"toy\.txt: wrong checksum"):
        named.load("toy")
    assert toy.path.read_bytes() == TOY[:6]


def test_a_damaged_file_in_the_cache_is_fetched_again(toy, server, tmp_path, monkeypatch):
    monkeypatch.delenv("ODT_DATA")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    named.load("toy")
    (tmp_path / "odt/cp4im/toy.txt").write_bytes(TOY[:6])
    assert named.load("toy").n_rows == 3 and len(server.asked) == 2


def test_fetch_downloads_and_list_shows_it(toy, server, odt):
    def state():
        return odt("data", "list").stdout.splitlines()[2].split()

    assert state() == ["toy", "cp4im", "3", "2", "2", "missing"]
    assert "(1 new)" in odt("data", "fetch").stdout
    assert "(0 new)" in odt("data", "fetch", "toy").stdout
    assert state()[-1] == "present"
    toy.path.write_text("1 1\n")
    assert state()[-1] == "damaged"


@pytest.mark.parametrize(
    ("content", "fault"), [(TOY, None), (TOY[:6], "wrong checksum"), (None, "no such file")]
)
def test_fetch_from_a_folder_takes_only_the_right_file(toy, odt, tmp_path, content, fault):
    if content:
        (tmp_path / "toy.txt").write_bytes(content)
    result = odt("data", "fetch", "--from", tmp_path)
    assert (result.exit_code, toy.state()) == ((2, "missing") if fault else (0, "present"))
    assert not fault or f"toy.txt: {fault}" in result.stderr


def test_a_path_and_a_name_are_kept_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tic-tac-toe").write_bytes(TOY)
    assert (named.load("tic-tac-toe").n_rows, named.load("./tic-tac-toe").n_rows) == (958, 3)
    with pytest.raises(InputError, match="did you mean anneal"):
        named.load("Aneal")
    with pytest.raises(InputError, match="is a folder"):
        named.load(".")


def test_the_checksum_follows_the_content_alone():
    problem = named.load("tic-tac-toe")
    same = replace(problem, name="other", values=np.asfortranarray(problem.values))
    changes = [
        {"values": 1 - problem.values},
        {"targets": 1 - problem.targets},
        {"weights": np.full(958, 2.0)},
    ]
    assert named.checksum(same) == named.checksum(problem)
    assert len({named.checksum(replace(problem, **change)) for change in [{}, *changes]}) == 4


def test_tic_tac_toe_has_every_ending():
    problem = named.load("tic-tac-toe")
    assert problem.values.shape == (958, 27) and len(np.unique(problem.values, axis=0)) == 958
    assert np.bincount(problem.targets).tolist() == [332, 626]


def test_tic_tac_toe_equals_the_cp4im_file(shared):
    ours, theirs = named.load("tic-tac-toe"), named.load(str(shared / "cp4im/tic-tac-toe.txt"))
    rows = [sorted(np.column_stack([problem.targets, problem.values]).tolist()) for problem in (ours, theirs)]
    assert rows[0] == rows[1]


def test_binarising_gives_equal_bins_and_complements():
    columns = np.column_stack([np.arange(80.0), np.full(80, 3.0), np.arange(80) % 2])
    features = builtin.binarised(columns)
    assert features[:, ::2].sum(axis=0).tolist() == [10, 20, 30, 40, 50, 60, 70, 40]
    assert (features[:, ::2] + features[:, 1::2] == 1).all()


@pytest.mark.parametrize(
    ("name", "shape"),
    [("iris", (150, 4)), ("wine", (178, 13)), ("breast-cancer", (569, 30)), ("digits", (1797, 64))],
)
def test_bundled_sets_come_binarised_and_raw(name, shape):
    binary, raw = named.load(name), named.load(f"{name}-raw")
    assert raw.values.shape == shape and (binary.targets == raw.targets).all()
    assert binary.values.dtype == np.uint8 and binary.values.flags.c_contiguous
    assert name in named.suite("builtin") and raw.name not in named.suite("builtin")
