"""Open a report in Chromium, and use it as a person would."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]

# Bokeh's own record of what a plot shows.
_VIEW = "Bokeh.index.roots.find((view) => view.model.name === name)"
_LAYER = f"""([name, index]) => Object.fromEntries(
  Object.entries({_VIEW}.model.renderers[index].data_source.data).map(([k, v]) => [k, [...v]]))"""
_LIMITS = f"(name) => ['start', 'end'].map((end) => {_VIEW}.model.x_range[end])"
_PIXEL = f"""([name, x, y]) => {{ const view = {_VIEW}, box = view.el.getBoundingClientRect();
  return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)]; }}"""
# Bokeh paints within two frames of a change. Its `ready` can hang.
_PAINTED = """async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame);
  await new Promise((done) => setTimeout(done)); }"""


@contextlib.contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


class Reader:
    """`faults` gathers errors, dialogs and requests for anything but the page."""

    def __init__(self, browser, file):
        self.page, self.faults = browser.new_page(viewport={"width": 1440, "height": 1200}), []
        self.page.on("pageerror", self.faults.append)
        self.page.on("dialog", self.faults.append)
        self.page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        self.page.on("request", lambda sent: sent.url != file.as_uri() and self.faults.append(sent))
        self.page.goto(file.as_uri())
        self.page.wait_for_selector("body[data-is-ready]")
        self.settle()

    def settle(self):
        self.page.evaluate(_PAINTED)

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def layer(self, plot, index=0):
        """The columns of one of a plot's layers."""
        return self.page.evaluate(_LAYER, [plot, index])

    def limits(self, plot):
        return self.page.evaluate(_LIMITS, plot)

    def tap(self, plot, x, y):
        self.page.mouse.click(*self.page.evaluate(_PIXEL, [plot, x, y]))

    def drag(self, plot, start, end):
        mouse = self.page.mouse
        mouse.move(*self.page.evaluate(_PIXEL, [plot, *start]))
        mouse.down()
        mouse.move(*self.page.evaluate(_PIXEL, [plot, *end]), steps=3)
        mouse.up()
        self.settle()
