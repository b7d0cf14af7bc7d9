import csv

import pytest

from pfnet_core.evaluation.export import Evaluation, Setting
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.report import Report, Score

NAME = r"=a_b|<i>&\input{c}"


@pytest.fixture
def evaluation():
    score = Score(Errors(1, 2), Errors(3, 4), 0.1, 0.2, 0.25, 0.3, 0.4, 0.5)
    return Evaluation(Setting("50%", "mine", "test", "paper"), Report({NAME: [score]}), False)


def test_csv_has_a_number_a_cell_and_no_formula(evaluation):
    row, _ = csv.DictReader(evaluation.as_text(".csv").splitlines())
    assert (row["category"], row["hole, from truth"], row["DCD"]) == (f"'{NAME}", "2.000", "0.300")


def test_names_stay_text_in_markdown_and_latex(evaluation):
    assert r"| =a\_b\|\<i\>\&\\input{c} | 1 | 1.000 / 2.000 |" in evaluation.as_text(".md")
    latex = evaluation.as_text(".tex")
    assert r"=a\_b\textbar{}\textless{}i\textgreater{}\&\textbackslash{}input\{c\} & 1 &" in latex
    assert r"\caption{50\% on mine" in latex
