import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_skipped_test_or_module_fails_the_run(tmp_path, monkeypatch):
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    (tmp_path / "test_two.py").write_text("import pytest\ndef test_a(): pytest.skip('no server')\ndef test_b(): pass")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", "-p", "tests.no_skips", "--continue-on-collection-errors", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1
    assert "1 failed, 1 passed, 1 error" in run.stdout
    assert "No test may be skipped in this run. Skipped: no server" in run.stdout
