import hashlib

import pytest

import cuefit

XY = {"features": "x", "response": "y", "task": "estimation"}


def people(study):
    return study.groups["participant"].tolist()


def test_each_file_is_one_person(write, tmp_path):
    paths = [write(f"x,y\n1,{i}\n", f"p{i}.csv") for i in (1, 10, 2)]
    write("not data", "notes.md")
    write("lock", "~$p1.csv")
    for source in (tmp_path, str(tmp_path / "p*.csv"), [*paths, paths[0]]):
        study = cuefit.read(source, **XY)
        assert people(study) == ["p1", "p2", "p10"]
        assert study.response.tolist() == [1, 2, 10]
    assert study.sources[str(paths[0])] == hashlib.sha256(b"x,y\n1,1\n").hexdigest()


def test_files_of_one_name_stay_different_people(write):
    paths = [write("x,y\n1,2\n", f"{name}/data.csv") for name in ("ann", "bob")]
    assert people(cuefit.read(paths, **XY)) == ["ann/data", "bob/data"]
    assert people(cuefit.read(paths, file_names="{participant}/*", **XY)) == ["ann", "bob"]


def test_a_persons_files_join_in_natural_order(write, tmp_path, refusal):
    for person in ("007", "8"):
        for day in (1, 10, 2):
            write(f"x,y\n1,{day}\n", f"s{person}_day{day}.csv")
    study = cuefit.read(tmp_path, file_names="s{participant}_day{day}", where="day=2..", **XY)
    assert people(study) == ["007", "8"]
    assert study.response.tolist() == [2, 10, 2, 10]
    assert "does not match --file-names" in refusal(tmp_path, file_names="x{participant}", **XY)


def test_files_with_different_names_keep_the_order_given(write):
    paths = [write("id,x,y\n1,1,5\n", "train.csv"), write("Y;ID;X\n6,5;1;2\n", "test.csv")]
    study = cuefit.read(paths, participant="id", **XY)
    assert study.response.tolist() == [5, 6.5]
    assert people(study) == ["1"]


def test_a_fault_is_placed_in_its_own_file(write, tmp_path, refusal):
    write("x,y\n1,2\n", "a.csv")
    write("x,y\n1,2\n1,oops\n", "b.csv")
    assert "b.csv, row 3, column 'y': 'oops'" in refusal(tmp_path, **XY)


def test_a_file_without_a_column_is_not_passed_over(write, tmp_path, refusal):
    write("x,y\n1,2\n", "a.csv")
    write("x,z\n1,2\n", "b.csv")
    assert "b.csv. Choose from: x, z. Other files have it" in refusal(tmp_path, **XY)


def test_a_copied_file_would_double_a_persons_trials(write, tmp_path, refusal):
    write("id,x,y\n1,1,2\n", "a.csv")
    write("id,x,y\n1,1,2\n", "a (1).csv")
    assert "is a copy of" in refusal(tmp_path, participant="id", **XY)
    write("id,x,y\n1,1,2\n1,2.5,3\n", "a (1).csv")
    assert "a.csv is a copy of the first 1 rows of" in refusal(tmp_path, participant="id", **XY)


def test_the_exemplars_in_a_folder_are_not_a_participant(write, tmp_path):
    write("x,y\n1,2\n", "a.csv")
    study = cuefit.read(tmp_path, exemplars=write("x,crit\n1,2\n", "memory.csv"), **XY)
    assert people(study) == ["a"]
    assert len(study.sources) == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [("trails.csv", "Did you mean 'trials.csv'?"), ([], "No file"), (5, "a value of type int")],
)
def test_what_cannot_be_found(write, tmp_path, monkeypatch, refusal, source, message):
    write("x,y\n1,2\n")
    monkeypatch.chdir(tmp_path)
    assert message in refusal(source, **XY)


WAYS = [
    {},
    {"participant": "id"},
    {"file_names": "sub{participant}_day{day}*"},
    {"file_names": "sub{participant}_*"},
    {"file_names": "{participant}/*"},
]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rows", ["1,1,2\n1,2,3\n", "1,1,2\n", "1,1,5\n1,2,3\n"])
@pytest.mark.parametrize("mark", [" (1)", " - Copy"])
def test_a_second_version_of_a_file_is_refused(write, tmp_path, refusal, way, rows, mark):
    write("id,x,y\n1,1,2\n1,2,3\n", "sub1_day1.csv")
    write("id,x,y\n2,1,4\n2,2,3\n", "sub2_day1.csv")
    write("id,x,y\n" + rows, f"sub1_day1{mark}.csv")
    message = refusal(tmp_path, **way, **XY)
    assert "sub1_day1.csv" in message
    assert f"sub1_day1{mark}.csv" in message


def test_a_browsers_numbering_of_different_sessions_is_no_copy(write, tmp_path):
    write("x,y\n1,2\n", "data.csv")
    write("x,y\n1,3\n", "data (1).csv")
    assert len(cuefit.read(tmp_path, **XY).groups) == 2


def test_equal_answers_are_a_copy_only_with_equal_times(write, tmp_path, refusal):
    for name in ("ann.csv", "bob.csv"):
        write("x,y,rt\n1,2,512\n2,3,734\n", name)
    assert len(cuefit.read(tmp_path, **XY).groups) == 2
    assert "bob.csv is a copy of" in refusal(tmp_path, rt="rt", **XY)


@pytest.mark.parametrize("name", ["s1_final.csv", "s1 2.csv"])
def test_a_copy_under_any_ending_is_refused_unless_it_is_kept(write, refusal, name):
    paths = [write("x,r\n1,10\n2,21\n3,29\n", each) for each in ("s1.csv", name)]
    assert "--copies keep" in refusal(paths, features="x", response="r")
    assert cuefit.read(paths, features="x", response="r", copies="keep").fitted.sum() == 6
