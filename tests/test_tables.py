import pickle
from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest

from gazecast import InputError
from gazecast.pickles import numbers_of, read_pickle
from gazecast.tables import read_columns, write_csv

CLEAN = "who,time_s,x\nNA,0.5,1234.25\n007,1.5,\nÅsa,2.5,-3\n"
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "quoted decimal commas": 'who,time_s,x\nNA,"0,5","1234,25"\n007,"1,5",\nÅsa,"2,5",-3\n',
    "other case and spacing": CLEAN.replace("who,time_s,x", "Who, TIME (s) , X"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": 'sep=,\nStudy "A, 2026,,\nExported, by hand\n\n' + CLEAN,
    "extra columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "missing marks": CLEAN.replace("1.5,", "1.5,#N/A").replace("-3", "−3"),
}


def read(folder, text):
    (folder / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    table = read_columns(folder / "a.csv", ("who", "time_s", "x"), texts=("who",))
    return (
        table.texts("who").tolist(),
        table.numbers("time_s").tolist(),
        np.nan_to_num(table.numbers("x"), nan=9).tolist(),
    )


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_the_same(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == (["NA", "007", "Åsa"], [0.5, 1.5, 2.5], [1234.25, 9, -3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who;time_s;x\na;1,234;2\n", "decimals or thousands"),
        ("who;time_s;x\na;998;2\na;1.033;2\n", "such as 1.033"),
        ("who;time_s;x\na;1,5;2.5\n", "mixes decimal points and commas"),
        ("who,time_s,x\na,1,5,2,5\n", "line 2, has 5 values for 3 columns"),
        (CLEAN + "\nb,3,ten\n", "line 6, has 'ten' for x"),
        ("who,time_s,x,X\na,1,2,3\n", "two columns called"),
        ("name,when,x\na,1,2\n", r"\(name, when, x\). It needs the columns who"),
        ("who,time_s,x\n", "no rows"),
        ("", "holds no table"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_doubtful_tables_name_their_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_damage_never_escapes_as_another_error(tmp_path):
    random, whole = np.random.default_rng(0), 0
    for _ in range(400):
        text = list(random.choice(list(SAVED.values())))
        for place in random.integers(len(text), size=2):
            text[place] = random.choice([*'",;\t\n\0.-e1 ', "", "\n\n"])
        try:
            whole += len(read(tmp_path, "".join(text))[0]) == 3
        except InputError as error:
            assert "a.csv" in str(error)
    assert 50 < whole < 400


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    names = ["=1+1", "-x", "@a", "'=b", "'c", "d,e"]
    write_csv(pd.DataFrame({"who": names, "x": -1.5}), tmp_path / "a.csv")
    assert not any(line[0] in "=-@+" for line in (tmp_path / "a.csv").read_text().splitlines())
    assert read_columns(tmp_path / "a.csv", ["who"], ["who"]).texts("who").tolist() == names


@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_pickles_give_their_data_and_run_nothing(tmp_path, protocol):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    data = OrderedDict(a=[np.float32(0.5), np.arange(4.0).reshape(2, 2).T], trap=Trap())
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(data, protocol))
    number, array = numbers_of(read_pickle(tmp_path / "a.pkl")["a"])
    assert (number, array.tolist(), (tmp_path / "made").exists()) == (0.5, [[0, 2], [1, 3]], False)
