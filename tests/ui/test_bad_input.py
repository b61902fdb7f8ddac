"""Each fault is named, and nothing that was entered is lost."""

import pytest

from tests.ui.analyst import cells, said


@pytest.fixture(autouse=True)
def _work_survives(workspace, analyst, with_forest):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "7")
    forest, headline = workspace.state.forest, analyst.glance_at(workspace.decide).headline.text()
    analyst.go_to(workspace.data)
    yield
    assert cells(analyst.glance_at(workspace.costs).grid)[1][:3] == ["good", "7", "0"]
    assert workspace.state.forest is forest
    assert not workspace.decide.waiting
    assert analyst.glance_at(workspace.decide).headline.text() == headline


@pytest.mark.parametrize("name", ["absent.csv", "absent.csmodel"])
def test_a_missing_file(workspace, analyst, tmp_path, name):
    analyst.drop(tmp_path / name)
    assert f"{name} does not exist" in said(workspace.banner.messages)


def test_an_empty_file(workspace, analyst, write):
    analyst.drop(write("", "empty.csv"))
    assert said(workspace.banner.messages) == "“empty.csv” is empty."


def test_a_target_with_one_class(workspace, analyst):
    analyst.pick(workspace.data.target, "country")
    assert "only one class, “NL”" in said(workspace.data.messages)
    assert "only one class" in workspace.decide.waiting_text.text()
    analyst.pick(workspace.data.target, "status")


def test_a_test_file_without_the_target(workspace, analyst, write):
    workspace.data.tabs.setCurrentWidget(workspace.data.split)
    analyst.click(workspace.data.split.file_button)
    analyst.choose_file(write("income,amount,job,branch\n1,2,clerk,4\n"))
    assert "lacks the column “status”" in said(workspace.data.messages)
    analyst.click(workspace.data.split.no_file_button)


def test_a_cost_table_for_other_classes(workspace, analyst, write):
    analyst.go_to(workspace.costs)
    analyst.drop(write("cost,yes,no,maybe\na,0,5,1\nb,1,0,1\n"))
    assert "“no” and “maybe”, but the classes of “status”" in said(workspace.banner.messages)
    analyst.drop(write("cost,yes,no\na,0,5\nb,1,0\n"))
    assert "“yes” and “no”, but the classes of “status”" in analyst.dialog().explanation.text()
    analyst.dialog().reject()


def test_two_actions_with_one_name(workspace, analyst):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 0, "bad")
    assert "both called “bad”" in said(workspace.banner.messages)


def test_a_bad_formula(workspace, analyst):
    analyst.go_to(workspace.costs)
    analyst.type_cost(1, 1, "2*amout")
    assert "Did you mean “amount”?" in said(workspace.costs.messages)
    assert cells(workspace.costs.grid)[1][1] == "2*amout"
    assert "correct the costs" in workspace.decide.waiting_text.text()
    analyst.type_cost(1, 1, "7")


def test_scoring_a_file_that_lacks_a_column(workspace, analyst, write):
    analyst.go_to(workspace.decide)
    analyst.drop(write("income,amount,job\n1,2,clerk\n"))
    assert "lacks the column “branch”" in said(workspace.banner.messages)
    assert workspace.state.new_cases is None
