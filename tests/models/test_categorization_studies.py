"""The manual's recipes for two published studies, run on their files."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "categorization.md"
# Marked `py` and `console`, since the blocks marked `python` and `sh` are run in an empty folder.
BLOCKS = re.findall(r"^```(py|console)\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S)


def test_both_recipes_give_the_published_values(shared, command):
    for study in ("nosofsky-1988", "shin-nosofsky-1992"):
        for file in (shared / "real" / study).iterdir():
            Path(file.name).write_bytes(file.read_bytes())
    ran = {}
    for language, code in BLOCKS:
        if language == "py":
            exec(code, ran)
        else:
            status, printed = command(code.replace("\\\n", " ").removeprefix("cuefit "))
            assert status == 0, printed
    plt.close("all")

    assert ran["frequency"].table["log_likelihood"][0] == pytest.approx(-17152.416, abs=1e-3)
    shares = ran["tests"].pivot(index="stim", columns="cond", values="p_2")
    assert shares.loc[7].tolist() == pytest.approx([0.799, 0.823, 0.929], abs=1e-3)
    assert shares.loc[2].idxmax() == 2

    dots = ran["dots"]
    c, *others = dots.parameters["value"]
    assert c == pytest.approx(4.905, abs=0.002)  # the files' coordinates are rounded
    assert [round(each, 3) for each in others] == [0.006, 0.084, 0.102, 0.392, 0.218, 0.198, 0.280]
    assert dots.table["log_likelihood"][0] == pytest.approx(-2309.703, abs=1e-3)
    assert dots.table["n_parameters"][0] == 7
