"""The workbench in a browser, as a test drives it."""

from playwright.sync_api import expect

_CYTOSCAPE = "document.getElementById(`${side}-graph`)._cyreg.cy"
_SETTLED = """() => document.querySelector('#step-title')
    && !document.querySelector('[data-busy], [data-drawing], [data-filling]')"""


class Workbench:
    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.problems = []
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", self._watch)

    def _watch(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.problems.append(f"A request left for {request.url}")

    def go(self, query):
        self.page.goto(self.url + query)
        return self.settled()

    def move_to(self, query):
        """As `go`, but without loading the page again."""
        self.page.evaluate(
            "query => { history.pushState(null, '', query); dispatchEvent(new PopStateEvent('popstate')); }",
            query,
        )
        return self.settled()

    def settled(self):
        """Waits until the panes and the panels show the address. Use `expect` for background work."""
        self.page.wait_for_function(_SETTLED)
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settled()

    def click(self, selector):
        self.page.click(selector)
        return self.settled()

    def open_tab(self, key):
        if not self.page.is_visible(f"#tab-{key}"):
            self.page.click("#more-tabs summary")
        return self.click(f"#tab-{key}")

    def expect(self, selector):
        return expect(self.page.locator(selector))

    def query(self, key):
        return self.page.evaluate("key => new URLSearchParams(location.search).get(key)", key)

    def cytoscape(self, side, expression):
        """The value of an expression in `cy`, the instance of that pane."""
        return self.page.evaluate(f"side => {{ const cy = {_CYTOSCAPE}; return {expression}; }}", side)

    def boxes(self, side):
        """The nodes drawn in a pane, by name."""
        fields = "{...n.data(), ...n.position(), classes: n.classes(), onScreen: n.renderedPosition()}"
        return {box["name"]: box for box in self.cytoscape(side, f"cy.nodes('.box').map(n => ({fields}))")}

    def click_node(self, side, name, click_count=1):
        point = self.boxes(side)[name]["onScreen"]
        self.page.locator(f"#{side}-graph").click(position=point, click_count=click_count)
        return self.settled()
