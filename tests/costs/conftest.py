import pytest

from tests.support import dataset_of, loans


@pytest.fixture(scope="session")
def dataset():
    return dataset_of(loans())
