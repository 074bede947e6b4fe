"""What keeps someone from using a page: axe-core's findings, the keyboard's, and its width."""

from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT

KEYBOARD = Path(__file__).with_name("keyboard.js")
AXE = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map(
        (node) => `${id}: ${node.html.slice(0, 140)} ${node.failureSummary}`))"""
IS_TOO_WIDE = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


def faults_of(page):
    """With all its folds open. The page must have been opened with `KEYBOARD` as an init script."""
    tabbing = page.evaluate_handle("watchTabbing()")
    page.evaluate(f"() => {{ {AXE_SCRIPT} }}")
    faults = page.evaluate(AXE) + ["scrolls sideways"] * page.evaluate(IS_TOO_WIDE)
    spare = 2 * tabbing.evaluate("tabbing => tabbing.stops()") + 10
    while spare > 0 and (tabs := tabbing.evaluate("tabbing => tabbing.tabsLeft()")):
        spare -= tabs
        for _ in range(tabs):
            page.keyboard.press("Tab")
    return faults + tabbing.evaluate("tabbing => tabbing.faults()")
