import ast
import importlib.util
import re
import runpy
from pathlib import Path

import pytest

import markovbias as mb

ROOT = Path(__file__).parent.parent
DPKG_LOG = Path("/var/log/dpkg.log")
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    """The examples make their own assertions."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        lacks_torch = "import torch" in example and not importlib.util.find_spec("torch")
        if not lacks_torch and ("dpkg.log" not in example or (DPKG_LOG.exists() and DPKG_LOG.stat().st_size > 10_000)):
            exec(compile(example, page.name, "exec"), names)


def test_the_reference_is_up_to_date():
    script = runpy.run_path(ROOT / "scripts/write_api.py")
    assert script["PAGE"].read_text() == script["page"](), "run scripts/write_api.py"


def test_every_public_name_is_listed():
    statements = ast.parse(Path(mb.__file__).read_text()).body
    imported = [name.name for each in statements if isinstance(each, ast.ImportFrom) for name in each.names]
    assert sorted(mb.__all__) == sorted(imported)
