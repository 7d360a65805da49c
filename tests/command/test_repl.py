"""The prompt, from a pipe and at a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios

import pytest

STRATEGY = """[
  {"type": "year", "source": "ts"},

  {"type": "identity", "source": "city"}
]"""
OSLO = '{"ts": 1394000000000, "city": "Oslo"}'
LIMA = '{"ts": 1709200000000, "city": "Lima }"}'
SALARY = '{"filter": "ds=$[yyyyMM-1M]", "when": {"all": [{"day": [15]}, {"task": "timed"}]}}'


@pytest.fixture
def repl(partita):
    """Runs a script; `rows` are the lines of its output with the spaces squeezed."""

    def run(*lines, flags=(), code=0):
        done = partita("repl", *flags, stdin="\n".join(lines), code=code)
        done.rows = [" ".join(line.split()) for line in done.out.splitlines()]
        return done

    return run


def test_values_follow_the_clocks(repl):
    done = repl(
        "\ufeff# a comment\r",
        "${yyyyMMld-1d}\r",
        "ds=${yyyy} and",
        "  city=x",
        ":zone Asia/Shanghai",
        ":exec 2024-02-29T17:30Z",
        ":clear business-date",
        "logs/$[yyyyMMdd]/${dd}",
        flags=["--business-date", "2022-05-10"],
    )
    assert done.rows[:2] == ["20220530", "ds='2022' and city='x'"]
    assert done.rows[-2:] == [
        "execution time 2024-03-01 01:30:00 Asia/Shanghai",
        "logs/20240301/29",
    ]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("ds=${yyyyMMdd-1}", "-1d"),
        (":zome UTC", "did you mean :zone?"),
        (":s", ":steps or"),
        (":zone", "needs ZONE"),
        (":zone Mars", "Mars"),
        (":business-date 2023-02-29", "2023-02-29"),
        (":engine fast", "auto, vm, jit"),
        (":strategy absent.json", "absent.json"),
        ('[{"type": "yaer", "source": "ts"}]', "year"),
        ('[{"type": "year", "source": "ts"}', "strategy"),
        ('{"ts": tru}', "the pasted records"),
        ('{"when": {"dya": [1]}}', "day"),
        ("[1,2]", "1,2"),
        (":records -", "only once"),
        (":eval", "no strategy or filter"),
        (":steps", "no filter or macro"),
        (":trigger", "no rule"),
        (":table 2024-03-01..2024-02-01 ${dd}", "ends before"),
        (":table 0001-01-01..9999-12-31 ${dd}", "at most"),
        (":status now", "no argument"),
    ],
)
def test_an_error_changes_nothing_and_ends_nothing(repl, entry, said):
    done = repl(entry, ":status", "a=1", code=None)
    assert said in done.err
    assert done.returncode in (2, 3)
    assert done.rows == ["engine auto", "a='1'"]


def test_pasted_json_is_told_apart(repl):
    avro = {"type": "record", "name": "e", "fields": [{"name": "ts", "type": "long"}]}
    for schema in ('{"ts": "long"}', json.dumps(avro, indent=2)):
        done = repl(schema, STRATEGY, SALARY, '{"weekend": ["fri"]}', f"[{OSLO},\n{LIMA}]", ":stat")
        assert done.rows[-6:-3] == [
            "strategy year=year(ts)/city_copy=identity(city) in UTC",
            "schema ts long",
            "records 2 pasted records",
        ]
        assert [row.split()[0] for row in done.rows[-3:]] == ["rule", "calendar", "engine"]


def test_each_record_shows_its_path_and_match(repl):
    done = repl(STRATEGY, OSLO, LIMA, '{"ts": 999999999999999999}', "year > 2020")
    assert done.rows[-5:-2] == [
        "# match path record",
        '1 no year=2014/city_copy=Oslo {"ts":1394000000000,"city":"Oslo"}',
        '2 yes year=2024/city_copy=Lima } {"ts":1709200000000,"city":"Lima }"}',
    ]
    assert done.rows[-2].startswith("3 - - error: ")
    assert done.rows[-1] == "3 records, 1 matching, 2 partitions, 1 error"


def test_a_filter_that_does_not_fit_the_records_is_not_kept(repl):
    done = repl(OSLO, "city=Oslo", "ds=1", ":status", code=2)
    assert {"ds='1'", "filter city=Oslo"} <= set(done.rows)


def test_records_from_a_file(repl, tmp_path):
    (tmp_path / "my file.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(30)))
    done = repl(":records my file.csv", "n < 10")
    assert done.rows[0] == "30 records: n long"
    assert done.rows[-2:] == ['20 no {"n":19}', "30 records, 10 matching; :eval COUNT shows more"]
    assert repl(":eval 30", flags=["-f", "n<10", "my file.csv"]).rows[-2] == '30 no {"n":29}'


def test_provided_values_and_clock_columns(repl):
    provided = '[{"type": "provided", "name": "v"}]'
    done = repl(provided, ":set v=1", ":set v=2", ":business-date-column ts", OSLO, "v=${dd-3d}")
    assert done.rows[-1].startswith("1 no v=2 ")
    done = repl(provided, ":set v=02", ":business-date-column ts", OSLO, "v=${dd-3d}")
    assert done.rows[-1].startswith("1 yes v=02 ")


def test_tables(repl):
    assert repl("${yyyyMMdd-1M}", ":table 2024-03-30..2024-04-01").rows[2:] == [
        "2024-03-30 20240229",
        "2024-03-31 20240229",
        "2024-04-01 20240301",
    ]
    hours = ":table 2025-03-09 01:00..2025-03-09 04:00 $[HH-1H]"
    assert repl(hours, flags=["--zone", "America/New_York"]).rows[1:] == [
        "2025-03-09 01:00 00",
        "2025-03-09 03:00 01",
        "2025-03-09 04:00 03",
    ]


def test_steps_and_common_expressions(repl):
    flags = ["--execution-time", "2022-04-16 09:10"]
    assert "2022-04-01" in repl("ds=${yyyyMMdd~1d-1d}", ":steps", flags=flags).out
    done = repl(":common", flags=flags)
    assert done.err == ""
    assert {
        "business date ${yyyyMMdd} 20220415",
        "execution date $[yyyyMMdd] 20220416",
        "last month ${yyyyMM-1M} 202203",
        "the month's end ${yyyyMMld} 20220430",
        "last month's end ${yyyyMMdd~1d-1d} 20220331",
    } <= set(done.rows)


def test_ir_and_bytecode_are_those_of_explain(repl, partita):
    explained = partita("explain", "-s", STRATEGY).out
    for command in (":ir", ":bytecode"):
        rows = repl(command, flags=["-s", STRATEGY]).out.splitlines()
        assert len(rows) > 5
        assert all(row in explained for row in rows if not row.endswith("IR"))


def test_time(repl):
    for script in ([":time ${yyyyMMdd-1M}"], [STRATEGY, OSLO, ":time"]):
        assert re.search(r"compile.* [\d.]+ .s\neach record +[\d.]+ .s", repl(*script).out)


def test_save_and_load_an_artifact(repl, partita, tmp_path):
    assert "types" in repl(STRATEGY, ":save a.ptc", code=2).err
    repl(STRATEGY, OSLO, "city=Oslo", ":save a.ptc")
    assert partita("eval", "-s", "a.ptc", stdin=f"{OSLO}\n{LIMA}").out.count("path") == 1
    assert "filter city=Oslo" in repl(":strategy a.ptc").rows
    (tmp_path / "s.json").write_text(STRATEGY)
    repl(":strategy s.json", OSLO, ":save s.json", code=2)
    assert (tmp_path / "s.json").read_text() == STRATEGY


def test_trigger_rules(repl):
    def after(*lines):
        return repl(SALARY, *lines, flags=["--execution-time", "2022-05-15"]).rows

    assert after() == ["fires", "ds=202204"]
    assert after(":trigger manual")[2] == "does not fire"
    assert after(":trigger ds=202203 ds=202204")[2:] == ["fires", "ds=202204"]
    assert after(":preview 2022-01-01..2022-02-28")[2:] == [
        "2022-01-15 ds=202112",
        "2022-02-15 ds=202201",
    ]


def test_quit_ends_a_script(repl):
    assert repl("a=1", ":quit", "b=2").rows == ["a='1'"]


class Terminal:
    def __init__(self, binary, folder):
        self.keys, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", binary, "repl", "--business-date", "2024-03-31"],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=folder,
            env={"HOME": str(folder), "TERM": "xterm", "PATH": os.environ["PATH"]},
        )
        os.close(theirs)
        self.unread = b""
        self.expect("partita> ")

    def expect(self, *texts):
        for text in texts:
            while text.encode() not in self.unread:
                assert select.select([self.keys], [], [], 30)[0], (text, self.unread)
                self.unread += os.read(self.keys, 4096)
            self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, *texts):
        os.write(self.keys, keys.encode())
        self.expect(*texts)

    def enter(self, keys, *texts):
        self.type(keys + "\r", "\r\n", *texts, "partita> ")

    def close(self):
        self.type("\x04")
        try:
            assert self.process.wait(30) == 0
        finally:
            self.process.kill()
            os.close(self.keys)


@pytest.fixture
def terminal(binary, tmp_path):
    terminal = Terminal(binary, tmp_path)
    yield terminal
    terminal.close()


def test_editing_and_history_across_sessions(terminal, binary, tmp_path):
    terminal.enter("${yyyyMMdd-1X}\x1b[D\x7fM", "20240229")
    terminal.enter("\x1b[A", "20240229")
    later = Terminal(binary, tmp_path)
    later.enter("\x1b[A", "20240229")
    later.close()


def test_completion(terminal, tmp_path):
    (tmp_path / "sample.csv").write_text("城市,order id\nOslo,1\n")
    terminal.enter(":rec\tsam\t", "1 record")
    terminal.enter("城\t=Oslo an\t`or\t=1", "城市='Oslo' and `order id`='1'", "yes")
    terminal.enter("${y\tM\tl\t}", "20240331")
    terminal.enter(":eng\tv\t", "vm")
    terminal.type(":s\t", ":save", ":strategy", "partita> ")
    terminal.enter("\x15")


def test_errors_and_ctrl_c_never_end_it(terminal):
    terminal.enter("ds=${yyyyMMdd-1}", "error", "-1d")
    terminal.type("half a line", "half a line")
    terminal.type("\x03", "partita> ")
    terminal.type('[{"type":\r', "...> ")
    terminal.type("\x03", "partita> ")
    terminal.type(":table 2000-01-01..2026-12-31 ${yyyyMMdd}\r", "\r\n")
    terminal.type("\x03", "partita> ")
    terminal.enter("${yyyy}", "2024")


def test_ctrl_c_drops_the_line_however_soon_it_follows_a_key(terminal):
    for _ in range(200):
        terminal.type("x", "x")
        terminal.type("\x03", "partita> ")
    terminal.type("typed ahead\x03${yyyy}\r", "typed ahead", "partita> ", "2024", "partita> ")


def test_ctrl_c_is_a_signal_again_once_it_ends(binary, tmp_path):
    later = Terminal(binary, tmp_path)
    later.type("\x04")
    assert later.process.wait(30) == 0
    assert termios.tcgetattr(later.keys)[6][termios.VINTR] == b"\x03"
    os.close(later.keys)


def test_a_paste_with_tabs(terminal):
    terminal.type(STRATEGY.replace("  ", "\t").replace("\n", "\r") + "\r", "in UTC", "partita> ")
    terminal.enter('{"ts": 0, "city": "\\u009b2J"}', "year=1970/city_copy=\\x")
