"""Records that cannot be applied become dead letters, unless it is the options that are wrong."""

import json
import time

from replaying import finish, members_of, stats_of

pytest_plugins = ["kafka_fixtures"]


def edge(src, dst, **fields):
    return json.dumps({"src": src, "dst": dst, **fields}).encode()


def test_null_empty_and_cut_off_records_between_good_ones(accrete, broker, service):
    service.send([edge("a", "b"), None, b"", b'{"src":"x","ds', b"\xff\xfe", edge("b", "c"), None])
    assert "3 dead letters" in service.run().stderr
    service.run()
    letters = service.dead_letters()
    assert [(letter["offset"], letter["value"] or b"") for letter in letters] == [
        ("2", b""),
        ("3", b'{"src":"x","ds'),
        ("4", b"\xff\xfe"),
    ]
    assert all((each["topic"], each["partition"]) == (service.input, "0") for each in letters)
    assert "JSON" in letters[1]["cause"]
    assert set(members_of(accrete, service.store)) == set("abc")
    assert broker.committed(service.group, service.input) == [7]


def test_a_bad_event_in_a_batch_is_turned_away_alone(accrete, service):
    events = [edge("a", "b"), edge("b", "x", weight=-1), edge("b", "c"), edge("", "y")]
    record = b"[" + b",".join(events) + b"]"
    service.send([record])
    service.run()
    first, second = service.dead_letters()
    assert (first["index"], first["value"]) == ("1", record)
    assert "weight" in first["cause"]
    assert (second["index"], second["value"] or b"") == ("3", b"")
    assert set(members_of(accrete, service.store)) == set("abc")


def test_a_late_edge_is_a_dead_letter(accrete, service):
    service.send([edge("a", "b", time=1000), edge("c", "d", time=900), edge("e", "f", time=990)])
    service.run("--window", "60s")
    (letter,) = service.dead_letters()
    assert letter["offset"] == "1"
    assert "window" in letter["cause"]
    assert json.loads(letter["value"])["src"] == "c"
    assert set(members_of(accrete, service.store)) == set("abef")


def test_a_time_in_the_future_does_not_empty_the_window(accrete, service):
    now = int(time.time())
    times = {"a": now, "b": now + 86400, "c": now * 1000, "d": now + 600}
    service.send([edge(node, "hub", time=seconds) for node, seconds in times.items()])
    service.run("--window", "2h")
    skewed, in_milliseconds = service.dead_letters()
    assert "--max-skew" in skewed["cause"]
    assert "--time-unit" in in_milliseconds["cause"]
    assert set(members_of(accrete, service.store)) == {"a", "d", "hub"}


def test_max_skew_can_be_widened(service):
    service.send([edge("a", "b", time=int(time.time()) + 86400)])
    service.run("--max-skew", "2d")
    assert service.dead_letters() == []


def test_a_record_at_the_size_limit_still_fits_its_dead_letter(service):
    service.send([b"{" * 1_048_000, edge("a", "b")])
    service.run()
    (letter,) = service.dead_letters()
    assert (letter["cut-from"], len(letter["value"])) == ("1048000", 900_000)


def test_a_thousand_failures_stop_a_new_store_with_nothing_consumed(accrete, service):
    service.send([json.dumps({"payer": f"p{number}", "payee": "shop"}) for number in range(1000)])
    message = service.run(status=1).stderr
    assert "first 1,000 records" in message
    assert "--columns" in message
    assert service.dead_letters() == []
    service.run("--columns", "src=payer,dst=payee")
    assert stats_of(accrete, service.store)["events"] == 1000


def test_fewer_failures_or_later_ones_do_not_stop_it(accrete, service):
    service.send([b"{"] * 999 + [edge("a", "b")] + [b"{"] * 1500)
    service.run()
    offsets = [int(letter["offset"]) for letter in service.dead_letters()]
    assert offsets == [offset for offset in range(2500) if offset != 999]
    assert stats_of(accrete, service.store)["events"] == 1


def test_a_lone_bad_record_reaches_the_dead_letters_of_a_live_service(service):
    service.send([b"{"])
    running = service.start()
    service.wait_for_offsets(1)
    assert len(service.dead_letters()) == 1
    running.terminate()
    errors = finish(running)[1]
    assert running.returncode == 0, errors


def test_a_window_without_times_stops_with_nothing_consumed(accrete, service):
    service.send([edge("a", "b"), edge("b", "c")])
    assert "--time-from record" in service.run("--window", "1h", status=1).stderr
    assert service.dead_letters() == []
    service.run()
    assert stats_of(accrete, service.store)["events"] == 2
