import pytest

from tests.support.apicurio import VERSION, Apicurio
from tests.support.kafka_install import missing_tool
from tests.support.registry import StandInRegistry


@pytest.fixture
def stand_in():
    """For what a real registry cannot be made to do, and for what only Confluent's does."""
    with StandInRegistry() as registry:
        yield registry


# The mark is that of the tests which need Java and Maven.
@pytest.fixture(scope="session", params=[pytest.param(VERSION, marks=pytest.mark.kafka)])
def apicurio(tmp_path_factory):
    if tool := missing_tool():
        pytest.skip(f"a real schema registry needs {tool}")
    with Apicurio(tmp_path_factory.mktemp("apicurio")) as running:
        yield running


@pytest.fixture
def registry(apicurio):
    return apicurio.emptied()
