"""The package in a clean virtual environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import polars
import pytest

from .support import BUILD, ROOT

USE = """
import importlib.util, pathlib, pickle, sys
import partita

if importlib.util.find_spec("pyarrow"):
    from pyarrow import table
else:
    from polars import DataFrame as table

events = table({"ts": [0, 1709164800000, 1709164800001], "city": ["Oslo", "Lima", None]})
strategy = [{"type": "year", "source": "ts"}]
program = partita.compile(strategy, schema=events, engine=sys.argv[1])
assert len(table(pickle.loads(pickle.dumps(program)).evaluate(events))["path"]) == 3
assert partita.write(events, "out", program, engine=sys.argv[1]).partitions == 2
assert len(partita.files("out", "ts >= 2024-02-29")) == 1
print(pathlib.Path("/proc/self/maps").read_text())
"""


def run(*words, **options):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, env=clean, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder, *requirements):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *requirements)
    return folder


def check_stands_alone(environment, folder, engine):
    loaded = run(environment / "bin/python", "-c", USE, engine, cwd=folder)
    (package,) = environment.glob("lib/*/site-packages/partita")
    ours = {
        line.split()[-1] for line in loaded.splitlines() if "partita" in line.rpartition("/")[2]
    }
    assert [Path(file).parent for file in ours] == [package / "lib/partita"] * (engine == "jit")
    assert f"{package}/_native" in loaded
    assert f"{package}/lib/partita/libarrow" not in loaded

    run(environment / "bin/partita", "verify", "out", cwd=folder)
    for binary in [package / "bin/partita", *package.glob("_native*.so")]:
        assert str(ROOT) not in run("readelf", "--dynamic", binary)
    assert f"libarrow.so.2300 => {package}/" in run("ldd", package / "bin/partita")


def test_a_wheel_works_without_pyarrow(tmp_path):
    words = ["--config-settings=cmake.source-dir=tests/python/prebuilt", "--no-build-isolation"]
    words += [f"--config-settings=cmake.define.BUILT={BUILD}", "--no-index"]
    run(sys.executable, "-m", "pip", "wheel", *words, "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"partita/py.typed", "partita/_native.pyi", "partita/spark.py"} <= set(names)
    assert not [name for name in names if name.endswith((".a", ".hpp", ".cmake"))]

    environment = new_environment(tmp_path / "venv", "--no-index", wheel)
    (packages,) = environment.glob("lib/*/site-packages")
    for folder in Path(polars.__file__).parents[1].glob("*polars*"):
        (packages / folder.name).symlink_to(folder)
    has_jit = any("codegen" in name for name in names)
    check_stands_alone(environment, tmp_path, "jit" if has_jit else "vm")


@pytest.mark.skipif(
    not os.environ.get("PARTITA_SLOW_TESTS"), reason="a whole build: set PARTITA_SLOW_TESTS=1"
)
def test_a_git_url_works_with_another_pyarrow(tmp_path):
    run("git", "clone", ROOT, tmp_path / "checkout")
    url = f"git+file://{tmp_path}/checkout"
    environment = new_environment(tmp_path / "venv", url, "pyarrow==19.0.1")
    shutil.rmtree(tmp_path / "checkout")
    check_stands_alone(environment, tmp_path, "jit" if shutil.which("llvm-config-19") else "vm")
