"""TLS and SASL work, each way to get them wrong is named, and no secret is ever shown or kept."""

import re

import pytest

from kafka_broker import PASSWORD, USER, Service
from kafka_secure import KEY_PASSWORD, SCRAM, SecureBroker
from replaying import changes_in, fold

pytest_plugins = ["kafka_fixtures"]

SECRET = "Tr0ub4dor-and-three"
# A run that waited for this would outlast the test.
FOR_EVER = ("--connect-timeout", "1h")

TRUST = {"ssl.ca.location": "authority.crt"}
TLS = {"security.protocol": "ssl"} | TRUST
CLIENT_KEY = {"ssl.certificate.location": "client.crt", "ssl.key.location": "client.key"}
MUTUAL = TLS | CLIENT_KEY | {"ssl.key.password": KEY_PASSWORD}
LOGIN = {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": PASSWORD}
SASL = {"security.protocol": "sasl_plaintext"} | LOGIN
BOTH = {"security.protocol": "sasl_ssl"} | TRUST | LOGIN


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    started = SecureBroker(tmp_path_factory.mktemp("secure"))
    try:
        started.start()
        started.send("edges", [b'{"src":"a","dst":"b"}'])
        yield started
    finally:
        started.stop()


def connection(secure, listener, properties):
    address = ({"PLAINTEXT": secure.address, "SASL": secure.sasl_address} | secure.addresses)[listener]
    paths = {name: secure.folder / value for name, value in properties.items() if name.endswith("location")}
    return ["--brokers", address, *(f"-X{name}={value}" for name, value in (properties | paths).items())]


def record(accrete, *options, **keywords):
    return accrete("record", "-", "--input-topic", "edges", *FOR_EVER, *options, **keywords)


@pytest.mark.parametrize(
    ("listener", "properties"), [("TLS", TLS), ("MUTUAL", MUTUAL), ("SASL", SASL), ("BOTH", BOTH)]
)
def test_every_command_works_and_keeps_no_secret(accrete, secure, tmp_path, listener, properties):
    service = Service(accrete, secure, tmp_path)
    options = [*connection(secure, listener, properties), "-X", "debug=all"]
    logs = [service.feed(["a b\n"], *options).stderr]
    service.send([b"{"])
    logs.append(service.run(*options).stderr)
    watched = accrete("watch", "--output-topic", service.output, "--exit-at-end", *options)
    recorded = record(accrete, *options)
    logs += [watched.stderr, recorded.stderr]
    assert set(fold(changes_in(watched.stdout))) == {"a", "b"}
    assert recorded.stdout == '{"op":"add_edge","src":"a","dst":"b"}\n'
    assert len(service.dead_letters()) == 1
    assert all(options[1] in log and secure.address not in log for log in logs)

    # The broker's files hold the topics with their headers, the groups' offsets and the transactions.
    files = [*service.store.iterdir(), *secure.folder.glob("data/*/*.log")]
    kept = b"".join(path.read_bytes() for path in files) + "".join(logs).encode()
    assert b"accrete.mark" in kept
    assert PASSWORD.encode() not in kept
    assert KEY_PASSWORD.encode() not in kept


@pytest.mark.parametrize(
    ("listener", "properties", "cause"),
    [
        ("BOTH", BOTH | {"sasl.password": SECRET}, "Invalid username or password"),
        ("SASL", SASL | {"sasl.password": "password"}, "Invalid username or password"),
        ("BOTH", BOTH | {"sasl.mechanism": "SCRAM-SHA-256"}, "Check -X sasl.mechanism"),
        ("TLS", {"security.protocol": "ssl"}, "certificate is not trusted"),
        ("TLS", TLS | {"ssl.ca.location": "stranger.crt"}, "certificate is not trusted"),
        ("MUTUAL", TLS, "client certificate"),
        ("TLS", {}, "Check -X security.protocol"),
        ("SASL", {}, "Check -X security.protocol"),
        ("PLAINTEXT", TLS, "may not speak TLS"),
    ],
)
def test_a_failed_login_is_named_without_waiting(accrete, secure, listener, properties, cause):
    log = record(accrete, *connection(secure, listener, properties), status=1).stderr
    assert cause in log.splitlines()[-1]
    assert SECRET not in log
    assert PASSWORD not in log


def test_a_certificate_for_another_host_is_refused(accrete, secure):
    options = connection(secure, "TLS", TLS | {"broker.address.family": "v4"})
    options[1] = options[1].replace("127.0.0.1", "localhost")
    assert "for another host" in record(accrete, *options, status=1).stderr


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        (LOGIN, "no effect without -X security.protocol"),
        (TRUST, "no effect without -X security.protocol"),
        ({"security.protocol": "sasl_ssl", "sasl.password": SECRET}, "needs -X sasl.mechanism"),
        (MUTUAL | {"ssl.key.password": SECRET}, "ssl.key.location"),
        (TLS | {"ssl.key.pem": SECRET}, "ssl.key.pem"),
        ({"sasl.pasword": SECRET}, "sasl.pasword"),
        ({f"sasl.password:{SECRET}": "="}, "expected KEY=VALUE"),
        ({SECRET: "="}, "expected KEY=VALUE"),
        ({"security.protocol": SECRET}, "security.protocol"),
        ({"debug": f"all,{SECRET}"}, "debug"),
        (SASL | {"sasl.mechanism": f"PLAIN,sasl.password={SECRET}"}, "mechanism"),
        ({"sasl.jaas.config": f'PlainLoginModule required password="{SECRET}";'}, "JAAS"),
    ],
)
def test_a_bad_property_is_named_without_its_value(accrete, secure, properties, cause):
    log = record(accrete, "-X", "debug=all", *connection(secure, "PLAINTEXT", properties), status=2).stderr
    assert cause in log.splitlines()[-1]
    assert SECRET not in log


def test_debugging_hides_a_password_that_slipped_into_another_value(accrete, secure, tmp_path):
    config = tmp_path / "accrete.ini"
    config.write_text(f"[librdkafka]\nclient.rack = east sasl.password={SECRET * 200}\n")
    log = record(accrete, "--config", config, "-X", "debug=all", *connection(secure, "BOTH", BOTH)).stderr
    assert "client.rack = ***" in log
    assert SECRET not in log


def test_scram_works_or_asks_for_a_newer_library(accrete, secure):
    options = connection(secure, "BOTH", BOTH | {"sasl.mechanism": SCRAM})
    done = record(accrete, *options, "-X", "debug=all", status=None)
    assert PASSWORD not in done.stderr
    if int(re.search(r"librdkafka v\S+ \((0x\w+)\)", done.stderr)[1], 16) >= 0x02060100:
        assert (done.returncode, '"src":"a"' in done.stdout) == (0, True)
    else:
        assert done.returncode == 1
        assert "SCRAM on Kafka 4 needs librdkafka 2.6.1 or later" in done.stderr


def test_a_store_of_another_cluster_is_left_as_it_was(secure, service):
    service.feed(["a b\n"])
    service.run()
    before = (service.store / "data.mdb").read_bytes()
    assert "that cluster's --brokers" in service.run("--brokers", secure.address, status=1).stderr
    assert (service.store / "data.mdb").read_bytes() == before
