import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cuefit


def write(out, command="fit", **files):
    with cuefit.new_folder(out, command) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def contents(out):
    """Every file and every empty folder, hidden ones too, except for the manifests."""
    found = [f for f in out.rglob("*") if f.is_file() or not any(f.iterdir())]
    return {
        f.relative_to(out).as_posix(): f.is_file() and f.read_text()
        for f in found
        if f.name != ".cuefit.json"
    }


def test_a_new_run_replaces_the_results_and_keeps_the_users_files(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, a="2")
    assert contents(tmp_path) == {"a": "2", "notes": "mine"}
    with pytest.raises(cuefit.InputError, match="notes was not written by cuefit"):
        write(tmp_path, a="3", notes="ours")
    aside = {"unsaved-1/a": "3", "unsaved-1/notes": "ours"}
    assert contents(tmp_path) == {"a": "2", "notes": "mine", **aside}


def test_other_folders_are_refused(tmp_path):
    write(tmp_path / "simulated", "simulate", a="1")
    for out, message in [
        (tmp_path, "did not write"),
        (tmp_path / "simulated", "cuefit simulate"),
        (tmp_path / "simulated" / "a" / "below", "a file is in its way"),
    ]:
        with pytest.raises(cuefit.InputError, match=message):
            write(out, a="2")


@pytest.mark.parametrize("failing", range(6))
def test_an_interruption_at_any_move_leaves_the_earlier_results(tmp_path, monkeypatch, failing):
    write(tmp_path, a="1", b="1")
    rename, calls = Path.rename, iter(range(100))

    def interrupted(source, target):
        if next(calls) == failing:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, a="2", c="2")
    assert contents(tmp_path) == {"a": "1", "b": "1"}
    assert cuefit.check_folder(tmp_path, "fit") == ["a", "b"]


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        write(tmp_path / "out", a="1", b=None)
    assert not list(tmp_path.iterdir())


def test_a_run_that_fails_leaves_what_another_has_saved_in_the_same_new_folder(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt), cuefit.new_folder(out, "fit"):
        elsewhere(write, out, a="second")
        raise KeyboardInterrupt
    assert contents(out) == {"a": "second"}


def elsewhere(function, *arguments, **keywords):
    """As another process would call it: a thread shares no reservation with this one."""
    with ThreadPoolExecutor(1) as other:
        other.submit(function, *arguments, **keywords).result()


@pytest.mark.parametrize("earlier", [False, True])
def test_a_slow_run_does_not_replace_what_a_quick_one_has_saved(tmp_path, earlier):
    if earlier:
        write(tmp_path, a="earlier")
    with cuefit.reserve_folder(tmp_path, "fit"):
        elsewhere(write, tmp_path, a="quick")
        with pytest.raises(cuefit.InputError, match=r"Another run.*unsaved-1"):
            write(tmp_path, a="slow")
    assert contents(tmp_path) == {"a": "quick", "unsaved-1/a": "slow"}


def test_runs_that_finish_at_once_neither_mix_nor_lose_their_files(tmp_path):
    out, together = tmp_path / "out", threading.Barrier(6)

    def run(name):
        with cuefit.new_folder(out, "fit") as folder:
            for file in "abcdefgh":
                (folder / file).write_text(name)
            together.wait()

    with ThreadPoolExecutor(6) as pool:
        errors = {name: pool.submit(run, name) for name in "123456"}
    (saved,) = (name for name, future in errors.items() if not future.exception())
    folders = [out, *out.glob("unsaved-*")]
    writers = [{(folder / file).read_text() for file in "abcdefgh"} for folder in folders]
    assert writers[0] == {saved}
    assert sorted(map(sorted, writers)) == [[name] for name in "123456"]


def test_a_folder_may_be_deleted_or_saved_twice_during_a_run(tmp_path):
    write(tmp_path / "out", a="1")
    with cuefit.reserve_folder(tmp_path / "out", "fit"):
        shutil.rmtree(tmp_path / "out")
        write(tmp_path / "out", a="2")
        write(tmp_path / "out", a="3")
    assert contents(tmp_path / "out") == {"a": "3"}


def test_the_lock_of_a_run_that_was_killed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("cuefit.folder.LOCK_SECONDS", 0)
    (tmp_path / ".cuefit-lock").mkdir()
    with pytest.raises(cuefit.InputError, match=r"delete .*\.cuefit-lock"):
        write(tmp_path, a="1")


def test_an_edited_result_stays_whether_it_was_edited_before_or_during_the_run(tmp_path):
    write(tmp_path, a="1", b="1")
    with cuefit.reserve_folder(tmp_path, "fit"):
        (tmp_path / "b").write_text("mine")
        with pytest.raises(cuefit.InputError, match="b changed after"):
            write(tmp_path, a="2")
    assert contents(tmp_path) == {"a": "1", "b": "mine", "unsaved-1/a": "2"}
    with pytest.raises(cuefit.InputError, match="b changed after"):
        cuefit.check_folder(tmp_path, "fit")
    (tmp_path / "b").rename(tmp_path / "c")
    write(tmp_path, a="3")
    assert contents(tmp_path) == {"a": "3", "c": "mine", "unsaved-1/a": "2"}


def test_results_without_checksums_are_moved_aside_once(tmp_path):
    (tmp_path / "a").write_text("perhaps edited")
    (tmp_path / ".cuefit.json").write_text(json.dumps({"command": "fit", "files": ["a", "../b"]}))
    with pytest.warns(UserWarning, match="moved to .*earlier-1"):
        write(tmp_path, a="2")
    write(tmp_path, a="3")
    assert contents(tmp_path) == {"a": "3", "earlier-1/a": "perhaps edited"}
