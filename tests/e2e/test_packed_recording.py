"""`record` compresses a trace whose name asks for it, and finishes the stream before it renames the file."""

import gzip

pytest_plugins = ["kafka_fixtures"]

EDGE = b'{"op":"add_edge","src":"a","dst":"b"}'


def test_a_recording_named_gz_is_whole_gzip(accrete, service, tmp_path):
    trace = tmp_path / "trace.jsonl.gz"
    service.send([EDGE])
    accrete("record", trace, "--brokers", service.broker.address, "--input-topic", service.input)
    assert gzip.decompress(trace.read_bytes()) == EDGE + b"\n"
