import gzip
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuefit
from cuefit.data.files import load_beside
from cuefit.data.files.delimited import decode
from cuefit.data.reading import Reading

XY = {"features": "x", "response": "y", "task": "estimation"}


@settings(max_examples=80)
@given(
    seed=st.integers(0, 1000),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " .", " ,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    blank=st.sampled_from(["", "NA", "None", "NaN", "n/a"]),
    title=st.sampled_from(["", "Experiment 1, size; pilot\n\n", "# saved on 2.1.2020\n"]),
    footer=st.sampled_from(["", "\n\n", "END OF FILE\n"]),
    case=st.sampled_from([str, str.upper, str.lower]),
    padded=st.booleans(),
    packed=st.booleans(),
)
def test_the_form_of_a_file_does_not_change_the_study(
    tmp_path_factory,
    simulated,
    assert_same,
    seed,
    marks,
    encoding,
    end,
    blank,
    title,
    footer,
    case,
    padded,
    packed,
):
    frame, options = simulated(seed)
    separator, decimal = marks
    blank = blank or ("NA" if separator == " " else "")
    lines = frame.to_csv(index=False, sep=separator, decimal=decimal, na_rep=blank).splitlines()
    lines = [case(line) if i % 2 == 0 else line for i, line in enumerate(lines)]
    if padded:
        lines = [line.replace(separator, f" {separator} ") for line in lines]
    lines.insert(5, "")
    data = (title + "\n".join(lines) + "\n" + footer).replace("\n", end).encode(encoding)
    path = tmp_path_factory.mktemp("form") / ("trials.txt" + ".gz" * packed)
    path.write_bytes(gzip.compress(data) if packed else data)
    study = cuefit.read(path, **options)
    skipped = study.exclusions["reason"] == "footer"
    assert study.exclusions["n"][skipped].sum() == footer.count("END")
    assert_same(
        replace(study, exclusions=study.exclusions[~skipped]), cuefit.read(frame, **options)
    )


@pytest.mark.parametrize(
    "text",
    [
        "x,y,\n1,10,\n2,20,\n",
        '"x" "y"\n"1" 1 10\n"2" 2 20\n',
        ",x,y\n0,1,10\n1,2,20\n",
        "x y\n1 10\n2\N{NO-BREAK SPACE}20\n",
        "sep=;\nx;y\n1;10\n2;20\n",
        "x,y\n1,10\nx,y\n2,20\n",
        "id,x,y\na,1,10\na,2,20\nTotal,3,30\n",
        'note,x,y\n"two\nlines, here",1,10\n,2,20\n',
        'x,y\n1,[10]\n2,"[20.0]"\n',
        "x\ty\n\N{FULLWIDTH DIGIT ONE}\t1e1\n+2\t20.0\n\x1a",
        "STRING\tSTRING\n1\t1\nx\ty\n1\t10\n2\t20\n",
    ],
)
def test_what_programs_put_around_a_table(write, text):
    study = cuefit.read(write(text), **XY)
    assert study.stimuli.ravel().tolist() == [1, 2]
    assert study.response.tolist() == [10, 20]


def test_utf8_is_not_taken_for_a_code_page(write):
    study = cuefit.read(write("id,x,y\n疚貉绞惧,1,Bär\n疚貉绞惧,2,Löwe\n"), response="y")
    assert study.labels == ("Bär", "Löwe")


@settings(max_examples=60, derandomize=True)
@given(st.text(st.characters(categories=["L", "S"]), min_size=1, max_size=30))
def test_any_text_survives_utf8_and_utf16(word):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decode(f"{word},y\n1,2".encode(encoding), "a.csv", None) == f"{word},y\n1,2"


