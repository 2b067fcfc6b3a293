"""Traffic for many graphs, the instances that share it, and a checker of what they publish."""

import collections
import contextlib
import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from kafka_broker import ASK_S, answer_to, repeating, wait_for
from kafka_instances import Instance
from replaying import WAIT_S, changes_in, fold, json_lines

MANY = ("--graph-per-key", "--output-format", "json")
WINDOW_S = 100
# With summed repeats, an event that is applied twice or never changes the weights, and so the output.
ENGINE = ("--window", WINDOW_S, "--repeats", "sum")
SESSION_S = 2
DROP = {"op": "drop_graph"}
NODES, GROUP = 24, 4


def java_partition(key, partitions):
    """As Utils.murmur2 and toPositive in Kafka's Java client."""
    m, mask = 0x5BD1E995, 0xFFFFFFFF
    h, whole = 0x9747B28C ^ len(key), len(key) // 4 * 4
    for at in range(0, whole, 4):
        k = int.from_bytes(key[at : at + 4], "little") * m & mask
        h = (h * m ^ (k ^ k >> 24) * m) & mask
    if key[whole:]:
        h = (h ^ int.from_bytes(key[whole:], "little")) * m & mask
    h = (h ^ h >> 13) * m & mask
    return ((h ^ h >> 15) & 0x7FFFFFFF) % partitions


class Traffic:
    """Graphs with the same node ids and clocks years apart, placed by librdkafka's default partitioner."""

    def __init__(self, service, partitions, graphs, seed=1):
        service.broker.create(service.input, partitions)
        self.service, self.partitions = service, partitions
        self.names = [f"graph-{number}" for number in range(graphs)]
        self.rng = random.Random(seed)
        self.producer = service.broker.producer()
        self.producer.list_topics(service.input, timeout=WAIT_S)
        watching = {
            "group.id": service.group,
            "isolation.level": "read_uncommitted",
            "enable.auto.commit": False,
        }
        self.watcher = Consumer(service.broker.settings | watching)
        self.lock = threading.RLock()
        self.events = collections.defaultdict(list)  # Those that each graph must accept.
        self.clocks, self.homes = {}, {}
        self.ends = collections.Counter()  # Of what has been delivered.
        self.bad = []  # Partition, offset and index.
        self.undelivered = []

    def produce(self, key, value, bad_index=None, **place):
        def note(error, record):
            if error:
                self.undelivered.append(error)
                return
            self.ends[record.partition()] = record.offset() + 1
            if bad_index is None:
                self.homes[key] = record.partition()
            else:
                self.bad.append((record.partition(), record.offset(), bad_index))

        self.producer.produce(self.service.input, value, key, on_delivery=note, **place)

    def send(self, name, events, **place):
        self.events[name] += events
        self.produce(name, json.dumps(events), **place)

    def next_event(self, name):
        rng = self.rng
        time = self.clocks.get(name) or rng.randrange(1_000_000_000, 1_700_000_000)
        time = self.clocks[name] = time + rng.randrange(6)
        u = rng.randrange(NODES)
        v = u - u % GROUP + rng.randrange(GROUP) if rng.random() < 0.85 else rng.randrange(NODES)
        (op,) = rng.choices(("add_edge", "remove_edge", "remove_node"), (80, 17, 3))
        return {"op": op, "time": time} | ({"node": u} if op == "remove_node" else {"src": u, "dst": v})

    def grow(self, name, count, **place):
        self.send(name, [self.next_event(name) for _ in range(count)], **place)

    def drop(self, name):
        self.send(name, [DROP])
        self.clocks.pop(name, None)

    def misbehave(self, name):
        """One of the ways to earn a dead letter. The graph must have its home already."""
        good = self.next_event(name)
        late = {"src": "a", "dst": "b", "time": good["time"] - 2 * WINDOW_S}
        match self.rng.randrange(5):
            case 0:
                self.produce(name, "{", 0)
            case 1:
                self.produce(None, json.dumps(good), 0)
            case 2:
                self.produce(name, json.dumps(good), 0, partition=(self.homes[name] + 1) % self.partitions)
            case way:
                self.events[name].append(good)
                self.produce(name, json.dumps([good, late if way == 3 else {"src": "no other end"}]), 1)

    def flush(self):
        with self.lock:
            assert self.producer.flush(WAIT_S) == 0
            assert not self.undelivered
            return dict(self.ends)

    def behind(self, ends):
        """The partitions whose committed offsets are short of `ends`. It waits for no transaction."""
        wanted = [TopicPartition(self.service.input, each) for each in ends]
        offsets = answer_to(lambda: self.watcher.committed(wanted, ASK_S)) if ends else []
        return {each.partition for each in offsets if each.offset < ends[each.partition]}

    def load(self, count=20):
        """So many events for each graph."""
        for name in self.names:
            self.grow(name, count)
        return self.flush()

    def stir(self, records):
        """To graphs at random, with bad records and drops."""
        with self.lock:
            for name in self.rng.choices(self.names, k=records):
                luck = self.rng.random()
                if luck < 0.03:
                    self.misbehave(name)
                elif luck < 0.032:
                    self.drop(name)
                else:
                    self.grow(name, self.rng.randint(1, 5))
            self.producer.poll(0)

    @contextlib.contextmanager
    def live(self, records):
        """Keep stirring, with at most so many records a second."""
        with repeating(0.1, lambda: self.stir(records // 10)):
            yield
        self.flush()


class Member(Instance):
    """One `accrete run --graph-per-key`, by default on a new store."""

    def __init__(self, service, *options, store=None, plan=None, engine=ENGINE):
        name = store.name if store else f"member-{next(self.numbers)}"
        session = ("-X", f"session.timeout.ms={SESSION_S * 1000}")
        super().__init__(service, *MANY, *engine, *session, *options, plan=plan, store=name)

    def shards(self, suffix=""):
        names = (path.name.removeprefix("shard-") for path in self.store.glob(f"shard-*{suffix}"))
        return {int(name.removesuffix(suffix)) for name in names if name.removesuffix(suffix).isdigit()}


def stop_all(members):
    for member in members:
        member.process.terminate()
    for member in members:
        member.ends_with(0)


def await_members(members, condition):
    def holds():
        for member in members:
            assert member.process.poll() is None, member.log.read_text()
        return condition()

    return wait_for(holds)


def await_sharing(members, partitions):
    """Until each partition is with one instance, and the shares are as even as can be."""

    def is_shared():
        shares = [member.shards() for member in members]
        is_even = max(map(len, shares)) - min(map(len, shares)) <= 1
        return is_even and sorted(itertools.chain(*shares)) == list(range(partitions))

    await_members(members, is_shared)


def await_published(traffic, members):
    ends = traffic.flush()
    await_members(members, lambda: not traffic.behind(ends))


def await_trimming(traffic, members):
    """Until each changelog partition has lost its beginning. Ticks make it grow faster than its snapshot."""
    broker, topic = traffic.service.broker, traffic.service.changelog

    def is_trimmed():
        with traffic.lock:
            for name, time in traffic.clocks.items():
                traffic.send(name, [{"op": "tick", "time": time}])
        await_published(traffic, members)
        return all(broker.first(topic, partition) for partition in range(traffic.partitions))

    wait_for(is_trimmed)


def read_all(broker, topic):
    """The committed records of all partitions, once the transactions that have written to them are over."""
    count = broker.partitions(topic)
    ends = {partition: broker.end(topic, partition) for partition in range(count)}
    with contextlib.closing(broker.consumer()) as consumer:
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in ends])
        while ends:
            record = consumer.poll(WAIT_S)
            assert record is not None, f"{topic} was not read to its end"
            if not record.error():
                yield record
                continue
            assert record.error().code() == KafkaError._PARTITION_EOF, record.error()
            if record.offset() >= ends.get(record.partition(), 0):
                ends.pop(record.partition(), None)


