"""A wrong address, password, topic or store is refused with its name and a way to go on."""

import shutil
import socket

import pytest

from kafka_broker import PASSWORD, USER, Broker
from replaying import finish, members_of, read_until, stored_changes

pytest_plugins = ["kafka_fixtures"]

LOGIN = (
    "-X",
    "security.protocol=sasl_plaintext",
    "-X",
    "sasl.mechanism=PLAIN",
    "-X",
    f"sasl.username={USER}",
)


@pytest.fixture
def closed_address():
    """A port that is held, so that nothing else can take it, and that refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def used(service):
    service.feed(["a b\n", "b c\n"])
    service.run()
    return service


def refusal(service, *options):
    """The message of a run that must fail and leave the store's changes as they were."""
    before = stored_changes(service.accrete, service.store)
    message = service.run(*options, status=1).stderr
    assert stored_changes(service.accrete, service.store) == before
    return message


def commands(tmp_path):
    return (
        ("run", "--input-topic", "in", "--output-topic", "out", "--store", tmp_path / "store"),
        ("watch", "--output-topic", "out"),
        ("replay", "-", "--input-topic", "in"),
    )


def test_a_wrong_address_is_named(accrete, closed_address, tmp_path):
    for command in commands(tmp_path):
        failed = accrete(*command, "--brokers", closed_address, "--connect-timeout", "1s", status=1)
        assert f"no answer from the brokers at '{closed_address}'" in failed.stderr
        assert "Connection refused" in failed.stderr


def test_a_signal_ends_the_wait_for_the_brokers(accrete, closed_address, tmp_path):
    waiting = accrete.start(*commands(tmp_path)[0], "--brokers", closed_address, "--connect-timeout", "1h")
    read_until(waiting.stderr.fileno(), "Connection refused")
    waiting.terminate()
    finish(waiting)
    assert waiting.returncode == 0


def test_a_wrong_password_is_named_and_not_shown(accrete, broker, tmp_path):
    for command in commands(tmp_path):
        wrong = ("-X", "sasl.password=wrong-staple", "--connect-timeout", "1h")
        message = accrete(*command, "--brokers", broker.sasl_address, *LOGIN, *wrong, status=1).stderr
        assert "Invalid username or password" in message
        assert "wrong-staple" not in message


def test_the_right_password_works_and_is_not_kept(accrete, broker, service):
    service.feed(["a b\n"])
    secret = {"ACCRETE_X_SASL_PASSWORD": PASSWORD}
    done = service.run("--brokers", broker.sasl_address, *LOGIN, "-X", "debug=all", env=secret)
    assert broker.sasl_address in done.stderr
    assert PASSWORD not in done.stderr
    assert not any(PASSWORD.encode() in path.read_bytes() for path in service.store.iterdir())
    assert set(members_of(accrete, service.store)) == {"a", "b"}


def test_a_bad_property_is_named_wherever_it_came_from(service, tmp_path):
    config = tmp_path / "accrete.ini"
    config.write_text("[librdkafka]\nno.such.thing = 1\n")
    assert "no.such.thing" in service.run("-X", "no.such.thing=1", status=2).stderr
    assert "no.such.thing" in service.run("--config", config, status=2).stderr
    assert "no.such.thing" in service.run(env={"ACCRETE_X_NO_SUCH_THING": 1}, status=2).stderr
    assert "isolation.level" in service.run("-X", "isolation.level=read_uncommitted", status=2).stderr


def test_a_missing_topic_is_named_and_nothing_is_created(accrete, broker, service):
    assert f"topic '{service.input}' does not exist" in service.run(status=1).stderr
    watch = accrete("watch", "--brokers", broker.address, "--output-topic", service.output, status=1)
    assert f"topic '{service.output}' does not exist" in watch.stderr
    assert broker.partitions(service.input) == broker.partitions(service.output) == 0


def test_one_topic_cannot_be_both_input_and_output(service):
    service.output = service.input
    assert "different topics" in service.run(status=2).stderr


def test_watching_an_input_topic(accrete, broker, service):
    service.send([b"{"])
    watch = ("watch", "--brokers", broker.address, "--output-topic", service.input, "--exit-at-end")
    assert f"'{service.input}', offset 0" in accrete(*watch, status=1).stderr


def test_a_store_fed_from_a_file(accrete, service):
    accrete("replay", "-", "--store", service.store, stdin="a b\n")
    service.feed(["b c\n"])
    assert "fed from a file" in refusal(service)


def test_a_file_into_a_store_fed_from_kafka(accrete, used):
    assert "fed from Kafka" in accrete("replay", "-", "--store", used.store, stdin="x y\n", status=1).stderr


def test_a_store_of_another_topic(used):
    original = used.input
    used.input += "-other"
    used.feed(["x y\n"] * 5)
    assert f"belongs to input topic '{original}'" in refusal(used)


def test_a_store_of_another_cluster(used, tmp_path):
    other = Broker(tmp_path / "broker")
    try:
        other.start()
        assert "belongs to Kafka cluster" in refusal(used, "--brokers", other.address)
    finally:
        other.stop()


def test_an_input_topic_recreated_shorter(broker, used):
    broker.delete(used.input)
    used.feed(["x y\n"])
    assert "recreated" in refusal(used)


def test_offsets_removed_by_retention(accrete, broker, used):
    used.feed(["lost one\n", "kept one\n"])
    broker.expire(used.input, before=3)
    message = refusal(used)
    assert "retention has removed offsets 2 to 2" in message
    assert "-X auto.offset.reset=earliest" in message
    assert "Going on without them" in used.run("-X", "auto.offset.reset=earliest").stderr
    assert set(members_of(accrete, used.store)) == {"a", "b", "c", "kept", "one"}


def test_an_output_topic_of_another_store_leaves_its_owner_running(service, tmp_path):
    service.feed(["a b\n"])
    service.run("--store", tmp_path / "other", "--output-topic", f"{service.output}-other")
    owner = service.start()
    service.wait_for_offsets(1)
    for group in (service.group, "another-group"):
        for store in (("other",), ("other", "--no-changelog"), ("empty", "--no-changelog")):
            intruder = service.run("--store", tmp_path / store[0], *store[1:], "--group", group, status=1)
            assert "written by another store" in intruder.stderr
    service.feed(["c d\n"])
    service.wait_for_offsets(2)
    assert owner.poll() is None


def test_an_output_topic_of_another_program(broker, service):
    service.feed(["a b\n"])
    broker.send(service.output, [b"an order"])
    assert "did not write" in service.run(status=1).stderr
    assert len(broker.read(service.output)) == 1


def test_a_store_that_is_behind_the_output(used, tmp_path):
    backup = shutil.copytree(used.store, tmp_path / "backup")
    used.feed(["x y\n"])
    used.run()
    published = used.watch()
    used.store = backup
    assert "behind output topic" in refusal(used, "--no-changelog")
    assert used.watch() == published
    used.output += "-new"
    used.run()
    assert used.watch() == published


def test_a_missing_mark_is_not_taken_for_nothing_published(broker, used):
    broker.expire(used.output)
    broker.forget(used.group, used.input)
    assert "cannot tell what was published" in refusal(used)
    assert broker.read(used.output) == []


def test_a_fresh_output_topic_when_history_has_been_dropped(broker, service):
    for part in range(3):
        service.feed([f"a{part}-{number} b{part}-{number}\n" for number in range(20_000)], "--batch", 1000)
        service.run("--history", "1K")
    service.output += "-new"
    assert "no longer keeps" in refusal(service)
    assert broker.partitions(service.output) == 0
