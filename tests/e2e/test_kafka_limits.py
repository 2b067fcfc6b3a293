"""`run` keeps to --max-memory and --history, and its refusals change nothing."""

from replaying import changes_in, random_lines, stats_of, stored_changes

pytest_plugins = ["kafka_fixtures"]


def test_max_memory_stops_a_run_that_the_next_one_finishes(accrete, service):
    lines = [f"a{number} b{number}\n" for number in range(150_000)]
    service.feed(lines, "--batch", 1000)
    assert "--max-memory" in service.run("--max-memory", "20M", status=1).stderr
    assert stats_of(accrete, service.store)["events"] < len(lines)
    assert service.watch() == stored_changes(accrete, service.store)
    accrete("verify", "--store", service.store)
    service.run("--max-memory", "100G")
    assert service.watch() == accrete("replay", "-", stdin="".join(lines)).stdout


def test_history_bounds_the_store_and_not_the_topic(accrete, service):
    lines = random_lines(30_000)
    for start in range(0, len(lines), 10_000):
        service.feed(lines[start : start + 10_000], "--batch", 1000)
        service.run("--history", "1K")
    published, kept = service.watch(), stored_changes(accrete, service.store)
    assert published == accrete("replay", "-", stdin="".join(lines)).stdout
    assert published.endswith(kept)
    assert len(changes_in(kept)) < len(changes_in(published)) / 2


def test_a_store_in_use_is_refused_and_its_owner_goes_on(service):
    service.feed(["a b\n"])
    owner = service.start()
    service.wait_for_offsets(1)
    assert "in use" in service.run(status=1).stderr
    service.feed(["b c\n"])
    service.wait_for_offsets(2)
    assert owner.poll() is None


def test_a_cut_store_is_refused_before_kafka_is_touched(service):
    service.feed(random_lines(3000), "--batch", 1000)
    service.run()
    published, data = service.watch(), service.store / "data.mdb"
    for length in (8192, 0):
        cut = data.read_bytes()[:length]
        data.write_bytes(cut)
        assert "put a good copy in its place" in service.run(status=1).stderr
        assert data.read_bytes() == cut
    assert service.watch() == published


def test_a_refusal_says_how_to_go_on_and_changes_nothing(broker, service, tmp_path):
    def state():
        topics = (service.output, f"{service.output}.dead-letters")
        records = [(each.offset(), each.value()) for topic in topics for each in broker.read(topic)]
        return (
            (service.store / "data.mdb").read_bytes(),
            records,
            broker.committed(service.group, service.input),
        )

    service.send([b'{"src":"a","dst":"b"}', b"{"])
    service.run()
    service.feed(["b c\n", "c d\n"])
    before = state()
    assert "Give that topic, or a new --store" in service.run("--input-topic", "other", status=1).stderr
    new = ("--store", tmp_path / "new", "--no-changelog")
    assert "Run with that store, or give a new" in service.run(*new, status=1).stderr
    broker.expire(service.input, before=3)
    assert "add -X auto.offset.reset=earliest" in service.run(status=1).stderr
    assert state() == before
    broker.delete(service.input)
    service.feed(["x y\n"])
    assert "Give a new --store and a new --output-topic" in service.run(status=1).stderr
    assert state()[:2] == before[:2]


def test_a_backup_without_its_oldest_changes_goes_on_in_a_new_topic(accrete, service, tmp_path):
    lines = random_lines(4000)
    for start in range(0, 3000, 1000):
        service.feed(lines[start : start + 1000], "--batch", 100)
        service.run("--history", "1K")
    accrete("backup", "--store", service.store, tmp_path / "backup")
    kept = stored_changes(accrete, tmp_path / "backup")
    service.feed(lines[3000:], "--batch", 100)
    service.run()
    published = service.watch()

    service.store = tmp_path / "backup"
    assert "is behind" in service.run("--no-changelog", status=1).stderr
    service.output += "-new"
    assert "--partial-history" in service.run(status=1).stderr
    service.run("--partial-history")
    service.run()
    again = service.watch()
    assert again.startswith(kept)
    assert published.endswith(again)
    assert len(kept) < len(again) < len(published)
