import hashlib
import json
import random
import zlib

import pytest

from morphlattice.formats.container import read_container, write_container
from morphlattice.fst.errors import ModelError
from morphlattice.fst.limits import MAX_MODEL_BYTES

PARTS = {"rules": random.Random(0).randbytes(3_000), "empty": b"", "names": b"a\nb" * 500}


@pytest.fixture
def path(tmp_path):
    write_container(tmp_path / "model", "inflector", 2, PARTS)
    return tmp_path / "model"


def test_parts_round_trip_independently_of_their_order(path, tmp_path):
    assert read_container(path, "inflector", 3) == (2, PARTS)
    write_container(tmp_path / "again", "inflector", 2, dict(reversed(PARTS.items())))
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_truncated_or_corrupted_files_are_rejected(path):
    whole, chance = path.read_bytes(), random.Random(0)
    places = [*range(200), *chance.sample(range(200, len(whole)), 300)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] for at in places]
    for damaged in [*(whole[:at] for at in places), *flipped, whole + b"\n"]:
        path.write_bytes(damaged)
        with pytest.raises(ModelError, match="damaged"):
            read_container(path, "inflector", 2)


def test_error_names_newer_version_or_other_kind(path):
    with pytest.raises(ModelError, match="version 2 is newer .* upgrade"):
        read_container(path, "inflector", 1)
    with pytest.raises(ModelError, match="'inflector', but this needs the kind 'lemmatiser'"):
        read_container(path, "lemmatiser", 2)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"a": MAX_MODEL_BYTES + 1}, "past the limit"),
        ({"a": 9}, "header"),
        ({"a": -1}, "header"),
        (7, "header"),
    ],
)
def test_invalid_header_with_valid_checksum_is_rejected(path, sizes, message):
    header = json.dumps({"kind": "inflector", "version": 1, "parts": sizes}).encode()
    body = header + b"\n" + zlib.compress(bytes(10**6))
    path.write_bytes(path.read_bytes()[:16] + hashlib.sha256(body).digest() + body)
    with pytest.raises(ModelError, match=message):
        read_container(path, "inflector", 1)
