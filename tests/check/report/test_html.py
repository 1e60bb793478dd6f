"""The --html page, in headless Chromium."""

import shutil

import pytest
from checker import BUILD, ROOT, check
from playwright.sync_api import sync_playwright

RACE = BUILD / "examples/transpose_race"
TILES = BUILD / "tests/check/advice/tiles"
CHOSEN_LINE = "#source [aria-selected=true]"
MARKUP = "</script><script>window.ran = 1</script><!-- <script> <img src=x> &amp; REPORT_DATA"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell")  # None means Playwright's own.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Checks a program and opens its page, which must raise no error and load nothing else."""
    page = browser.new_page(offline=True)
    page.set_default_timeout(120_000)
    path, troubles = tmp_path / "report.html", []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request))

    def open_page(*arguments, **keywords):
        result = check("--html", path, *arguments, **keywords)
        assert "trace:" not in result.stderr
        assert path.stat().st_size < 5_000_000
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert troubles == []


def values(scope, selector, attribute):
    script = f"all => all.map(each => Number(each.dataset.{attribute}))"
    return scope.locator(selector).evaluate_all(script)


def test_a_race_is_a_row_and_a_column_that_cross(show):
    page = show(RACE)
    assert page.inner_text("#conclusion").startswith("errors1 error and 1 warning in 1 launch")
    assert values(page, CHOSEN_LINE, "line") == [9]
    assert values(page, "#detail .tile .bad", "element") == [32]
    assert values(page, "#detail .tile .first", "element") == list(range(33, 64))
    assert values(page, "#detail .tile .second", "element") == [0, *range(64, 1024, 32)]


def test_lanes_land_on_banks_before_and_after_the_advice(show):
    page = show(RACE, "--", "cured")
    before, after = page.locator("figure.banks").nth(0), page.locator("figure.banks").nth(1)
    assert values(before, "[data-bank]", "bank") == [0] * 32
    assert values(before, "[data-bank]", "wavefront") == list(range(32))
    page.get_by_role("button", name="pad each row from 32 to 33").click()
    assert values(after, "[data-bank]", "bank") == list(range(32))
    assert values(after, "[data-bank]", "wavefront") == [0] * 32


def test_every_picture_has_as_many_rows_as_its_request_has_wavefronts(show):
    page = show(BUILD / "tests/check/cases/kernels")
    pairs = page.evaluate(
        """report.kernels.flatMap(kernel => kernel.lines).flatMap(line => line.banks)
             .flatMap(picture => [picture, ...picture.proposed])
             .map(({request}) => [new Set(landings(request).map(cell => cell.row)).size,
                                  request.wavefronts])"""
    )
    assert len(pairs) > 40
    assert all(rows == wavefronts for rows, wavefronts in pairs)
    for index in range(page.locator("#kernel option").count()):
        page.select_option("#kernel", index=index)
        assert page.locator(CHOSEN_LINE).count() == 1


def test_the_keyboard_reaches_findings_lines_and_barriers(show):
    page = show(RACE)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("Tab", "Tab", "ArrowDown")
    assert values(page, CHOSEN_LINE, "line") == [10]
    assert "32-way" in page.locator("#detail article").first.inner_text()
    press("Tab", "Tab", "ArrowUp")
    assert values(page, CHOSEN_LINE, "line") == [9]

    page = show(BUILD / "examples/sum_of_eight")
    assert "writes shared tile[7] = 80" in page.inner_text("#trace")
    assert values(page, "#trace .tile .first", "element") == list(range(8))
    press(*["Tab"] * 5, "Enter")
    assert page.inner_text("#phase") == "phase 2 of 2: up to the end"
    assert values(page, "#trace .tile .second", "element") == list(range(8))
    assert "[0] = 360" in page.inner_text("#trace")
    press("ArrowLeft")
    assert page.inner_text("#phase").startswith("phase 1 of 2: up to the barrier")


def test_it_follows_the_systems_theme_until_told_otherwise(show):
    page = show(RACE)
    colours = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colours[0]
    assert colours[0] != colours[1]


def test_source_and_paths_stay_text(show, tmp_path):
    source = (ROOT / "examples/transpose_race.cu").read_bytes()
    name = "<img src=x>.cu"
    commented = b"tile[x][y];  // " + MARKUP.encode() + b" \xff"
    (tmp_path / name).write_bytes(source.replace(b"tile[x][y];", commented))
    page = show(name, "-I", ROOT / "examples", cwd=tmp_path)
    assert MARKUP in page.inner_text("#source [data-line='10']")
    assert page.inner_text("#subject") == name
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_ten_thousand_launches(show):
    page = show(TILES, "--", "10000")
    assert "10,000 launches" in page.inner_text("#totals")
    assert "560,000" in page.inner_text("#totals")


def test_runs_with_little_to_show(show):
    assert "launched no kernel" in show("true").inner_text("#detail")
    page = show(BUILD / "tests/check/driver/without_lines")
    assert "build with -lineinfo" in page.inner_text("#source")
