import csv

import pytest

from pfnet_core.datasets import Entry
from pfnet_core.evaluation.export import board_as_text
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.suite import Key, Setting

NAME = r"=a_b|<i>&\input{c}"


@pytest.fixture
def board():
    score = Score(Errors(1, 2), Errors(3, 4), 0.1, 0.2, 0.25, 0.3, 0.4, 0.5)
    keys = [Key(0, Entry("a", NAME, "test"))]
    return Scoreboard(Setting("mine", "test", "paper"), keys, {"50%": [score]})


def test_csv_has_a_number_a_cell_and_no_formula(board):
    row, _ = csv.DictReader(board_as_text(board, ".csv").splitlines())
    assert (row["category"], row["hole, from truth"], row["DCD"]) == (f"'{NAME}", "2.000", "0.300")


def test_names_stay_text_in_markdown_and_latex(board):
    assert r"| =a\_b\|\<i\>\&\\input{c} | 1 | 1.000 / 2.000 |" in board_as_text(board, ".md")
    latex = board_as_text(board, ".tex")
    assert r"=a\_b\textbar{}\textless{}i\textgreater{}\&\textbackslash{}input\{c\} & 1 &" in latex
    assert r"\caption{50\% on mine" in latex
