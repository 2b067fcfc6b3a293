"""The HTTP server beside the service."""

import socket

from replaying import random_lines
from serving import Server

pytest_plugins = ["kafka_fixtures"]


def test_the_service_reports_its_lag_and_dead_letters(service):
    service.feed(random_lines(2000))
    server = Server(service.start("--http", 0))
    service.send([b"{", None])
    server.wait_for(state="running", event=2000, dead_letters=1, lag=0, progress=None)
    server.get("/readyz")
    assert server.metrics()["dead_letters_total"] == 1
    assert server.ask("node", id=7)["event"] == 2000
    assert "1 dead letter" in server.stop()


def test_an_idle_service_tells_whether_its_brokers_answer(broker, service):
    service.feed(random_lines(10))
    server = Server(service.start("--http", 0))
    server.wait_for(event=10, lag=0, brokers_up=True)
    assert "brokers_up" in server.metrics()
    with broker.frozen():
        service.wait_for(
            lambda: server.metrics()["brokers_up"] == 0 and server.ask("status")["brokers_up"] is False
        )
    server.wait_for(brokers_up=True)
    server.stop()


def test_the_service_is_healthy_but_not_ready_without_its_broker(accrete, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        kafka = ["--brokers", f"127.0.0.1:{silent.getsockname()[1]}", "--connect-timeout", "10m"]
        topics = ["--input-topic", "events", "--output-topic", "changes"]
        server = Server(accrete.start("run", *kafka, *topics, "--store", tmp_path, "--http", 0))
        server.get("/healthz")
        server.get("/readyz", 503)
        assert server.ask("status")["state"] == "starting"
