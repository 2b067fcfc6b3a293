"""The scripts in tools/ and the Docker files, used as a newcomer would use them."""

import os
import re
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
import yaml
from confluent_kafka.admin import AdminClient, NewTopic

from kafka_broker import ROOT, free_ports
from replaying import changes_in, read_until

SAMPLE = ROOT / "tools" / "sample" / "town.jsonl"


def run(*command, status=0, env=None):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=600, env=os.environ | (env or {})
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def tool(name, *arguments, **options):
    return run(ROOT / "tools" / name, *arguments, **options)


@pytest.fixture
def port():
    return free_ports(3)


@pytest.fixture
def place(port, tmp_path):
    """The options for a broker of this test's own, which is stopped afterwards."""
    options = ["--port", port, "--dir", tmp_path / "the broker"]
    yield options
    tool("kafka", "stop", *options)


def topics(port, create=None):
    admin = AdminClient({"bootstrap.servers": f"127.0.0.1:{port}"})
    if create:
        admin.create_topics([NewTopic(create, 1, 1)])[create].result(60)
    return set(admin.list_topics(timeout=60).topics)


@pytest.mark.parametrize("name", ["bench", "demo", "install", "kafka", "lint", "test"])
def test_a_script_explains_itself_and_names_a_wrong_argument(accrete, name):
    env = {"ACCRETE_BIN": str(accrete.path)}
    assert f"usage: tools/{name}" in tool(name, "--help", env=env).stdout.lower()
    assert "'nonsense'" in tool(name, "nonsense", status=2, env=env).stderr


def test_the_broker_keeps_its_topics_across_a_restart(port, place):
    tool("kafka", "status", *place, status=1)
    tool("kafka", "start", *place)
    running = tool("kafka", "status", *place).stdout
    tool("kafka", "start", *place)
    assert tool("kafka", "status", *place).stdout == running
    topics(port, create="kept")
    tool("kafka", "stop", *place)
    tool("kafka", "status", *place, status=1)
    tool("kafka", "start", *place)
    assert topics(port) == {"kept"}


def test_a_brokers_folder_from_the_first_release_keeps_its_topics(port, place):
    tool("kafka", "start", *place, "--release", "4.3.2")
    topics(port, create="kept")
    tool("kafka", "stop", *place)
    (place[-1] / "release").unlink()  # Accrete 0.1.0 wrote none.
    assert "cannot open it" in tool("kafka", "start", *place, "--release", "4.2.2", status=1).stderr
    assert "using Kafka 4.3.2" in tool("kafka", "start", *place).stderr
    assert topics(port) == {"kept"}


def test_stop_spares_a_process_that_took_over_the_number(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "pid").write_text(f"{bystander.pid}\n")
        tool("kafka", "stop", "--dir", tmp_path)
    assert bystander.returncode == 0


def test_a_broker_that_cannot_start_says_why(port, place):
    with socket.create_server(("127.0.0.1", port + 1)):
        assert f"port {port + 1} is in use" in tool("kafka", "start", *place, status=1).stderr
    assert "num.partitions" in tool("kafka", "start", *place, "--set", "num.partitions=many", status=1).stderr


def demo(accrete, *arguments):
    return tool("demo", *arguments, env={"ACCRETE_BIN": str(accrete.path)}).stdout


def test_the_demo_shows_every_operation_and_every_kind_of_change(accrete):
    story = demo(accrete)
    for operation in ("add_edge", "remove_edge", "add_node", "remove_node", "tick"):
        assert f" x {operation}" in story
    for note, outcome in [
        ("start writing", "born"),
        ("Zoe signs up", "moved  Zoe into"),
        ("One link", "out  nothing"),
        ("takes up running", "merged"),
        ("gives it up", "split"),
        ("closes his account", "moved  Cai out of"),
        ("Time passes", "died"),
    ]:
        (chapter,) = (text for text in story.split("\n\n") if note in text)
        assert outcome in chapter
    groups = re.findall(r"#\d+ ([^|]+?)(?: \| |$)", chapter.splitlines()[-1])
    assert sorted(groups) == ["Ann Bob Dee Zoe", "Eli Fay Gus Hal", "Ivy Jon Kim"]


def test_the_demo_through_kafka_tells_the_same_story_and_leaves_the_broker_as_it_was(accrete, place):
    story = demo(accrete)
    assert demo(accrete, "--kafka", *place) == story
    tool("kafka", "status", *place, status=1)
    tool("kafka", "start", *place)
    assert demo(accrete, "--kafka", *place) == story
    tool("kafka", "status", *place)


@pytest.fixture(scope="module")
def services():
    profiles = (f"--profile={name}" for name in ("watch", "standby", "graphs"))
    default = {"KAFKA_RELEASE": ""}  # Whatever .env says.
    config = run("docker-compose", "--file", ROOT / "docker-compose.yml", *profiles, "config", env=default)
    return yaml.safe_load(config.stdout)["services"]


def test_compose_publishes_ports_on_loopback_only(services):
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert published == ["127.0.0.1:9092:9092/tcp"]


def test_compose_gives_each_instance_a_disk_of_its_own(services):
    assert services["standby"]["command"] == services["engine"]["command"]
    assert services["standby"]["volumes"] != services["engine"]["volumes"]
    assert services["graphs"]["volumes"] == ["/var/lib/accrete"]


def test_the_compose_settings_and_commands_work_on_a_local_broker(accrete, services, port, place, tmp_path):
    version = services["kafka"]["image"].split(":")[1]
    assert f"TESTED_RELEASE={version}\n" in (ROOT / "tools" / "kafka").read_text()
    ports = {"9092": port, "9093": port + 1, "19092": port + 2}

    def local(text):
        text = re.sub(r"[\w.]*:(\d+)", lambda address: f"127.0.0.1:{ports[address[1]]}", text)
        text = text.replace("/var/lib/kafka/", "").replace("/var/lib/accrete", str(tmp_path))
        return text.replace("tools/sample", str(SAMPLE.parent))

    def command(service):
        return map(local, shlex.split(services[service]["command"]))

    settings = (
        f"--set={name.removeprefix('KAFKA_').lower().replace('_', '.')}={local(value)}"
        for name, value in services["kafka"]["environment"].items()
    )
    tool("kafka", "start", *place, *settings)
    expected = accrete("replay", SAMPLE).stdout
    accrete(*command("feed"))
    accrete(*command("engine"), "--exit-at-end")
    watch = accrete.start(*command("watch"))
    assert changes_in(read_until(watch.stdout.fileno(), expected.splitlines(True)[-1])) == changes_in(
        expected
    )

    (script,) = services["graphs-feed"]["command"]
    path = {"PATH": f"{accrete.path.parent}:{os.environ['PATH']}"}
    run(*shlex.split(services["graphs-feed"]["entrypoint"]), local(script).replace("$$", "$"), env=path)
    accrete(*command("graphs"), "--store", tmp_path / "shards", "--exit-at-end")
    watched = ("--output-topic", "graph-changes", "--graph", "oak", "--exit-at-end")
    assert accrete(*command("watch"), *watched).stdout == expected


def test_the_runtime_packages_hold_the_programs_libraries(accrete):
    packages = re.search(r'\[runtime\]="([^"]+)"', (ROOT / "tools" / "install").read_text())[1].split()
    provided = {Path(path).name for path in run("dpkg-query", "-L", "libc6", *packages).stdout.split()}
    needed = set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", accrete.path).stdout))
    assert needed
    # A sanitizer's own library is no part of the image.
    assert {name for name in needed - provided if "san.so" not in name} == set()
