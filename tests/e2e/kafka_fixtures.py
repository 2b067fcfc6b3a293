"""The fixtures of the Kafka tests. As a plugin, they give all modules the same broker."""

import pytest

from kafka_broker import Broker, Service


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("broker"))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def service(accrete, broker, tmp_path):
    return Service(accrete, broker, tmp_path)
