"""Each fault is named, and nothing that was entered is lost."""

import pytest

from tests.ui.analyst import cells, said


@pytest.fixture(autouse=True)
def _work_survives(desk, analyst, with_forest):
    analyst.go_to(desk.costs)
    analyst.type_cost(1, 1, "7")
    forest, headline = desk.state.forest, analyst.glance_at(desk.decide).headline.text()
    analyst.go_to(desk.data)
    yield
    assert cells(analyst.glance_at(desk.costs).grid)[1][:3] == ["good", "7", "0"]
    assert desk.state.forest is forest
    assert not desk.decide.waiting
    assert analyst.glance_at(desk.decide).headline.text() == headline


@pytest.mark.parametrize("name", ["absent.csv", "absent.csmodel"])
def test_a_missing_file(desk, analyst, tmp_path, name):
    analyst.drop(tmp_path / name)
    assert f"{name} does not exist" in said(desk.banner.messages)


def test_an_empty_file(desk, analyst, write):
    analyst.drop(write("", "empty.csv"))
    assert said(desk.banner.messages) == "“empty.csv” is empty."


def test_a_target_with_one_class(desk, analyst):
    analyst.pick(desk.data.target, "country")
    assert "only one class, “NL”" in said(desk.data.messages)
    assert "only one class" in desk.decide.waiting_text.text()
    analyst.pick(desk.data.target, "status")


def test_a_test_file_without_the_target(desk, analyst, write):
    desk.data.tabs.setCurrentWidget(desk.data.split)
    analyst.click(desk.data.split.file_button)
    analyst.choose_file(write("income,amount,job,branch\n1,2,clerk,4\n"))
    assert "lacks the column “status”" in said(desk.data.messages)
    analyst.click(desk.data.split.no_file_button)


def test_a_cost_table_for_other_classes(desk, analyst, write):
    analyst.go_to(desk.costs)
    analyst.drop(write("cost,yes,no,maybe\na,0,5,1\nb,1,0,1\n"))
    assert "“no” and “maybe”, but the classes of “status”" in said(desk.banner.messages)
    analyst.drop(write("cost,yes,no\na,0,5\nb,1,0\n"))
    assert "“yes” and “no”, but the classes of “status”" in analyst.dialog().explanation.text()
    analyst.dialog().reject()


def test_two_actions_with_one_name(desk, analyst):
    analyst.go_to(desk.costs)
    analyst.type_cost(1, 0, "bad")
    assert "both called “bad”" in said(desk.banner.messages)


def test_a_bad_formula(desk, analyst):
    analyst.go_to(desk.costs)
    analyst.type_cost(1, 1, "2*amout")
    assert "Did you mean “amount”?" in said(desk.costs.messages)
    assert cells(desk.costs.grid)[1][1] == "2*amout"
    assert "Correct the cost table" in desk.decide.waiting_text.text()
    analyst.type_cost(1, 1, "7")


def test_scoring_a_file_that_lacks_a_column(desk, analyst, write, tmp_path):
    analyst.go_to(desk.decide)
    analyst.drop(write("income,amount,job\n1,2,clerk\n"))
    analyst.choose_file(tmp_path / "scored.csv")
    assert "lacks the column “branch”" in said(desk.banner.messages)
    assert not (tmp_path / "scored.csv").exists()
