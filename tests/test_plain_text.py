"""The fast way through delimited text finds the cells that the `csv` module finds."""

import csv
import random

import numpy as np
import pytest

import streameval as se
from streameval.io.formats import unpacking
from streameval.io.formats.plain import Numerals, plain_columns

NUMBERS = ["0", "7", "10", "999", "1000", "18446744073709551615"]
WORDS = ["a", "Zoë", "12", "007"]
ODD = [
    *("", " ", "007", "+7", "-7", "1e3", "1.0", "1_0", " 7", "7 ", "\N{ARABIC-INDIC DIGIT ONE}"),
    *('"7"', '"a,b"', '"a b"', '""', '"a""b"', 'a"b', '"a"b', '"a', 'a"', ' "a"', "a,b", "a b"),
    *("\0", "a\0", "#", "\x0b", "\x1c7", "\u2028", "\xa07"),
]


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_against_the_csv_module(delimiter):
    rng = random.Random(delimiter)
    taken = 0
    for _ in range(8000):
        numbers = [rng.random() < 0.5 for _ in range(rng.randint(1, 3))]
        lines = [
            delimiter.join(
                rng.choice(ODD if rng.random() < 0.25 else NUMBERS if number else WORDS)
                for number in numbers
            )
            for _ in range(rng.randint(1, 3))
        ]
        columns = plain_columns(lines, delimiter, numbers)
        if columns is not None:
            taken += 1
            rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
            expected = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
            assert [*rows, []] == list(expected), lines
    assert taken > 2000


def test_numerals_that_share_a_place():
    numerals = Numerals()
    for numbers in ([1, 2**16 + 1, 1, 0], [2**16 + 1, -1, 2**16 - 1, 2**16], [1, 0], []):
        assert list(numerals.of(np.array(numbers, np.int64))) == list(map(str, numbers))
    assert list(numerals.of(np.array([2**64 - 1], np.uint64))) == ["18446744073709551615"]


def test_an_id_with_a_leading_zero_far_down_a_file_of_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_PIECE", 256)
    path = tmp_path / "edges.csv"
    path.write_text("7,8\n" * 400 + "07,8\n" + "7,8\n" * 400)
    monitor = se.Monitor()
    list(se.run(path, monitor))
    assert (monitor.weight("7", "8"), monitor.weight("07", "8")) == (800, 1)


@pytest.mark.parametrize("letter", ["\u4e50", "\U000e0067"])
def test_a_letter_beyond_ascii_is_no_number(letter):
    # Read as 20000, the first is as much too long as the zeros make the other row too short.
    columns = plain_columns([f"5,{letter}", "007,008"], ",", [True, True])
    assert columns == [["5", "007"], [letter, "008"]]
