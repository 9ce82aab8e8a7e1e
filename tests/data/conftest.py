from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuefit


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file, and give its path."""

    def save(content, name="trials.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def refusal():
    """The message with which reading is refused."""

    def message(source, **options):
        with pytest.raises(cuefit.InputError) as caught:
            cuefit.read(source, **options)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def excluded():
    """A study's exclusions, as totals by reason."""
    return lambda study: study.exclusions.groupby("reason")["n"].sum().to_dict()


@pytest.fixture(scope="session")
def simulated():
    """Simulated trials of three people, and the options that read them."""

    def trials(seed, n=24):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "subj": np.repeat(["007", "012", "Zoë"], n // 3),
                "size": random.uniform(-3, 3, n).round(2),
                "language": np.resize(["Java", "C++", "C++"], n),
                "cat": np.resize(["Bär", "Löwe"], n),
                "resp": random.choice(["Bär", "Löwe"], n).astype(object),
                "rt": random.uniform(300, 2500, n).round(1),
            }
        )
        frame.loc[random.integers(1, n), "resp"] = None
        roles = {"participant": "subj", "response": "resp", "feedback": "cat", "rt": "rt"}
        return frame, {"features": "size,language", **roles}

    return trials


@pytest.fixture(scope="session")
def assert_same():
    def compare(one, other):
        assert [each.casefold() for each in one.labels] == [
            each.casefold() for each in other.labels
        ]
        for name in ("group", "stimuli", "response", "feedback", "count", "rt", "trains", "fitted"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)
        assert one.groups.map(str.casefold).equals(other.groups.map(str.casefold))
        assert one.exclusions["n"].tolist() == other.exclusions["n"].tolist()

    return compare


@pytest.fixture(scope="session")
def session():
    """Simulated people who learn 8 stimuli in shuffled blocks, and are then tested on 16.

    The column `when` is the true order. `test` blocks hold the correct answer too.
    """

    def trials(seed=0, people=3, blocks=4, tests=2):
        random, rows = np.random.default_rng(seed), []
        old = [0, 3, 5, 6, 9, 10, 12, 15]
        for person in range(1, people + 1):
            when = 0
            for block in range(blocks + tests):
                items = old if block < blocks else range(16)
                for within, item in enumerate(random.permutation(items), 1):
                    x, y = divmod(item, 4)
                    answer = "AB"[int(x + random.normal() > 1.5)]
                    stage = "training" if block < blocks else "test"
                    rows.append(
                        (person, when, stage, block + 1, within, x, y, "AB"[x // 2], answer)
                    )
                    when += 1
        names = ["p", "when", "phase", "block", "within", "x", "y", "cat", "resp"]
        return pd.DataFrame(rows, columns=names)

    return trials


@pytest.fixture(scope="session")
def samples():
    """The folder of small made-up files, as other programs write them."""
    return Path(__file__).parent / "samples"
