"""The live view's page in headless Chromium, against a running engine."""

import itertools
import json
import math
import os
import re
import signal
import subprocess
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browsing import Engine, clique, excuse
from kafka_broker import ROOT
from replaying import WAIT_S, changes_in, members_of, random_lines, stats_of, stored_changes, write
from serving import address_in

pytest_plugins = ["page_fixtures"]

MARKUP = "<img src=x>"
CHESS = ["ann", "bob", "cai", "dee", "eve", MARKUP]
BAND = ["fay", "gus", "hal", "ivy"]
TOWN = [*clique(CHESS), *clique(BAND), {"src": "ann", "dst": "fay"}]

DISCS = "#map a[href]"


def open_on(page, engine, events, fragment=""):
    """A layout depends on every map that the page has seen, so the page starts from a known one."""
    engine.feed(events)
    engine.wait_for("map", event=engine.events)
    page.goto(engine.address + fragment)
    expect(page.locator("#position")).to_contain_text(f"Event {engine.events:,} ·")


def disc(page, community, size):
    return page.get_by_role("link", name=f"Community {community}, {size} nodes")


def places(page):
    """The centre and radius of each disc, by its address."""
    return page.locator(DISCS).evaluate_all(
        """discs => Object.fromEntries(discs.map(disc => {
            const {x, y, width} = disc.querySelector("circle").getBoundingClientRect();
            return [disc.getAttribute("href"), [x + width / 2, y + width / 2, width / 2]];
        }))"""
    )


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def fact(page, name):
    return page.locator(f".facts dt:text-is('{name}') + dd")


