"""The package as users install it, away from the checkout."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

SOURCE = ["cup", "flows", "tasks", "pyproject.toml", "prefect.yaml", "README.md"]


@pytest.fixture(scope="session")
def repository(pytestconfig, tmp_path_factory):
    """A git repository with the source as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for source in (pytestconfig.rootpath / name for name in SOURCE):
        if source.is_dir():
            shutil.copytree(source, folder / source.name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, folder)
    for words in (["init"], ["add", "."], ["-c", "user.name=cup", "-c", "user.email=cup@localhost", "commit", "-m."]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "-o", folder, repository], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes an environment that borrows this one's libraries but not its CUP, and puts it on the PATH."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)

    def install(requirement):
        venv.create(home := tmp_path / "environment")
        pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
        subprocess.run([*pip, "install", "--no-deps", requirement], check=True, capture_output=True)
        (packages,) = home.glob("lib/*/site-packages")
        (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
        monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
        where = subprocess.check_output(["python", "-c", "import cup; print(cup.__file__)"], text=True)
        assert Path(where).is_relative_to(packages)
        return packages

    return install
