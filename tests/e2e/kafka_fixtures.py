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


@pytest.fixture
def _show_logs(tmp_path):
    """Those of the last instances. Pytest shows them if the test has failed."""
    yield
    for log in sorted(tmp_path.glob("run-*.log"), key=lambda log: log.stat().st_mtime)[-4:]:
        print(f"{log.name}:\n{log.read_text()}" if log.stat().st_size else "", end="")