def test_the_page_follows_a_stream_from_empty_to_its_end(accrete, engine, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(engine.address)
    expect(page.locator("#map-empty")).to_contain_text("No communities")
    expect(page.locator("#state")).to_have_text("Live")

    engine.feed(TOWN)
    expect(page.locator("#edges")).to_have_text(str(len(TOWN)))
    members = members_of(accrete, engine.store)
    chess, band = members["ann"], members["fay"]
    expect(disc(page, chess, 6)).to_be_visible()
    expect(disc(page, band, 4)).to_be_visible()
    expect(page.locator("#map-empty")).to_be_hidden()
    expect(page.locator("#map .link[d^=M]")).to_have_count(1)
    expect(page.locator("#modularity")).to_have_text(f"{stats_of(accrete, engine.store)['modularity']:.3f}")
    expect(page.locator("#rate")).to_have_text(re.compile(r"^\d"))
    expect(page.locator("#lag")).to_have_text("0")

    across = [{"src": a, "dst": b} for a in CHESS for b in BAND]
    engine.feed(across)
    engine.feed([edge | {"op": "remove_edge"} for edge in across])
    engine.feed([{"op": "remove_node", "node": name} for name in BAND])
    engine.process.stdin.close()
    expect(page.locator("#state")).to_have_text("Ended")
    expect(page.locator(DISCS)).to_have_count(1)
    story = [c["type"] for c in changes_in(stored_changes(accrete, engine.store)) if c["type"] != "moved"]
    assert set(story) == {"born", "split", "merged", "died"}
    expect(page.locator("#stories li")).to_have_class(story[::-1])
    expect(page.locator("#lanes a")).to_have_class(story)
    assert all(url.startswith(engine.address) for url in requested)


def test_a_search_explains_a_node_as_the_query_does(accrete, engine, page):
    open_on(page, engine, TOWN)
    search(page, "ann")
    ann = json.loads(accrete("query", "--store", engine.store, "node", "ann").stdout)
    expect(page.locator(".lead")).to_have_text(
        f"On the boundary of #{ann['community']}: 1 of its 6 neighbours is outside."
    )
    for row, attractor in zip(page.locator(".attractors tbody tr").all(), ann["attractors"], strict=True):
        assert row.locator(".id").text_content() == attractor["node"]
        shown = [float(text) for text in row.locator("td").all_text_contents()[1:]]
        assert shown == pytest.approx([attractor[k] for k in ("structure", "growth", "attraction")], rel=0.01)
    expect(page.locator("#panel .stories li")).to_have_class([move["cause"] for move in ann["moves"]])
    expect(disc(page, ann["community"], 6)).to_have_attribute("aria-current", "true")

    engine.feed([{"op": "remove_edge", "src": "ann", "dst": "fay"}])
    expect(page.locator(".lead")).to_contain_text("no neighbour is in another community")
    engine.feed([{"op": "remove_node", "node": "ann"}])
    expect(page.locator(".lead")).to_have_text("It has left the graph.")
    expect(page.locator("#panel .stories li").first).to_contain_text(f"Left #{ann['community']}")


def test_ids_are_only_ever_text(engine, page):
    odd = [MARKUP, "<script>alert(1)</script>", '"><b>&amp;', "a+b &c=%41#d", " two  spaces ", "\u202eאב🙂"]
    odd.append("é" * 2048)
    open_on(page, engine, clique(odd), "#community=1")
    expect(page.locator(".members .id")).to_have_count(len(odd))
    assert sorted(page.locator(".members .id").all_text_contents()) == sorted(odd)
    disc(page, 1, len(odd)).hover()
    expect(page.locator("#map-caption .id")).to_have_text(MARKUP)
    for name in odd:
        search(page, name)
        expect(page.locator("#panel h2 .id")).to_have_js_property("textContent", name)
        expect(fact(page, "Degree")).to_have_text(str(len(odd) - 1))
        assert page.locator("main :is(img, script, b)").count() == 0
        assert page.locator("#panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    page.locator(".attractors").get_by_role("link", name=MARKUP).click()
    expect(page.locator("#panel h2")).to_have_text(f"Node {MARKUP}")


def test_what_does_not_exist_is_explained(engine, page, complaints):
    open_on(page, engine, TOWN)
    search(page, "<i>zoe</i>")
    expect(page.locator("#panel")).to_contain_text("Node <i>zoe</i>×There is no node with this id")
    search(page, "bob ")
    page.locator(".note").get_by_role("link", name="bob").click()
    expect(fact(page, "Degree")).to_have_text("5")
    page.goto(f"{engine.address}#community={quote(MARKUP)}")
    expect(page.locator("#panel")).to_contain_text("Cannot show this")
    assert page.locator("main :is(img, i)").count() == 0
    expect(page.locator("#state")).to_have_text("Live")
    excuse(page, complaints, "404|400")


def test_a_community_shows_its_members_neighbours_and_lineage(accrete, engine, page):
    large = [f"n{i}" for i in range(35)]
    open_on(page, engine, [*clique(large), *clique(CHESS), {"src": "n0", "dst": "ann"}])
    members = members_of(accrete, engine.store)
    disc(page, members["n0"], 35).click()
    expect(fact(page, "Density")).to_have_text("1")
    expect(fact(page, "Centre")).to_have_text("n0")
    listed = page.locator(".members .id").all_text_contents()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("31–35 of 35")
    assert sorted(listed + page.locator(".members .id").all_text_contents()) == sorted(large)

    page.locator("#panel .ranking .chip").click()
    expect(page.locator("#panel h2")).to_have_text(f"Community #{members['ann']}")
    engine.feed([{"op": "remove_node", "node": name} for name in CHESS])
    expect(page.locator(".lead")).to_contain_text("It has ended")
    expect(page.locator("#panel .stories li").last).to_contain_text("was born with 2 nodes")
    page.go_back()
    expect(fact(page, "Nodes")).to_have_text("35")


def test_the_keyboard_reaches_everything_and_keeps_its_place(engine, page):
    page.emulate_media(reduced_motion="reduce")
    open_on(page, engine, TOWN)
    expect(page.locator(f"{DISCS}[aria-label$='4 nodes']")).to_be_visible()
    page.get_by_role("button", name="Pause view").focus()
    page.keyboard.press("Tab")
    focused = page.locator(":focus")
    expect(focused).to_have_attribute("aria-label", re.compile("6 nodes"))
    (x, y, _), (to_x, to_y, _) = sorted(places(page).values(), key=lambda place: -place[2])
    ahead = {"Right": to_x - x, "Left": x - to_x, "Down": to_y - y, "Up": y - to_y}
    page.keyboard.press("Arrow" + max(ahead, key=ahead.get))
    page.keyboard.press("Enter")
    expect(fact(page, "Nodes")).to_have_text("4")

    page.keyboard.press("Tab")
    assert focused.evaluate("element => element.closest('#panel') !== null")
    page.locator(".members").get_by_role("link", name="gus").focus()
    engine.feed([{"op": "remove_edge", "src": "hal", "dst": "ivy"}])
    expect(fact(page, "Edges inside")).to_have_text("5")
    expect(focused).to_have_text("gus")

    page.keyboard.press("/")
    page.keyboard.type("bob\n")
    expect(page.locator("#panel h2")).to_have_text("Node bob")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Densest").press("Enter")
    expect(page.locator(".ranking tbody tr")).to_have_count(1)


def test_the_map_stays_put_when_a_community_grows(engine, page):
    page.emulate_media(reduced_motion="reduce")
    groups = [[f"{g}.{i}" for i in range(5 + g % 4)] for g in range(16)]
    ring = [{"src": a[0], "dst": b[1]} for a, b in itertools.pairwise(groups)]
    open_on(page, engine, [*itertools.chain(*map(clique, groups)), *ring])
    expect(page.locator("#map-caption")).to_contain_text("All 16.")
    before = places(page)
    engine.feed([{"src": "new", "dst": groups[3][0]}])
    expect(page.locator(f"{DISCS}[aria-label$=' 9 nodes']")).to_be_visible()
    after = places(page)
    assert before != after
    assert all(math.dist(before[key][:2], after[key][:2]) < after[key][2] / 2 for key in before)


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (340, "dark")])
def test_a_large_store_fits_the_screen(accrete, page, tmp_path, width, scheme):
    pairs = [f"a{i} b{i} 1700100000\n" for i in range(400)]
    trace = write(tmp_path / "trace", random_lines(5000) + pairs)
    accrete("replay", trace, "--columns", "src,dst,time", "--store", tmp_path / "store", "--quiet")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.goto(address_in(accrete.start("serve", "--store", tmp_path / "store", "--http", 0).stderr))
    expect(page.locator("#state")).to_have_text("Store")
    expect(page.locator("#rate")).to_have_text("–")
    total = stats_of(accrete, tmp_path / "store")["communities"]
    discs = list(places(page).values())
    expect(page.locator("#map-caption")).to_contain_text(f"The {len(discs)} largest of {total}.")
    frame = page.locator("#map").bounding_box()
    for x, y, r in discs:
        assert r <= x - frame["x"] <= frame["width"] - r and r <= y - frame["y"] <= frame["height"] - r
    assert all(math.dist(a[:2], b[:2]) > a[2] + b[2] for a, b in itertools.combinations(discs, 2))
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = page.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")

    expect(page.locator("#stories li.born")).to_have_count(100)
    page.get_by_role("combobox").select_option("1000")
    expect(page.locator("#timeline-empty")).to_contain_text("of that size")
    expect(page.locator("#stories li")).to_have_count(0)


