"""Options from flags, variables and config files; help; and wrong usage."""

import re
from pathlib import Path

import pytest

from replaying import stats_of

REFERENCE = Path(__file__).resolve().parents[2] / "docs" / "options.md"


@pytest.fixture
def settings(accrete, tmp_path):
    """The settings that a new store gets from these options."""

    def run(*options, env=None):
        accrete("replay", "-", "--store", tmp_path / "store", *options, stdin="a b 1\n", env=env)
        return stats_of(accrete, tmp_path / "store")["settings"]

    return run


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "accrete.ini").write_bytes(text.encode())
        return tmp_path / "accrete.ini"

    return write


def test_a_flag_beats_a_variable_which_beats_the_config_file(settings, config):
    path = config("alpha = 0.1\nresolution = 1.1\nwindow = 1d\ndirected = yes\nunweighted = on\n")
    env = {"ACCRETE_ALPHA": "0.2", "ACCRETE_RESOLUTION": "1.2", "ACCRETE_WINDOW": "", "ACCRETE_CONFIG": path}
    got = settings("--alpha=0.3", "--directed=false", env=env)
    assert (got["alpha"], got["resolution"], got["window"]) == (0.3, 1.2, 86_400)
    assert (got["directed"], got["unweighted"]) == (False, True)


def test_a_config_file_is_read_as_people_save_it(settings, config):
    text = f"\ufeff# {'long ' * 80}\r\n[accrete]\r\n  alpha = 0.25 ; a quarter\r\n\r\n\trepeats=sum"
    got = settings("--config", config(text))
    assert (got["alpha"], got["repeats"]) == (0.25, "sum")


@pytest.mark.parametrize("length", [195, 196, 197, 198, 199, 200, 201, 1000])
def test_a_long_config_line_is_read_whole(settings, config, length):
    line = "window = " + "7s".rjust(length - len("window = "), "0")
    got = settings("--config", config(f"{line} ; comment\nalpha = 0.25\n"))
    assert (got["window"], got["alpha"]) == (7, 0.25)


def test_options_for_other_commands_are_ignored_outside_flags(settings, config):
    path = config("output-topic = changes\nalpha = 0.25\n[librdkafka]\nclient.id = mine\n")
    env = {"ACCRETE_BROKERS": "127.0.0.1:1", "ACCRETE_INPUT_TOPIC": "events", "ACCRETE_PORT": "80"}
    assert settings("--config", path, env=env)["alpha"] == 0.25


def test_replay_asks_where_the_trace_goes_if_both_are_configured(accrete, config, tmp_path):
    path = config(f"store = {tmp_path}/store\nbrokers = 127.0.0.1:1\ninput-topic = events\n")
    assert "--store or --input-topic" in accrete("replay", "-", "--config", path, status=2).stderr


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30d", 2_592_000), ("1.5h", 5400), ("10m", 600), ("90s", 90), ("45", 45), ("250ms", 0.25), ("0", None)],
)
def test_durations(settings, text, seconds):
    assert settings("--window", text)["window"] == seconds


