import base64
import io
import json
import re
from contextlib import contextmanager

import pytest
from fontTools.ttLib import TTFont

import connlang
from tests.figures import browsers
from tests.support import SRN, command


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as started:
        yield started


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def window(request, tmp_path_factory):
    if request.param == "chromium":
        yield browsers.ChromiumWindow(request.getfixturevalue("browser").new_page(offline=True))
    else:
        with browsers.firefox(folder := tmp_path_factory.mktemp("firefox")) as driver:
            yield browsers.FirefoxWindow(driver, folder)


@pytest.fixture(scope="module")
def report(dualpath, tmp_path_factory):
    return dualpath.report(tmp_path_factory.mktemp("report") / "dualpath.html")


@contextmanager
def opened(browser, path):
    """The page, offline. It must raise no error, ask for no other file and show all its figures."""
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    page.close()


def kinds(path):
    return re.findall(r'<figure data-kind="(\w+)"', path.read_text(encoding="utf-8"))


def first_of(window, test):
    return window.run(f"""document.querySelector('optgroup[label="test {test}"] option').index""")


def shows(window, run, test, subject, update, tick):
    """Whether the stepper has that network's hidden layer, at a word of the test's first item."""
    first = run.tests[test].iloc[0]
    trace = run.network(subject, update=update).trace(first["sentence"], first["message"], first["event"])
    shown = list(map(float, window.texts('[data-layer="hidden"] .value')))
    is_item = window.texts("#steps button") == list(trace.words)
    return is_item and shown == pytest.approx(trace.activations["hidden"][tick], abs=0.006)


@pytest.mark.slow
def test_the_stepper_keeps_the_sentence_and_word_across_networks(window, dualpath, report):
    window.open(report)
    window.click("#back")
    assert shows(window, dualpath, "trained", 1, 120, 0)
    window.click("#next")
    assert shows(window, dualpath, "trained", 1, 120, 1) and not shows(window, dualpath, "trained", 1, 120, 0)
    window.choose("#round", first_of(window, "novel"))
    assert "Has heard nothing yet." in window.text("#status")
    for tick in (1, 2):
        window.press_right()
        assert shows(window, dualpath, "novel", 1, 120, tick)
    window.choose("#update", 0)
    assert shows(window, dualpath, "novel", 1, 0, 2)
    window.choose("#subject", 2)
    assert shows(window, dualpath, "novel", 3, 0, 2)
    window.click("#steps button:last-child")
    window.click("#next")
    assert shows(window, dualpath, "novel", 3, 0, -1)


@pytest.mark.slow
def test_the_menus_and_the_data_agree_after_back(window, report, tmp_path):
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    window.open(report)
    window.choose("#round", 5)
    window.open(tmp_path / "other.html")
    window.back()
    assert window.text("#round option:checked").startswith(" ".join(window.texts("#steps button")))


@pytest.mark.slow
def test_the_stepper_says_what_is_active_and_runs_as_the_diagram_does(window, dualpath, report):
    first, network = dualpath.tests["trained"].iloc[0], dualpath.network()
    trace = network.trace(first["sentence"], first["message"], first["event"])
    window.open(report)
    role, concept = (
        network.labels[name][trace.activations[name][0].argmax()] for name in ("roles", "concepts")
    )
    assert f"Active role: {role} (" in window.text("#status")
    assert f"Active concept: {concept} (" in window.text("#status")
    assert f"it says “{network.say(first['message'], first['event'])}”" in window.text("#message")
    order = window.run("[...document.querySelectorAll('.layer')].map((each) => each.dataset.layer)")
    upwards = [order.index(name) for name in ("input", "hidden", "roles", "concepts", "output")]
    assert upwards == sorted(upwards, reverse=True)


@pytest.mark.slow
def test_printing_drops_nothing(window, dualpath, report):
    window.open(report)
    printed = window.printed()
    assert "moveverbanywhere" in printed  # of the grammar, whose part is closed
    assert "nowandthenasubjectwouldreadtheverboffthepatient" in printed  # the end of a long line
    for cell in window.texts("#results td:last-child, #samples .given"):
        assert "".join(cell.split()) in printed


