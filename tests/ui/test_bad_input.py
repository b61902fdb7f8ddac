"""Each fault is named, and nothing that was entered is lost."""

import pytest

from tests.ui.analyst import cells, said


@pytest.fixture(autouse=True)
def _work_survives(window, analyst, with_forest):
    analyst.go_to(window.costs)
    analyst.type_cost(1, 1, "7")
    forest, headline = window.state.forest, window.decide.headline.text()
    analyst.go_to(window.data)
    yield
    assert cells(window.costs.grid)[1][:3] == ["good", "7", "0"]
    assert window.state.forest is forest
    assert not window.decide.waiting
    assert window.decide.headline.text() == headline


@pytest.mark.parametrize("name", ["absent.csv", "absent.csmodel"])
def test_a_missing_file(window, analyst, tmp_path, name):
    analyst.drop(tmp_path / name)
    assert f"{name} does not exist" in said(window.banner.messages)


def test_an_empty_file(window, analyst, write):
    analyst.drop(write("", "empty.csv"))
    assert said(window.banner.messages) == "“empty.csv” is empty."


def test_a_target_with_one_class(window, analyst):
    analyst.pick(window.data.target, "country")
    assert "only one class, “NL”" in said(window.data.messages)
    assert "only one class" in window.decide.waiting_text.text()
    analyst.pick(window.data.target, "status")


def test_a_test_file_without_the_target(window, analyst, write):
    window.data.tabs.setCurrentWidget(window.data.split)
    analyst.click(window.data.split.file_button)
    analyst.choose_file(write("income,amount,job,branch\n1,2,clerk,4\n"))
    assert "lacks the column “status”" in said(window.data.messages)
    analyst.click(window.data.split.no_file_button)


def test_a_cost_table_for_other_classes(window, analyst, write):
    analyst.go_to(window.costs)
    analyst.drop(write("cost,yes,no,maybe\na,0,5,1\nb,1,0,1\n"))
    assert "“no” and “maybe”, but the classes of “status”" in said(window.banner.messages)
    analyst.drop(write("cost,yes,no\na,0,5\nb,1,0\n"))
    assert "“yes” and “no”, but the classes of “status”" in analyst.dialog().explanation.text()
    analyst.dialog().reject()


def test_two_actions_with_one_name(window, analyst):
    analyst.go_to(window.costs)
    analyst.type_cost(1, 0, "bad")
    assert "both called “bad”" in said(window.banner.messages)


def test_a_bad_formula(window, analyst):
    analyst.go_to(window.costs)
    analyst.type_cost(1, 1, "2*amout")
    assert "Did you mean “amount”?" in said(window.costs.messages)
    assert cells(window.costs.grid)[1][1] == "2*amout"
    assert "Correct the cost table" in window.decide.waiting_text.text()
    analyst.type_cost(1, 1, "7")


def test_scoring_a_file_that_lacks_a_column(window, analyst, write, tmp_path):
    analyst.go_to(window.decide)
    analyst.drop(write("income,amount,job\n1,2,clerk\n"))
    analyst.choose_file(tmp_path / "scored.csv")
    assert "lacks the column “branch”" in said(window.banner.messages)
    assert not (tmp_path / "scored.csv").exists()
