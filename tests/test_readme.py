"""The README's example runs as it is written."""

import re
import shlex
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"


def without_times(text):
    return re.sub(r"\([\d.]+ s\)", "", text)


def test_a_table_becomes_the_tree_that_the_readme_shows(odt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", README.read_text(), re.DOTALL | re.MULTILINE):
        if language == "text":
            assert [line for line in without_times(block).splitlines() if line not in printed] == []
        elif language == "python":
            exec(block, {})
        else:
            for program, *words in (shlex.split(line, comments=True) for line in block.splitlines()):
                if program == "python":
                    exec(words[-1], {})
                elif program == "odt":
                    result = odt(*words)
                    assert result.exit_code == 0, words
                    printed = without_times(result.stdout)
    assert "CASE" in printed
    assert len(Path("predictions.csv").read_text().splitlines()) == 179
