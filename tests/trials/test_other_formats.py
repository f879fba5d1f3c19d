"""MATLAB, JSON, SPSS, Parquet and BIDS, and the formats that are only named."""

import json
import warnings
import zipfile

import numpy as np
import openpyxl
import pyreadstat
import pytest
from scipy.io import savemat

import cuefit as cf
from cuefit.trials.limits import LIMITS

COLUMNS = {"participant": "subject", "stim_visual": "vis", "stim_auditory": "aud", "resp_auditory": "answer"}


def vectors(table):
    return {name: table[name].to_numpy(float) for name in table}


def as_matlab_table(version):
    def save(path, table):
        with warnings.catch_warnings(action="ignore"):
            from matio import save_to_mat

            save_to_mat(str(path), {"T": table, "screen": np.eye(3)}, version=version)

    return save


def dump(shape):
    return lambda path, table: path.write_text(json.dumps(shape(table), indent=1))


def people(table, layout):
    return [
        {"subject": name, "trials": own.drop(columns="subject").to_dict(layout)}
        for name, own in table.groupby("subject")
    ]


WRITERS = {
    "vectors.mat": lambda path, table: savemat(path, vectors(table) | {"gamma": np.ones(256), "lab": "A"}),
    "struct.mat": lambda path, table: savemat(path, {"data": {"results": vectors(table)}}, oned_as="column"),
    "struct-array.mat": lambda path, table: savemat(path, {"trials": table.to_records(index=False)}),
    "cells.mat": lambda path, table: savemat(
        path, {"C": np.vstack([np.array(table.columns, object), table.to_numpy(object)])}
    ),
    "table.mat": as_matlab_table("v7"),
    "table-hdf5.mat": as_matlab_table("v7.3"),
    "records.json": dump(lambda table: table.to_dict("records")),
    "columns.json": dump(lambda table: {"settings": {"hz": 60}, "data": table.to_dict("list")}),
    "people.json": dump(lambda table: people(table, "records")),
    "people-of-columns.json": dump(lambda table: {"people": people(table, "list")}),
    "pandas.json": lambda path, table: table.to_json(path),
    "split.json": lambda path, table: table.to_json(path, orient="split"),
    "lines.jsonl": lambda path, table: table.to_json(path, orient="records", lines=True),
    "spss.sav": lambda path, table: pyreadstat.write_sav(table, path),
    "arrow.parquet": lambda path, table: table.astype({"subject": "category"}).to_parquet(path),
    "unicode.txt": lambda path, table: table.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "expyriment.xpd": lambda path, table: path.write_text(
        f"#Expyriment\n#s id: 1\n{table.to_csv(index=False)}"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_trials(name, study, tmp_path):
    WRITERS[name](tmp_path / name, study)
    expected, found = (cf.read_trials(source, columns=COLUMNS) for source in (study, tmp_path / name))
    assert found.table[list(COLUMNS)].to_numpy().tolist() == expected.table[list(COLUMNS)].to_numpy().tolist()


@pytest.mark.parametrize(
    "name", ["vectors.mat", "table-hdf5.mat", "records.json", "spss.sav", "arrow.parquet"]
)
def test_a_file_that_is_cut_short_or_too_large_is_refused_by_name(name, study, tmp_path, monkeypatch):
    WRITERS[name](file := tmp_path / name, study)
    with monkeypatch.context() as patch:
        patch.setitem(LIMITS, "cells", 100)
        with pytest.raises(cf.InputError, match=f"{name}.* over the limit"):
            cf.read_trials(file, columns=COLUMNS)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 3])
    with pytest.raises(cf.InputError, match=name):
        cf.read_trials(file, columns=COLUMNS)


def test_a_matrix_takes_its_names_from_the_header_whichever_way_it_runs(study, tmp_path):
    header = ["participant", "trial", "stim_visual", "stim_auditory", "resp_auditory"]
    for matrix in (study.to_numpy(), study.to_numpy().T):
        savemat(tmp_path / "a.mat", {"results": matrix, "lut": np.ones((256, 3)), "hz": 60})
        assert list(cf.read_trials(tmp_path / "a.mat", header=header).table["resp_auditory"]) == list(
            study["answer"]
        )


def test_of_several_tables_the_user_chooses(study, tmp_path):
    parts = {"practice": study[:6], "main": study[6:]}
    savemat(tmp_path / "a.mat", {name: part.to_records(index=False) for name, part in parts.items()})
    with pytest.raises(cf.InputError, match=r'"practice" \(6 × 5\) and "main".*--variable'):
        cf.read_trials(tmp_path / "a.mat", columns=COLUMNS)
    assert len(cf.read_trials(tmp_path / "a.mat", columns=COLUMNS, variable="main").table) == 42
    with pytest.raises(cf.InputError, match='Did you mean "main"'):
        cf.read_trials(tmp_path / "a.mat", variable="mian")


def test_nested_fields_have_dotted_names(write):
    track = [{"x": 0}, {"x": 1}]
    entries = [{"light": {"x": x}, "pointer": {"x": x + 1, "track": track}} for x in (2, 4)]
    file = write(json.dumps({"participant": "a", "entries": entries}), "a.json")
    trials = cf.read_trials(
        file, columns={"resp_visual": "pointer.x"}, compute={"stim_visual": "light.x / 2"}
    )
    assert trials.table[["participant", "stim_visual", "resp_visual"]].to_numpy().tolist() == [
        ["a", 1, 3],
        ["a", 2, 5],
    ]


