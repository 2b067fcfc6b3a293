"""Installed outside the checkout, from the .deb and by `cmake --install`, everything works."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import ROOT, Program

EMBEDDED = "2 communities, modularity 0.357\n"  # Two linked triangles: 2 * (3/7 - 1/4).


def run(*command, env=None, status=0, **options):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def build(accrete):
    run("cmake", "--build", accrete.path.parent, "--target", "installables")
    return accrete.path.parent


@pytest.fixture(scope="module")
def deb(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder, umask=0o077)
    (package,) = folder.glob("accrete_*.deb")
    return package


@pytest.fixture(scope="module")
def unpacked(deb):
    run("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root" / "usr"


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", build, "--prefix", prefix)
    return prefix


@pytest.fixture(params=["unpacked", "installed"])
def prefix(request):
    return request.getfixturevalue(request.param)


def libraries(prefix):
    (archive,) = prefix.rglob("libaccrete.a")
    return archive.parent


def pkg_config(prefix, *options):
    return run("pkg-config", *options, "accrete", env={"PKG_CONFIG_LIBDIR": libraries(prefix) / "pkgconfig"})


def test_the_program_runs_the_main_job(accrete, prefix, tmp_path):
    program = Program(prefix / "bin" / "accrete")
    sample = prefix / "share" / "accrete" / "examples" / "town.jsonl"
    assert program("replay", sample, "--store", tmp_path).stdout == accrete("replay", sample).stdout
    assert "\nZoe," in program("export", "--store", tmp_path, "members").stdout
    asked = ("query", "--store", tmp_path, "node", "Zoe")
    assert program(*asked).stdout == accrete(*asked).stdout
    program("verify", "--store", tmp_path)


def test_the_package_depends_on_every_library_that_it_loads(deb, unpacked):
    packages = [each.split()[0] for each in run("dpkg-deb", "--field", deb, "Depends").split(",")]
    provided = {Path(path).name for path in run("dpkg-query", "--listfiles", *packages).split()}
    headers = run("objdump", "-p", unpacked / "bin" / "accrete", libraries(unpacked) / "libaccrete.so")
    needed = set(re.findall(r"NEEDED +(\S+)", headers))
    assert "librdkafka.so.1" in needed
    assert needed <= provided
    assert not re.search("RPATH|RUNPATH", headers)


def test_the_package_belongs_to_root_and_anyone_may_read_it(deb):
    kinds = {tuple(line.split()[:2]) for line in run("dpkg-deb", "--contents", deb).splitlines()}
    assert kinds == {(mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_c_example_builds_by_pkg_config(unpacked, tmp_path, compiler, static):
    flags = pkg_config(unpacked, "--cflags", "--libs", *["--static"] * static).split()
    source = unpacked / "share" / "accrete" / "examples" / "embed" / "embed.c"
    run(compiler, "-Wall", "-Werror", *["-static"] * static, source, *flags, "-o", tmp_path / "embed")
    printed = run(tmp_path / "embed", env={} if static else {"LD_LIBRARY_PATH": libraries(unpacked)})
    assert printed.startswith("event 1: ada moves to community 1\n")
    assert printed.endswith(EMBEDDED)


def test_the_c_example_builds_by_find_package(prefix, tmp_path):
    source = prefix / "share" / "accrete" / "examples" / "embed"
    run("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "embed").endswith(EMBEDDED)
    assert str(prefix) in run("ldd", tmp_path / "embed")


def test_the_libraries_show_what_the_headers_declare_and_nothing_else(unpacked, tmp_path):
    headers = sorted((unpacked / "include").iterdir())
    assert [header.name for header in headers] == sorted(os.listdir(ROOT / "engine" / "include"))
    declared = set()
    for header in headers:
        run("g++", "-fsyntax-only", "-Wall", "-Wpedantic", "-Werror", "-x", "c++", header)
        run("gcc", "-fsyntax-only", "-aux-info", tmp_path / "functions", "-x", "c", header)
        declared |= set(re.findall(r"extern .*?(\w+) \(", (tmp_path / "functions").read_text()))
    assert all(name.startswith("accrete_") for name in declared)
    for table, name in [("--dynamic", "libaccrete.so"), ("--extern-only", "libaccrete.a")]:
        symbols = run("nm", table, "--defined-only", libraries(unpacked) / name)
        assert set(re.findall(r"^\w+ \w (\S+)$", symbols, re.MULTILINE)) == declared
    assert "lto_" not in run("objdump", "--section-headers", libraries(unpacked) / "libaccrete.a")


def test_the_python_examples_find_the_installed_schemas(unpacked):
    schemas = Path(pkg_config(unpacked, "--variable=protodir").strip())
    assert sorted(os.listdir(schemas)) == sorted(path.name for path in (ROOT / "proto").glob("*.proto"))
    script = "import schemas; print(schemas.PROTO, schemas.load('events').Event(src='a').src)"
    printed = run(sys.executable, "-B", "-c", script, cwd=unpacked / "share" / "accrete" / "examples")
    assert printed == f"{schemas.resolve()} a\n"


def usages(accrete):
    return re.findall(r"^  (accrete [a-z]+ .*\[OPTIONS\])$", accrete("--help").stdout, re.MULTILINE)


def test_the_manual_page_has_every_command_and_option(accrete, unpacked):
    roff = gzip.decompress((unpacked / "share" / "man" / "man1" / "accrete.1.gz").read_bytes()).decode()
    assert run("groff", "-man", "-Tutf8", "-ww", "-z", input=roff) == ""
    page = run("groff", "-man", "-Tutf8", "-rLL=999n", "-P-cbou", input=roff)
    options = re.findall(r"^\| `(-.+?)` \| ([^`].+?) \|", accrete("help", "options").stdout, re.MULTILINE)
    assert options
    assert usages(accrete)
    page = " ".join(page.split())
    for text in usages(accrete) + [" ".join(option) for option in options]:
        assert text.replace("\\|", "|").replace("`", "") in page.replace("`", "")


@pytest.fixture
def complete(unpacked):
    """What the installed script answers when bash calls it at the end of a line."""

    def ask(line):
        script = """source "$1"; COMP_LINE=$2 COMP_POINT=${#2}
                    $(complete -p accrete | sed 's/.*-F \\([^ ]*\\).*/\\1/') accrete "${2##*[ =:]}"
                    echo "${COMPREPLY[@]}" """
        file = unpacked / "share" / "bash-completion" / "completions" / "accrete"
        return run(shutil.which("bash"), "-c", script, "bash", file, line, env=path).split()

    path = {"PATH": f"{unpacked / 'bin'}:{os.environ['PATH']}"}
    return ask


def test_completion_offers_every_command_and_its_options(accrete, complete):
    names = {usage.split()[1] for usage in usages(accrete)}
    assert sorted(complete("accrete ")) == sorted({*names, "help"})
    for name in names:
        listed = re.findall(r"^  (?:-X, )?(--\S+)", accrete(name, "--help").stdout, re.MULTILINE)
        assert complete(f"accrete {name} --") == [*listed, "--help"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("accrete rep", ["replay"]),
        ("accrete replay x --method ", ["guarded", "paper"]),
        ("accrete run --brokers host:9092 --method=p", ["paper"]),
        ("accrete watch --type born,m", ["born,moved", "born,merged"]),
        ("accrete export --store members me", ["members"]),
        ("accrete predict --json ", ["evolving", "web"]),
        ("accrete generate planted --gr", ["--groups", "--group-size"]),
        ("accrete generate web --gr", []),
        ("accrete replay ", []),
        ("accrete export --store ", []),
        ("accrete nonsense --nonsense=", []),
    ],
)
def test_completion_follows_the_line_and_leaves_files_to_the_shell(complete, line, offered):
    assert complete(line) == offered
