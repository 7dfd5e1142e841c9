"""Each way of installing runs the README's examples, outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, tune_json


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def readme(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]


def best():
    return tune_json("rank", "matmul", "--device=h100-sxm")["results"][0]["config"]


def check_python(*package, python=sys.executable):
    run(python, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-deps", *package)
    assert run("env/bin/python", "-c", readme("python")).startswith(str(best()))
    assert "BLOCK_M" in run("env/bin/tune", "rank", "matmul", "--device=h100-sxm")


def check_notices(folder):
    names = " ".join(path.name for path in Path(folder).rglob("*")).lower()
    for library in ("boost", "eigen", "hwy", "pegtl", "nlohmann", "tbb", "icu", "csv", "nanobind"):
        assert library in names


def check_cmake(lines, *options):
    Path("app.cpp").write_text(readme("cpp"))
    start = "cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\nadd_executable(app app.cpp)\n"
    Path("CMakeLists.txt").write_text(start + lines)
    run("cmake", "-B", "out", "-G", "Ninja", *options)
    run("cmake", "--build", "out", "--target", "app", "-j", os.cpu_count())
    assert run("out/app").startswith(" ".join(f"{name}={value}" for name, value in best().items()))


def test_the_wheel_carries_its_libraries():
    check_python(next((ROOT / "build/wheels").glob("*.whl")))
    linked = run("ldd", next(Path("env").rglob("libtune/_core*.so")))
    from_system = re.findall(r"(lib[a-z_]+)\S* => /(?:usr/)?lib", linked)
    assert set(from_system) <= {"libc", "libm", "libz", "libstdc", "libgcc_s"}
    check_notices(next(Path("env").rglob("libtune-*.dist-info")))


@pytest.mark.packages
@pytest.mark.parametrize("version", ["3.10", "3.11", "3.13"])
def test_the_portable_wheels(version):
    wheels = ROOT / "build/dist"
    assert all(wheel.name.endswith("manylinux_2_28_x86_64.whl") for wheel in wheels.iterdir())
    python = ROOT / f"build/conda/python{version}/bin/python"
    check_python("--no-index", "--find-links", wheels, "libtune", python=python)
    check_notices(next(Path("env").rglob("libtune-*.dist-info")))
    run("env/bin/pip", "install", "pytest", "numpy")
    tests = [ROOT / "tests/python" / name for name in ("test_package.py", "test_funnel.py")]
    run("env/bin/python", "-m", "pytest", "-p", "no:cacheprovider", "-k", "not executors", *tests)


def test_each_installed_header_compiles_alone():
    run("cmake", "--install", ROOT / "build", "--prefix", "prefix")
    headers = list(Path("prefix/include").rglob("*.hpp"))
    assert 0 < len(headers) <= 30
    run("g++", "-std=c++20", "-fsyntax-only", "-w", "-Iprefix/include", *headers)


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("libtune/search/x.cpp", "rank/detail/top", "private to its folder"),
        ("apps/tune/x.cpp", "rank/detail/top", "private to its folder"),
        ("libtune/rank/x.hpp", "rank/detail/top", "shows it to other folders"),
        ("libtune/base/x.cpp", "rank/rank", "not in a row above it"),
        ("libtune/rank/rank.hpp", "rank/pool", "not public"),
    ],
)
def test_the_folder_check_refuses(file, header, fault):
    for name in ("docs", "cmake"):
        Path(name).symlink_to(ROOT / name)
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text(f"#include <libtune/{header}.hpp>\n")
    done = subprocess.run([sys.executable, ROOT / ".ci/layers.py"], capture_output=True, text=True)
    assert done.returncode == 1 and fault in done.stderr


def test_missing_libraries_are_listed_together():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "TBB", "ICU")]
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", "out", *hidden], capture_output=True, text=True
    )
    assert done.stderr.count("CMake Error") == 1
    assert "apt install libfmt-dev libicu-dev libtbb-dev\n" in done.stderr


def test_find_package(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", "prefix")
    check_cmake(readme("cmake"), f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    assert "tune search" in Path("prefix/share/man/man1/tune.1").read_text()
    script = "COMP_WORDS=(tune rank); _tune tune --spr rank; echo $COMPREPLY"
    assert (
        run("bash", "-c", ". prefix/share/bash-completion/completions/tune;" + script)
        == "--spread\n"
    )


@pytest.mark.packages
def test_the_deb(tmp_path):
    run("dpkg-deb", "-x", next((ROOT / "build/deb").glob("*.deb")), "root")
    assert "BLOCK_M" in run("root/usr/bin/tune", "rank", "matmul", "--device=h100-sxm")
    check_notices("root/usr/share/doc")
    check_cmake(readme("cmake"), f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr")


@pytest.mark.packages
def test_pip_from_git():
    check_python(f"git+file://{ROOT}")


@pytest.mark.packages
def test_fetch_content():
    revision = run("git", "-C", ROOT, "rev-parse", "HEAD")
    fetch = f"""include(FetchContent)
        FetchContent_Declare(libtune GIT_REPOSITORY file://{ROOT} GIT_TAG {revision})
        FetchContent_MakeAvailable(libtune)"""
    check_cmake(readme("cmake").replace("find_package(libtune REQUIRED)", fetch))