def test_a_store_remembers_its_settings_and_refuses_others(accrete, settings, tmp_path):
    options = ["--alpha", "0.25", "--window", "1d", "--directed", "--repeats", "sum", "--time-scale", "7s"]
    first = settings(*options)
    assert settings("--append") == settings("--append", *options) == first
    for conflict in ("--alpha=0.75", "--window=0", "--directed=no", "--repeats=keep", "--method=paper"):
        arguments = ["replay", "-", "--store", tmp_path / "store", "--append", conflict]
        assert conflict[2:].split("=")[0] in accrete(*arguments, stdin="c d 2\n", status=2).stderr
    assert stats_of(accrete, tmp_path / "store")["events"] == 3


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "command"),
        ("reply -", "'reply'"),
        ("replay", "TRACE"),
        ("replay - other", "'other'"),
        ("replay - --alfa 1", "'--alfa'"),
        ("replay - -z", "'-z'"),
        ("replay - --alpha", "--alpha needs a value"),
        ("replay - --store --quiet", "--store needs a value"),
        ("replay - --store=", "--store"),
        ("replay - --alpha 1.5", "--alpha .*'1.5'"),
        ("replay - --alpha nan", "--alpha .*'nan'"),
        ("replay - --alpha 0,5", "--alpha .*'0,5'"),
        ("replay - --window 3y", "--window .*'3y'"),
        ("replay - --window -1d", "--window .*'-1d'"),
        ("replay - --window 0.1us", "--window .*'0.1us'"),
        ("replay - --window 1e300", "--window .*'1e300'"),
        ("replay - --time-scale 0", "--time-scale .*'0'"),
        ("replay - --history 1x", "--history .*size.*'1x'"),
        ("replay - --max-memory -1G", "--max-memory .*'-1G'"),
        ("backup --store here", "DESTINATION"),
        ("replay - --repeats add", "--repeats expects keep or sum"),
        ("replay - --directed=maybe", "--directed .*'maybe'"),
        ("replay - --columns src,src", "--columns"),
        ("replay - --input-topic events", "--brokers"),
        ("replay - --input-topic events --store here", "--store is not an option of replay to Kafka"),
        ("replay - --input-topic events --partitions 2.5", "--partitions .*'2.5'"),
        ("verify --store here --exit-at-end", "--exit-at-end"),
        ("run --input-topic events --output-topic changes --store here", "--brokers"),
        ("watch --type born,grown", "--type .*'born,grown'"),
        ("verify", "--store"),
        ("export --store here nodes", "'nodes'"),
        ("export --store here members --node a", "--node"),
        ("query --store here everything", "'everything'"),
    ],
)
def test_wrong_usage_is_named(accrete, arguments, named):
    done = accrete(*arguments.split(), status=2)
    assert re.search(named, done.stderr)
    assert done.stdout == ""


def test_a_bad_variable_is_named(accrete):
    assert "ACCRETE_TIME_SCALE" in accrete("replay", "-", env={"ACCRETE_TIME_SCALE": "soon"}, status=2).stderr


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("alfa = 1", "'alfa'"),
        ("alpha = much", "'much'"),
        ("directed", "name = value"),
        ("config = other.ini", "another"),
        ("store = " + "x" * 20_000, "16384 bytes"),
        ("a\0l\0p\0h\0a\0", "UTF-8"),
    ],
    ids=["name", "value", "syntax", "nested", "too long", "utf-16"],
)
def test_a_bad_config_line_is_named(accrete, config, line, named):
    done = accrete("replay", "-", "--config", config(f"# Settings\n{line}\nsort = true\n"), status=2)
    assert re.search(f"accrete.ini:2: .*{named}", done.stderr)


def test_a_missing_config_file_is_named(accrete, tmp_path):
    assert "absent.ini" in accrete("replay", "-", "--config", tmp_path / "absent.ini", status=2).stderr


def test_a_mistyped_secret_is_not_echoed(accrete, config):
    mistakes = [["-X", "sasl.password:hunter2"], ["--sasl.password=hunter2"], ["-xsasl.password=hunter2"]]
    for arguments in mistakes:
        assert "hunter2" not in accrete("watch", *arguments, status=2).stderr
    for text in ("sasl.password = hunter2", "[librdkafka]\nsasl.password hunter2"):
        assert "hunter2" not in accrete("watch", "--config", config(text), status=2).stderr


def test_the_second_word_of_an_unquoted_password_is_not_echoed(accrete):
    done = accrete("watch", "-X", "sasl.password=right", "horse", status=2)
    assert "argument 4" in done.stderr
    assert "horse" not in done.stderr


def test_help_lists_each_command_with_its_own_options(accrete):
    overview = accrete("--help").stdout
    for command in ("run", "replay", "watch", "query", "export", "verify", "backup"):
        assert f"accrete {command} " in overview
        text = accrete(command, "--help").stdout
        assert text == accrete("help", command).stdout
        assert ("--window" in text) == (command in ("run", "replay"))
        assert ("--brokers" in text) == (command in ("run", "replay", "watch"))
    assert re.fullmatch(r"accrete \d+\.\d+\.\d+\n", accrete("--version").stdout)


def test_the_defaults_in_the_reference_are_the_ones_in_use(accrete, settings):
    shown = re.findall(
        r"^\| `(--[a-z-]+).* \| `(.+)` \| run, replay to the engine(?:, score)? \|$",
        REFERENCE.read_text(),
        re.M,
    )
    assert len(shown) >= 6
    assert settings() == settings("--append", *(f"{flag}={value}" for flag, value in shown))


def test_the_reference_page_is_current(accrete):
    assert REFERENCE.read_text() == accrete("help", "options").stdout, (
        "run: accrete help options > docs/options.md"
    )
