import subprocess
from zipfile import ZipFile

import pytest

pytestmark = pytest.mark.slow


def test_the_wheel_holds_every_source_file(repository, wheel):
    tracked = subprocess.check_output(["git", "ls-files", "cup", "flows", "tasks"], cwd=repository, text=True).split()
    expected = {name if name.startswith("cup/") else f"cup/{name}" for name in tracked} - {"cup/flows", "cup/tasks"}
    assert {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_with_nothing_started(source, request, repository, install, tiny_encoder, tmp_path, monkeypatch):
    packages = install(request.getfixturevalue("wheel") if source == "wheel" else f"git+{repository.as_uri()}")
    assert [path.name for path in packages.iterdir() if path.is_dir() and "-" not in path.name] == ["cup"]
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    demo = ["cup", "demo", "--set", f"encode.model={tiny_encoder}"]
    done = subprocess.run(demo, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    assert "Recommended for" in done.stdout
    assert not any(noise in done.stderr for noise in ("Traceback", "Warning", "WARNING", "prefect")), done.stderr
