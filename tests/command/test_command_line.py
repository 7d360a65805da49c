"""What all commands share: help, flags, exit codes and the standard streams."""

import os
import pty
import re
import subprocess

import pytest

YEAR = '[{"type": "year", "source": "ts"}]'


def at_terminal(binary, *words, stdin=b"", **environment):
    """What a terminal receives from both streams."""
    ours, theirs = pty.openpty()
    subprocess.run(
        [binary, *words],
        input=stdin,
        stdout=theirs,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment},
        timeout=60,
    )
    shown = os.read(ours, 1 << 16)
    os.close(theirs)
    os.close(ours)
    return shown


def test_every_command_has_help_with_an_example(partita):
    listing = partita("--help").out.split("Commands:")[1].split("Examples:")[0]
    commands = re.findall(r"^  (\w+)  ", listing, re.MULTILINE)
    assert {"eval", "resolve", "explain", "compile", "repl"} <= set(commands)
    for command in commands:
        page = partita(command, "--help").out
        assert f"partita {command}" in page.split("Examples:")[1]
        assert partita("help", command).out == page


def test_version(partita):
    assert re.fullmatch(r"partita \d+\.\d+\.\d+\n", partita("--version").out)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Commands:"),
        (["evl"], "did you mean eval?"),
        (["-s", "x", "eval"], "the command comes first"),
        (["eval"], "needs a strategy"),
        (["eval", "--stratgy", "x"], "did you mean --strategy?"),
        (["eval", "-s"], "-s needs a value"),
        (["eval", "-s", ""], "--strategy: the value is empty"),
        (["eval", "-s", "absent.json"], '"absent.json": No such file'),
        (["eval", "-s", "."], "Is a directory"),
        (["eval", "-s", "/dev/zero"], "1 MiB"),
        (["eval", "-f", "a=1", "-f", "b=2"], "--filter is given more than once"),
        (["eval", "-s", YEAR, "--engine", "jjt"], "did you mean jit?"),
        (["eval", "-s", YEAR, "--threads", "0"], "above 0"),
        (["eval", "-s", YEAR, "--threads", "1,5"], "not a whole number"),
        (["eval", "-s", YEAR, "--threads", "1,025"], "limit of 1024"),
        (["eval", "-s", YEAR, "--set", "v"], "NAME=VALUE"),
        (["eval", "-s", YEAR, "--set", "v=1", "--set", "v=2"], "two values"),
        (["eval", "-s", YEAR, "--zone", "Asia/Tokyo"], '{"zone": "Asia/Tokyo"'),
        (["eval", "-s", YEAR, "--input-format", "xls"], "xls"),
        (["eval", "-f", "a=1", "--business-date=20240101", "--business-date-column=d"], "column"),
        (["resolve", "ds=1", "and", "x=2"], "single quotes"),
        (["resolve", "ds=1", "--json=no"], "takes no value"),
        (["resolve", "ds=1", "--zone", "Asia/Shangai"], "Asia/Shanghai"),
        (["resolve", "ds=${dd}", "--business-date", "2023-02-29"], "2023-02-29"),
        (["compile", "-s", YEAR], "needs --output"),
        (["compile", "-s", YEAR, "--zone", "UTC"], 'give the strategy a "zone"'),
    ],
)
def test_bad_usage_names_the_cause(partita, words, said):
    done = partita(*words, code=2)
    assert said in done.err
    assert done.out == ""


@pytest.mark.parametrize("date", ["2024-02-29", "20240229", "2024/2/29", "\u3000 2024-02-29\u00a0"])
def test_clocks_as_typed(partita, date):
    assert partita("resolve", "${yyyyMMdd}", "--business-date", date).out == "20240229\n"


def test_a_value_may_start_with_a_dash(partita):
    time = ["--execution-time", "2024-03-01T02:00Z"]
    assert partita("resolve", "$[dd HH]", "--zone", "-05:00", *time).out == "29 21\n"


def test_a_file_name_is_never_split_or_taken_for_a_flag(partita, tmp_path):
    for name in ("[a,b]", "-x"):
        (tmp_path / name).write_text('{"ts": 0}\n')
    assert partita("eval", "-s", YEAR, "[a,b]", "--", "-x").out.count("year=1970") == 2


def test_an_error_has_a_caret_and_the_fix(partita):
    message, source, caret = partita("resolve", "ds=${yyyyMMdd-1}", code=2).err.splitlines()
    assert message.startswith("error: ")
    assert caret.index("^") == source.index("-1")
    assert "-1d" in caret


def test_colour_only_on_a_terminal(partita, binary):
    assert "\x1b" not in partita("evl", code=2).err
    assert b"\x1b[" in at_terminal(binary, "evl")
    assert b"\x1b" not in at_terminal(binary, "evl", NO_COLOR="1")


def test_control_characters_are_escaped_only_on_a_terminal(partita, binary):
    words = ["resolve", "a='\x1b[2J\x9b\n'"]
    assert partita(*words).out == "a='\x1b[2J\x9b\n'\n"
    assert at_terminal(binary, *words).lower() == rb"a='\x1b[2j\xc2\x9b\n'" + b"\r\n"


def test_a_closed_pipe_ends_quietly(binary, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"ts": 1700000000000}\n' * 50_000)
    words = [binary, "eval", "-s", YEAR, tmp_path / "in.jsonl"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"year=2023" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("words", [["resolve", "a=1"], ["eval", "-s", YEAR], ["--help"]])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_failed_write_is_exit_4(binary, words, redirection):
    line = ["sh", "-c", f'"$@" {redirection}', "sh", binary, *words]
    done = subprocess.run(line, input=b'{"ts": 0}', stderr=subprocess.PIPE)
    assert done.returncode == 4
    assert done.stderr.count(b"cannot write to standard output") == 1


@pytest.mark.parametrize(
    ("size", "is_taken"),
    [(size, True) for size in ("256MB", "1GiB", "1.5 g", "256mib", "\u00a0268435456", ".5GB")]
    + [
        (size, False)
        for size in ("MB", "0", "-1GB", "1,5GB", "1e9", "256 MX", "infGB", "9999999TB")
    ],
)
def test_sizes_as_typed(partita, size, is_taken):
    done = partita(
        "plan", "-s", YEAR, "--memory", size, stdin='{"ts": 0}', code=0 if is_taken else 2
    )
    assert ("is not a size" not in done.err) == is_taken
    assert "is less than" not in done.err


def test_units_of_size(partita):
    def warning(size):
        return partita("plan", "-s", YEAR, "--memory", size, stdin='{"ts": 1700000000000}').err

    assert "--memory" in warning("20MB")
    assert warning("20MB") == warning("20000000") != warning("20MiB")
    assert warning("20MiB") == warning("20971520") == warning("20m")
