"""Partitioners and functions from shared libraries."""

import os

import pytest
from datasets import BY_CITY, by_partition, data_files, events, jsonl, tree

BY_DOMAIN = '[{"type": "custom", "source": "email", "name": "domain", "function": "email_domain"}]'


@pytest.fixture
def example(build_dir):
    return ["--plugin", build_dir / "examples/plugin/numeric_keys.so"]


@pytest.fixture
def faulty(build_dir):
    return ["--plugin", build_dir / "tests/faulty.so"]


def test_the_example_keeps_paths_apart_and_orders_keys_as_numbers(partita, tmp_path, example):
    keys = ["2000000000", "10", "-2000000000", "9", "-1"] * 3_000
    records = [{"city": city, "k": key} for key in keys for city in ("a+x", "a+y", "a")]
    partita(
        "write", "-s", BY_CITY, "-o", "out", *example, "--partitioner", "numeric-keys",
        "--key", "k", "--tasks", 2, "--memory", "2MB", "--schema", '{"k": "string"}',
        stdin=jsonl(records),
    )  # fmt: skip
    assert len(data_files(tmp_path / "out")) == 3
    assert by_partition(tmp_path / "out") == {
        f"city={city}": [{"city": city, "k": key} for key in sorted(keys, key=int)]
        for city in ("a+x", "a+y", "a")
    }


def test_a_partitioner_that_claims_nothing_gets_its_order(partita, tmp_path, faulty):
    records = events(300)
    flags = [*faulty, "--partitioner", "faulty", "--key", "email"]
    partita("write", "-s", BY_CITY, "-o", "out", *flags, stdin=jsonl(records))
    expected = sorted(records, key=lambda record: record["email"], reverse=True)
    assert by_partition(tmp_path / "out")["city=oslo"] == [
        r for r in expected if r["city"] == "oslo"
    ]


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("missing", 2, "cannot load the plugin"),
        ("not a library", 2, "cannot load the plugin"),
        ("version", 2, "incompatible"),
        ("load", 2, "no licence"),
        ("throws", 3, "out of luck"),
        ("throws a number", 3, "no std::exception"),
        ("task", 3, "chose task"),
        ("claim", 3, "claims to be sorted"),
    ],
)
def test_a_faulty_plugin_leaves_the_dataset_as_it_was(
    partita, tmp_path, faulty, fault, code, cause
):
    partita("write", "-s", BY_CITY, "-o", "out", stdin=jsonl(events(9)))
    (tmp_path / "not a library").write_text("text")
    before = tree(tmp_path)
    plugin = ["--plugin", fault] if cause.startswith("cannot load") else faulty
    done = partita(
        "write", "-o", "out", "--mode", "replace", *plugin, "--partitioner", "faulty",
        "--key", "id", stdin=jsonl(events(99)), code=code, env=os.environ | {"FAULT": fault},
    )  # fmt: skip
    assert cause in done.err and tree(tmp_path) == before


def test_a_dataset_holds_its_functions_to_their_version(partita, tmp_path, example, faulty):
    stdin = jsonl(events(9))
    partita("write", "-s", BY_DOMAIN, "-o", "out", *example, stdin=stdin)
    assert list(by_partition(tmp_path / "out")) == ["domain=example.com"]
    partita("verify", "out", *example)
    append = ["write", "-o", "out", "--mode", "append"]
    assert "email_domain" in partita(*append, stdin=stdin, code=2).err
    assert "version 1" in partita(*append, *faulty, stdin=stdin, code=4).err
    assert "already a function" in partita(*append, *example, *faulty, code=2).err
