"""Each way of installing runs the README's examples, outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, tune_json

slow = pytest.mark.skipif("TUNE_TEST_PACKAGES" not in os.environ, reason="./dev test --packages")


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def readme(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]


def best():
    return tune_json("rank", "matmul", "--device=h100-sxm")["results"][0]["config"]


def check_python(package):
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-deps", package)
    assert run("env/bin/python", "-c", readme("python")).startswith(str(best()))
    assert "BLOCK_M" in run("env/bin/tune", "rank", "matmul", "--device=h100-sxm")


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


def test_find_package(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", "prefix")
    check_cmake(readme("cmake"), f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    assert "tune search" in Path("prefix/share/man/man1/tune.1").read_text()
    script = "COMP_WORDS=(tune rank); _tune tune --spr rank; echo $COMPREPLY"
    assert (
        run("bash", "-c", ". prefix/share/bash-completion/completions/tune;" + script)
        == "--spread\n"
    )


@slow
def test_the_deb(tmp_path):
    run("dpkg-deb", "-x", next((ROOT / "build/deb").glob("*.deb")), "root")
    assert "BLOCK_M" in run("root/usr/bin/tune", "rank", "matmul", "--device=h100-sxm")
    check_cmake(readme("cmake"), f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr")


@slow
def test_pip_from_git():
    check_python(f"git+file://{ROOT}")


@slow
def test_fetch_content():
    revision = run("git", "-C", ROOT, "rev-parse", "HEAD")
    fetch = f"""include(FetchContent)
        FetchContent_Declare(libtune GIT_REPOSITORY file://{ROOT} GIT_TAG {revision})
        FetchContent_MakeAvailable(libtune)"""
    check_cmake(readme("cmake").replace("find_package(libtune REQUIRED)", fetch))
