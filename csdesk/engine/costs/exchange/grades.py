"""A cost table to start from, for classes that are grades."""

from csdesk.engine.costs.exchange.matching import Unmatched
from csdesk.engine.costs.table import CostTable

_STORY = (
    "A mistake costs 1 for each grade that it is off by. Put the classes in order, and then "
    "replace the numbers with your own."
)


def offer_grades(classes: tuple[str, ...]) -> Unmatched:
    """Return a table in which a mistake costs 1 for each grade that it is off by.

    The user has yet to match its grades to the classes.
    """
    grades = range(len(classes))
    names = tuple(f"grade {grade + 1}" for grade in grades)
    cells = tuple(tuple(str(abs(guess - truth)) for truth in grades) for guess in grades)
    return Unmatched(_STORY, {"": CostTable(names, names, cells)}, classes)