@pytest.mark.parametrize("name", ["utf-8-sig", "UTF8", "utf-8"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig"])
def test_a_byte_order_mark_is_optional(write, name, saved):
    path = write("x,y\n1,Bär\n2,Löwe\n".encode(saved))
    assert cuefit.read(path, features="x", response="y", encoding=name).labels == ("Bär", "Löwe")


def test_a_wrong_encoding_is_named(write, refusal):
    path = write("x,y\n1,Bär\n".encode("cp1252"))
    assert "is not text in utf-8. Correct --encoding" in refusal(path, encoding="utf-8")
    assert "'klingon' is unknown" in refusal(path, encoding="klingon")
    assert "Name its --encoding" in refusal(write("x,y\n1,あ、\n".encode("shift_jis")))


def test_words_can_be_read_as_they_were_typed(write):
    path = write("name,first,second\nmean,NA,007\nsize,1.50,TRUE\n")
    table = load_beside(str(path), "cues", Reading(), verbatim=True)
    assert table.frame.to_numpy().tolist() == [["mean", "NA", "007"], ["size", "1.50", "TRUE"]]


def test_another_code_page_can_be_named(write):
    path = write("x,y\n1,да\n2,нет\n".encode("cp1251"))
    assert cuefit.read(path, response="y", encoding="cp1251").labels == ("да", "нет")


def test_a_file_without_a_header(write, refusal):
    assert "holds no trials" in refusal(write("\n"), columns="x,y", **XY)
    path = write("Pilot\n  1   10\n  2   20\n")
    assert cuefit.read(path, columns="x,y", **XY).response.tolist() == [10, 20]
    assert "name them with --columns" in refusal(path, **XY)
    assert "has 2 columns, but --columns names 3" in refusal(path, columns="x,y,z", **XY)
    assert "row 1 has 3 cells, but --columns has 2" in refusal(write("0,1,2\n"), columns="x,y")


@pytest.mark.parametrize(
    ("text", "place", "comma", "point"),
    [
        ('x,y\n1,"1,250"\n2,900\n', "row 2, column 'y': '1,250'", 1.25, 1250),
        ("x;y\n1;1,250\n2;900\n", "row 2, column 'y': '1,250'", 1.25, 1250),
        ("x;y;z\n1;1.250;0,5\n2;900;1\n", "row 2, column 'y': '1.250'", 1250, 1.25),
    ],
)
def test_a_number_with_two_readings_is_not_guessed(write, refusal, text, place, comma, point):
    assert f"{place} could be two numbers. Give --decimal" in refusal(write(text), **XY)
    assert cuefit.read(write(text), decimal="comma", **XY).response[0] == comma
    assert cuefit.read(write(text), decimal="point", **XY).response[0] == point


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("x;y\n1;1.250\n2;900\n3;0.5\n", 1.25),
        ("x;y\n0,5;1,250\n2;900\n", 1.25),
        ('x,y\n1,"1,250"\n2,"1,250.5"\n', 1250),
        ("x;y\n1;1.250\n2;1.250,5\n", 1250),
    ],
)
def test_other_cells_can_settle_the_decimal_mark(write, text, first):
    assert cuefit.read(write(text), **XY).response[0] == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nx,y\n1,10\n\n2,abc\n", "row 6, column 'y': 'abc' is not a number"),
        ("x,y\n1,10\n2,inf\n", "row 3, column 'y': 'inf' is not a number"),
        ("x,y\n1,10\n2,20,5\n3,30\n", "row 3 has 3 cells, but the header has 2"),
        ("x,y\n" + "1,10\n" * 70 + "2,20,5\n", "row 72 has 3 cells"),
        ("x,y\n" + "1,10\n" * 70 + "2,20,5,6\n", "a separator inside a cell"),
        ('x,y\n1,"10\n2,20\n', "unclosed quote"),
        ('x,y,z\n1,10,"a\n2,20,b\n3,30,"c\n', "row 2 has an unclosed quote"),
        ("x,y\n1,10,5\n2,20,6\n", "row 2 has 3 cells, but the header has 2"),
        ("x y z\n1 10 3\n2 20\n3 30 3\n", "row 3 has 2 cells where others have 3"),
        ("x,y,y\n1,10,11\n", "Choose from: x, y (1), y (2)"),
        ("x,yy\n1,10\n", "Did you mean 'yy'?"),
        ("x,y\n", "holds no trials"),
        ("", "holds no trials"),
        ("PK\x03\x04\x00\x00x", "not a text file"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(write, refusal, text, message):
    found = refusal(write(text), **XY)
    assert message in found
    assert "trials.csv" in found


def test_ids_stay_text(write):
    rows = "".join(f"{name},1,2\n" for name in ["7"] * 70 + ["007", "1.10", "1.1", "10", "7.0"])
    study = cuefit.read(write("id,x,y\n" + rows), participant="id", **XY)
    assert study.groups["participant"].tolist() == ["1.1", "1.10", "007", "7", "10"]


LOGGED = {"columns": "id,phase,x,z,y,rt,rating", "features": "x,z", "response": "y"}


def test_a_preamble_and_a_phase_with_fewer_columns(samples, excluded):
    study = cuefit.read(samples / "preamble.dat", **LOGGED)
    rows = [line.split() for line in (samples / "preamble.dat").read_text().splitlines()[3:]]
    assert study.stimuli.tolist() == [[float(row[2]), float(row[3])] for row in rows]
    assert study.trials["rating"].isna().tolist() == [True] * 8 + [False] * 8
    assert excluded(study) == {"preamble": 3}


def test_the_longer_rows_may_come_late(write):
    rows = [f"7 1 {i} 5 {i % 2} {500 + i}" for i in range(100)] + ["7 2 3 5 1 550 4"] * 3
    assert cuefit.read(write("\n".join(rows)), **LOGGED).fitted.sum() == 103


@pytest.mark.parametrize("separator", " ,\t")
def test_a_cell_missing_from_the_middle_is_refused(write, refusal, separator):
    rows = [f"7 2 {10 + i} 30 {i % 2} {900 + i} {1 + i % 5}" for i in range(10)]
    for i in (3, 4, 8):
        rows[i] = "7 2 20 30 905 3"
    path = write("\n".join(rows).replace(" ", separator))
    assert "row 4 has 6 cells where others have 7" in refusal(path, **LOGGED)
    assert "Such rows are: 4, 5, 9." in refusal(path, **LOGGED)
    assert len(cuefit.read(path, short_rows="end", **LOGGED).trials) == 10


@pytest.mark.parametrize("first", ["1,timeout", "1,", "1,NA"])
def test_an_odd_first_trial_is_no_preamble(write, first):
    path = write(f"Pilot\n{first}\n2,20\n3,30\n4,40\n")
    assert len(cuefit.read(path, columns="x,y", missing="timeout", **XY).trials) == 4


@pytest.mark.parametrize("end", ["", '"a,b,c"'])
def test_a_gap_in_the_middle_is_seen_before_blank_or_quoted_cells(write, refusal, end):
    rows = ["1,10,800", "2,950", "3,29,700", "4,44,1000"]
    text = "x,r,rt,note\n" + "".join(f"{row},{end}\n" for row in rows)
    assert "row 3 has 3 cells" in refusal(write(text), features="x", response="r")


def test_lists_of_trials_that_were_appended_without_a_break(write):
    path = write('[{"x": 1, "r": 10}, {"x": 2, "r": 21}][{"x": 3, "r": 29}]', "jatos.txt")
    study = cuefit.read(path, features="x", response="r", task="estimation")
    assert study.response.tolist() == [10, 21, 29]


TIMED = "item,x,y,rt\na,1,10,800\nb,2,21,950\nc,3,29,700\n"


@pytest.mark.parametrize("separator", " ,\t")
def test_a_line_cut_off_by_a_crash_is_counted(write, excluded, separator):
    path = write((TIMED + "d,4,4").replace(",", separator))
    study = cuefit.read(path, **XY)
    assert (study.response.tolist(), excluded(study)) == ([10, 21, 29], {"cut-off line": 1})
    assert cuefit.read(path, short_rows="end", **XY).response.tolist() == [10, 21, 29, 4]


@pytest.mark.parametrize("last", ["d,4,44,", "d,4,44,900", "d,4,44\n", "d,4,40\ne,5,44"])
def test_a_whole_last_line_needs_no_line_break(write, last):
    assert cuefit.read(write(TIMED + last), **XY).response[-1] == 44


@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize(
    "comment", ["#", "#pause", "# block 2 begins", "# x, y, in cm, and so, on, too", '# a 5" gap']
)
def test_comments_under_the_header_are_counted(write, excluded, separator, comment):
    names, *rows = TIMED.replace(",", separator).splitlines()
    study = cuefit.read(write("\n".join([names, comment, *rows * 25, comment, *rows, ""])), **XY)
    assert (study.response.tolist(), excluded(study)) == ([10, 21, 29] * 26, {"comment": 2})


@pytest.mark.parametrize("item", ["#ff0000", "#1", "# 1", "#", '"two\n# lines"'])
def test_a_trial_may_start_with_a_hash(write, item):
    assert cuefit.read(write(f"{TIMED}{item},4,44,900\n"), **XY).response[-1] == 44


def test_psychopy_settings_are_a_footer(write, excluded, tmp_path):
    session = TIMED + "\nextraInfo\nparticipant,007\ndate,2024-01-05_10h30\nframeRate,59.9\n\n"
    study = cuefit.read(write(session * 2), **XY)
    assert study.response.tolist() == [10, 21, 29] * 2
    assert excluded(study) == {"footer": 8, "repeated header": 1}
    rows = [line.split(",") for line in session.replace("\nb", "\n# pause\nb").splitlines()]
    sheet = pd.DataFrame([dict(enumerate(row)) for row in rows])
    sheet.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    study = cuefit.read(tmp_path / "a.xlsx", **XY)
    assert study.response.tolist() == [10, 21, 29]
    assert excluded(study) == {"footer": 4, "comment": 1}