def published(service):
    """The values of each graph."""
    partitions = service.broker.partitions(service.output)
    graphs, places = collections.defaultdict(list), set()
    for record in read_all(service.broker, service.output):
        graphs[record.key().decode()].append(record.value().decode().strip())
        places.add((record.key(), record.partition()))
    assert all(partition == java_partition(key, partitions) for key, partition in places)
    return graphs


def dead_letters(service):
    """Each as its headers, without their prefix, and its `key` and `value`."""
    return [
        {name.removeprefix("accrete."): text.decode() for name, text in record.headers()}
        | {"key": record.key(), "value": record.value()}
        for record in read_all(service.broker, f"{service.output}.dead-letters")
    ]


def replayed(accrete, events):
    return accrete("replay", "-", *ENGINE, stdin=json_lines(events)).stdout if events else ""


def moved_on(change, seq, event, ids):
    """As it is in a graph that has used up so many of each before it was dropped."""
    change = change | {"seq": change["seq"] + seq, "event": change["event"] + event}
    change |= {
        field: change[field] + ids for field in ("community", "from", "to", "into") if change.get(field)
    }
    return change | ({"parts": [part + ids for part in change["parts"]]} if "parts" in change else {})


def check_with_drops(accrete, events, values):
    """Each life must be a replay of its own, and each drop must undo just that."""
    changes = [json.loads(value) for value in values]
    assert [change["seq"] for change in changes] == list(range(1, len(changes) + 1)), "a gap or a repeat"
    seq = first = ids = 0
    for end in [*(at for at, event in enumerate(events) if event == DROP), len(events)]:
        life = [
            moved_on(change, seq, first, ids) for change in changes_in(replayed(accrete, events[first:end]))
        ]
        assert changes[seq : seq + len(life)] == life
        ending = [change for change in changes if change["event"] == end + 1]
        if end < len(events):
            assert not fold(life + ending)
            died = [change["community"] for change in ending if change["type"] == "died"]
            assert sorted(died) == sorted(set(fold(life).values()))
        ids = max(
            [ids, *(each for change in life for each in change.get("parts", [change.get("community", 0)]))]
        )
        seq, first = seq + len(life) + len(ending), end + 1
    assert seq == len(changes)


def check(traffic):
    """Each graph's output is a replay of its events alone, and each dead letter came once."""
    service = traffic.service
    graphs = published(service)
    assert graphs and graphs.keys() <= traffic.events.keys()

    def check_graph(name):
        events = traffic.events[name]
        if DROP in events:
            check_with_drops(service.accrete, events, graphs[name])
        else:
            assert graphs[name] == replayed(service.accrete, events).splitlines(), name

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check_graph, traffic.events))
    origins = [
        tuple(int(letter[part]) for part in ("partition", "offset", "index"))
        for letter in dead_letters(service)
    ]
    assert sorted(origins) == sorted(traffic.bad)
    assert not traffic.behind(traffic.ends)
    return graphs