@pytest.mark.slow
@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 700)])
def test_controls_and_answer_are_on_screen_together(browser, report, width, height):
    with opened(browser, report) as page:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("document.getElementById('menus').scrollIntoView()")
        wanted = [
            "#round",
            "#next",
            "#status",
            '[data-layer="output"]',
            *['[data-layer="roles"]'] * (width > 400),
        ]
        boxes = [page.locator(each).bounding_box() for each in wanted]
        assert all(box["y"] >= -1 and box["y"] + box["height"] <= height for box in boxes)
        page.locator('[data-layer="input"]').scroll_into_view_if_needed()
        assert page.locator("#next").bounding_box()["y"] >= 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
def test_the_top_and_the_tables_explain_themselves(browser, dualpath, report):
    novel = dualpath.tests["novel"].query("update == 120")
    with opened(browser, report) as page:
        top = page.inner_text("header")
        assert "one pathway knows the order of words" in top and "Try:" not in top
        assert "japanese of the grammar animals" in top and "updates=120" in top
        assert "Another right order is not exact" in page.inner_text("#measures")
        assert f"{(~novel['meaning']).sum()} wrong of {len(novel)} sentences" in page.inner_text("#samples")
        assert f"mean(novel.meaning) {novel['meaning'].mean():.3f}" in page.inner_text("#expectations")
        assert "bind" in page.locator(".source .k").all_text_contents()
    assert report.stat().st_size < 3_000_000


def test_a_claim_is_shown_under_its_own_names(tmp_path):
    text = (
        SRN
        + """train (on=heard, updates=5)
subjects (count=2)
test t = predict(heard)
result gain = effect(t.surprisal, position == 1)  (label="At the first word")
param is_large = gain * 2 > 1
expect reliable(gain) or is_large
"""
    )
    run = connlang.loads(text).train(backend="numpy", jobs=1)
    assert [each.text for each in run._saved.outcome.expectations[0].verdict.figures] == ["gain", "gain * 2"]


@pytest.mark.slow
def test_options_choose_what_the_stepper_offers(dualpath, tmp_path):
    flags = ["--items", "1", "--subjects", "2", "--checkpoints", "2", "--message"]
    assert (
        command(
            "report", dualpath.path, "-o", tmp_path / "r.html", *flags, "ACTION=EATS AGENT=CAKE PATIENT=DOG"
        ).status
        == 0
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    assert [each["test"] for each in data["rounds"]] == ["your own", "test trained", "test novel"]
    assert [(each["subject"], each["update"]) for each in data["networks"]] == [
        (1, 0),
        (1, 120),
        (2, 0),
        (2, 120),
    ]
    assert command("report", dualpath.path, "--items", 0).status == 2


@pytest.mark.slow
def test_users_words_stay_text_in_the_page(browser, odd_words):
    with opened(browser, odd_words.report()) as page:
        assert page.locator("#steps button").all_text_contents() == ["<script>", "$x^", "_owl", "."]
        page.select_option("#round", index=1)
        assert "</script><script>window.broken=true</script>" in page.inner_text("#steps")
        page.select_option("#variant", index=1)
        assert page.text_content("#update option:checked") == "10"
        assert "</pre><script>" in page.inner_text("#model")
        assert "not met" in page.inner_text("#expectations")
        assert 'word == "<script>"' in page.inner_text("#expectations")
        assert "<script> $x^ _owl ." in page.inner_text("#samples")
        assert page.evaluate("[window.broken, document.scripts.length]") == [None, 3]
        assert page.evaluate("document.fonts.ready.then((all) => [...all].map((f) => f.status))") == [
            "loaded"
        ]


@pytest.mark.slow
def test_an_untrained_japanese_network_has_a_report_with_its_own_font(untrained):
    assert command("report", untrained.path).status == 0
    assert {"diagram", "learning", "surprisal", "clusters", "activations"} < set(
        kinds(untrained.path / "report.html")
    )
    page = (untrained.path / "report.html").read_text(encoding="utf-8")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/woff;base64,([^)]+)", page)[1])))
    characters = set(map(ord, "".join(untrained.network().labels["output"])))
    assert {code for code in characters if code > 127} <= set(font.getBestCmap())
    assert max(characters) > 0x3000


@pytest.mark.slow
def test_a_report_tells_of_networks_that_diverged(diverging, tmp_path):
    path = diverging.report(tmp_path / "Lab 1 é.html")
    assert "2 networks diverged" in path.read_text(encoding="utf-8")
    assert {"boundary", "recoding", "error_surface"} < set(kinds(path))