def test_a_paused_or_hidden_page_asks_nothing_and_then_catches_up(engine, page):
    page.clock.install()
    open_on(page, engine, TOWN)
    # Headless Chromium has no tab to hide.
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    count_rounds = """() => {
        const original = window.fetch;
        window.rounds = 0;
        window.fetch = (url, options) => (rounds += url === "api/status", original(url, options));
    }"""
    button = page.locator("#pause")
    for stop, start in [
        (button.click, button.click),
        (lambda: page.evaluate(hide, True), lambda: page.evaluate(hide, False)),
    ]:
        stop()
        page.evaluate(count_rounds)
        engine.feed([{"src": "ann", "dst": f"new{engine.events}"}])
        page.clock.run_for(5000)
        assert page.evaluate("rounds") == 0
        start()
        expect(page.locator("#edges")).to_have_text(str(engine.events))


def test_the_page_outlives_its_server_and_follows_the_next(accrete, engine, page, complaints, tmp_path):
    open_on(page, engine, TOWN)
    expect(page.locator(DISCS)).to_have_count(2)
    engine.stop()
    expect(page.locator("#state")).to_have_text("Disconnected")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(DISCS)).to_have_count(2)

    Engine(accrete, tmp_path / "next", port=engine.url.port).feed(clique(["x", "y", "z"]))
    expect(disc(page, 1, 3)).to_be_visible()
    expect(page.locator("#stories li")).to_have_text([re.compile("#1 was born")])
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#notice")).to_be_hidden()
    excuse(page, complaints, "net::ERR_|503")


def test_a_fault_of_the_server_is_named(engine, page, complaints):
    page.route("**/api/map", lambda route: route.fulfill(status=500, json={"error": f"bad row {MARKUP}"}))
    open_on(page, engine, TOWN)
    expect(page.get_by_role("alert")).to_contain_text(f"bad row {MARKUP}")
    expect(page.locator("#state")).to_have_text("Error")
    excuse(page, complaints, "500")


def test_a_token_is_asked_for_or_taken_out_of_the_address(accrete, page, complaints, tmp_path):
    token = "sixteen+characters/or=more"
    engine = Engine(accrete, tmp_path / "store", env={"ACCRETE_HTTP_TOKEN": token})
    engine.feed(TOWN)
    page.goto(engine.address)
    page.locator("#token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token was refused.")
    page.locator("#token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator(DISCS)).to_have_count(2)

    tab = page.context.new_page()
    tab.goto(f"{engine.address}#token={token}&node=bob")
    expect(fact(tab, "Degree")).to_have_text("5")
    assert tab.url == f"{engine.address}#node=bob"
    excuse(page, complaints, "401")


def test_the_demo_opens_the_page_on_a_paced_stream_until_ctrl_c(accrete, page, tmp_path):
    opened = tmp_path / "opened"
    os.mkfifo(opened)
    opener = write(tmp_path / "browser", [f'#!/bin/sh\necho "listening on $1" >"{opened}"\n'])
    opener.chmod(0o755)
    demo = subprocess.Popen(
        ["env", "--default-signal=INT", ROOT / "tools" / "demo", "--seconds", "600"],
        env=accrete.environment({"ACCRETE_BIN": accrete.path, "BROWSER": opener}),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        with open(opened, "r+b", buffering=0) as pipe:
            page.goto(address_in(pipe))
        expect(page.locator("#state")).to_have_text("Live")
        expect(page.locator(DISCS).nth(20)).to_be_visible()
        expect(page.locator("#position")).not_to_have_text(page.locator("#position").text_content())
        page.close()
    finally:
        os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(WAIT_S) == 0
