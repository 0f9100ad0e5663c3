import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import spacy_wordclasses as wc
from spacy_wordclasses.report.explorer import write_explorer
from spacy_wordclasses.report.scores import write_report
from spacy_wordclasses.tasks.bootstrap import difference

HOSTILE = [
    "<script>document.title='x'</script>",
    "</script><!--",
    "<img/src=x>",
    "a&amp;b#%",
    "__proto__",
    "x" * 300,
]


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in f"{flags} disable-component-update disable-sync".split():
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option(
        "mobileEmulation", {"deviceMetrics": {"width": 360, "height": 700}}
    )
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def press(browser, *keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()


def shown(browser, heading):
    """The page's text, once it has this heading. It must fit a phone and load nothing."""
    title = "return document.querySelector('h2').textContent"
    WebDriverWait(browser, 10, 0.02).until(
        lambda _: browser.execute_script(title).startswith(heading)
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert not browser.execute_script("return performance.getEntriesByType('resource')")
    return browser.find_element("tag name", "main").text


def test_search_and_open_a_class_from_the_keyboard(browser, lda, tmp_path):
    write_explorer(lda, "sample", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    shown(browser, "All classes")
    browser.find_element("id", "search").send_keys("Monday", Keys.ENTER)
    assert "Friday" in shown(browser, "Monday").split("Nearest words")[1]
    press(browser, Keys.TAB * 3, Keys.ENTER)
    text = shown(browser, f"Class {lda.theta[lda.row('Monday')].argmax()}:")
    assert "on" in text.split("contexts: left")[1].split("contexts: right")[0].split()
    press(browser, "/", "qqq", Keys.ENTER)
    assert "not in the vocabulary" in shown(browser, "qqq")


def test_walking_the_tree(browser, brown, tmp_path):
    write_explorer(brown, "sample", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    before = shown(browser, "The tree")
    browser.find_element("tag name", "summary").send_keys(Keys.ENTER)
    WebDriverWait(browser, 10, 0.02).until(lambda _: len(shown(browser, "The tree")) > len(before))
    browser.execute_script(f"location.hash = 'tree={brown.path('Monday')}'")
    WebDriverWait(browser, 10, 0.02).until(lambda _: "day" in browser.switch_to.active_element.text)
    assert browser.switch_to.active_element.text.startswith(brown.path("Monday"))
    tree = shown(browser, "The tree")
    browser.switch_to.active_element.find_element("tag name", "a").click()
    assert "Sibling" in shown(browser, "Class")
    browser.back()
    assert shown(browser, "The tree") == tree


def search(browser, word):
    browser.execute_script("location.hash = 'word=' + encodeURIComponent(arguments[0])", word)
    return shown(browser, word)


@pytest.mark.parametrize("name", wc.BUNDLED)
def test_the_page_agrees_with_similar_and_has_no_dead_end(browser, tmp_path, name):
    write_explorer(wc.load(name), name, tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    for word in ("Paris", "aspirin", "walked"):
        listed = search(browser, word).split("the first 20")[1].split()[:20]
        assert listed == [other for other, _ in wc.similar(word, classes=name)]
    assert "Monday" in search(browser, "Mondey").split("Near spellings")[1]
    assert "bank" in search(browser, "bank,").split("known parts")[1].split()
    assert "York" in search(browser, "New York").split("known parts")[1].split()
    assert search(browser, "pARIS").split("letter case")[1].split()[0] == "Paris"
    assert ("skip the 150" in search(browser, "the")) == (name == "en-topical")


@pytest.mark.parametrize("induce", [wc.induce_lda, wc.induce_brown])
def test_corpus_words_stay_text(browser, tmp_path, induce):
    write_explorer(induce([HOSTILE * 2], k=2), "<b>mine</b>", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    for word in HOSTILE:
        browser.find_element("id", "search").clear()
        browser.find_element("id", "search").send_keys(word, Keys.ENTER)
        assert set(shown(browser, word).replace("\n", " ").split()) >= set(HOSTILE)
    assert browser.title == f"{HOSTILE[-1]} – <b>mine</b>"
    assert not browser.find_elements("css selector", "img, b")


def test_mistakes_are_filtered_by_label_and_stay_text(browser, annotated, examples, fit, tmp_path):
    nlp = annotated()
    fit(nlp, "wordclass_ner", examples(nlp, "ner"), epochs=3)
    rows = [
        "Torand\tB-<b>'x'</b>",
        "lives\tO",
        "in\tO",
        "Selena\tB-CITY",
        "",
        "<img/src=x>\tB-RARE",
    ]
    (tmp_path / "a.txt").write_text("\n".join(rows))
    wc.evaluate(nlp, tmp_path / "a.txt", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    shown(browser, "Named entities")
    assert not browser.find_elements("css selector", "img, mark b")
    for label, word in (("RARE", "<img/src=x>"), ("<b>'x'</b>", "Torand")):
        Select(browser.find_element("tag name", "select")).select_by_visible_text(label)
        (item,) = browser.find_elements("css selector", ".mistakes li:not([hidden])")
        assert word in item.get_attribute("textContent")


def test_task_and_gain_are_read_together_on_a_phone(browser, tmp_path):
    gain = {"gain": 0.0612, "low": 0.046, "high": 0.076}
    scores = {"ents_f": 0.5, "speed": 1e5, "without_classes": {"ents_f": 0.44, "difference": gain}}
    write_report(tmp_path / "page.html", "en", {"ner": scores}, None)
    browser.get((tmp_path / "page.html").as_uri())
    assert "classes helped, by 6.1 points" in shown(browser, "The pipelines")
    cell = browser.find_element("tag name", "td")
    assert cell.text.startswith("+6.12") and cell.rect["x"] + cell.rect["width"] < 360


def test_displacy_shows_names_as_text(annotated):
    nlp = annotated()
    assert "day " in wc.render(nlp("met on Monday")[1:], "brown", jupyter=False)
    nlp.get_pipe("lda_wordclasses").set_classes(wc.induce_lda([HOSTILE * 2], k=2))
    html = wc.render(nlp("<img/src=x> <script>"), jupyter=False)
    assert "&lt;/script" in html
    assert "<img" not in html and "<script" not in html


def test_the_bootstrap_interval_is_near_the_normal_one():
    right = np.random.default_rng(0).random((2, 2000)) < [[0.8], [0.7]]
    better, worse = (np.stack([r, ~r, ~r], axis=1)[:, None] for r in right)
    gains = right[0].astype(int) - right[1]
    found, half = difference(better, worse), 1.96 * gains.std() / 2000**0.5
    assert found == pytest.approx(
        {"gain": gains.mean(), "low": gains.mean() - half, "high": gains.mean() + half}, abs=0.003
    )