def test_a_bids_folder_has_a_participant_for_each_subject(study, write):
    write("participant_id\tage\nsub-01\t20\n", "bids/participants.tsv")
    for (person, run), part in study.groupby([study["subject"], study["trial"] > 12]):
        stem = f"bids/sub-0{person}/ses-a/beh/sub-0{person}_ses-a_task-point_run-{run + 1}_events"
        write("{}", f"{stem}.json")
        file = write(
            part.drop(columns="subject").assign(stim_file="a.wav").to_csv(sep="\t", index=False),
            f"{stem}.tsv",
        )
    table = cf.read_trials(file.parents[3], columns=dict(list(COLUMNS.items())[1:])).table
    assert list(table["participant"]) == ["sub-01"] * 24 + ["sub-02"] * 24
    assert (list(table["run"]), list(table["resp_auditory"])) == (
        ([1] * 12 + [2] * 12) * 2,
        list(study["answer"]),
    )


def test_settings_beside_the_trials_are_not_read(study, write):
    write('{"hz": 60}', "study/settings.json")
    folder = write(study.to_csv(index=False), "study/a.csv").parent
    assert cf.read_trials(folder, columns=COLUMNS).set_aside == {"files of other types": 1}


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("a.edat3", "", "E-Prime"),
        ("a.psydat", "", "PsychoPy"),
        ("a.RData", "", "R data"),
        ("a.txt", "*** Header Start ***\n", "E-Prime"),
    ],
)
def test_a_format_that_is_not_read_is_named(write, name, text, what):
    file = write(text, f"study/{name}", "utf-16")
    for source in (file, file.parent):
        with pytest.raises(cf.InputError, match=what):
            cf.read_trials(source)


def test_an_opendocument_error_that_stores_zero_is_no_report(tmp_path):
    def cell(value, shown, kind="float"):
        opening = f'<table:table-cell office:value-type="{kind}" {value}>'
        return f"{opening}<text:p>{shown}</text:p></table:table-cell>"

    def saved(last):
        names = "".join(cell("", name, "string") for name in ("stim_x", "resp_x"))
        rows = [names, cell('office:value="1"', 1) + cell('table:formula="of:=1/0" office:value="0"', last)]
        table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            file.writestr(
                "content.xml",
                "<office:document-content><table:table"
                f' table:name="A">{table}</table:table></office:document-content>',
            )
        return tmp_path / "a.ods"

    assert list(cf.read_trials(saved(0)).table["resp_x"]) == [0]
    for error in ("#DIV/0!", "Err:502"):
        with pytest.raises(cf.InputError, match=f'"{error}" is not a number'):
            cf.read_trials(saved(error))


def test_a_chart_sheet_is_passed_over(workbook):

    book = openpyxl.load_workbook(file := workbook(trials=[["stim_x", "resp_x"], [1, 2]]))
    book.create_chartsheet("chart", 0).add_chart(openpyxl.chart.BarChart())
    book.save(file)
    assert list(cf.read_trials(file).table["resp_x"]) == [2]


def test_the_names_below_rows_of_types_are_the_ones_listed(write):
    text = "STRING\tINTEGER\tINTEGER\nEXPNAME\tVARIABLE\tVARIABLE\n1\t2\t2\n"
    text += "Name\tvis\tkey\nloc\t4\t3\nloc\t8\t7\n"
    with pytest.raises(cf.InputError, match='"Name", "vis", "key"'):
        cf.read_trials(write(text))


def test_a_vector_that_is_short_is_not_dropped(write):
    file = write('{"stim_visual": [1, 2], "stim_auditory": [1, 2, 3], "resp_auditory": [1, 2, 3]}', "a.json")
    with pytest.raises(cf.InputError, match='"stim_visual" has 2'):
        cf.read_trials(file)


def test_people_in_nested_data_are_not_pooled(study, tmp_path, write):
    header = ["trial", "stim_visual", "stim_auditory", "resp_auditory"]
    matrices = [own.drop(columns="subject").to_numpy() for _, own in study.groupby("subject")]
    savemat(
        tmp_path / "a.mat",
        {"S": [{"subject": name, "data": each} for name, each in zip("ab", matrices, strict=True)]},
    )
    trial = {"stim_x": 1, "resp_x": 2}
    sources = [
        (tmp_path / "a.mat", {"header": header}, "subject"),
        (
            write(
                json.dumps([{"subject": "a", "trials": [trial] * 2}, {"subject": "b", "trials": trial}]),
                "a.json",
            ),
            {},
            "subject",
        ),
        (write(f"{json.dumps([trial] * 2)}\n" * 2, "lines.txt"), {}, "person_no"),
    ]
    for file, options, column in sources:
        with pytest.raises(cf.InputError, match=f"--column participant={column}"):
            cf.read_trials(file, **options)
        assert len(cf.read_trials(file, columns={"participant": column}, **options).by_participant) == 2


def test_a_variable_for_each_person_and_a_letter_for_each_trial(tmp_path):
    own = {"stim_x": [-1.0, 1, 2, -2], "side": "LRRL"}
    savemat(tmp_path / "a.mat", {"d": {"ana": own, "ben": own}})
    with pytest.raises(cf.InputError, match=r'--variable "d\.\{participant\}"'):
        cf.read_trials(tmp_path / "a.mat")
    trials = cf.read_trials(
        tmp_path / "a.mat", variable="d.{participant}", values={"side": {"L": -1, "R": 1}}
    )
    assert (list(trials.by_participant), list(trials.table["side"])) == (["ana", "ben"], [-1, 1, 1, -1] * 2)
