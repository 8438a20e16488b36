"""The exported flame graph in a real browser: it zooms, it searches, and names stay text."""

import json
import re
from urllib.parse import unquote

import runner
from cases import FormatCase, needs

HOSTILE = "</text>]]></script><script>window.hit=1</script><img src=x onerror=window.hit=1>"
STACKS = f"""main;parse;lex 500
main;parse;parse;lex 100
main;emit;a_rather_long_name_in_a_narrow_box 10
main;emit 290
main;{HOSTILE} 100
"""
# Does what a user would, and leaves what it saw in the document.
VISITOR = """<script><![CDATA[
const find = (name) => [...document.querySelectorAll("#boxes > g")].find(
    (box) => box.firstChild.textContent.startsWith(name));
const width = (name) => Math.round(find(name).children[1].getBoundingClientRect().width);
const click = (target) => target.dispatchEvent(new MouseEvent("click", {bubbles: true}));
const label = (name) => find(name).lastChild.textContent;
const seen = {before: [width("emit"), width("parse"), label("a_rather")]};
click(find("emit").children[1]);
seen.zoomed = [width("emit"), width("parse"), width("main"), width("a_rather")];
click(find("a_rather").children[1]);
seen.label = label("a_rather");
click(document.documentElement);
seen.after = [width("emit"), width("parse"), label("a_rather")];
click(find("</text>").children[1]);
seen.found = ["PARSE", "onerror", "%"].map((text) => {
    const field = document.getElementById("search");
    field.value = text;
    field.dispatchEvent(new Event("input"));
    return document.getElementById("status").textContent;
});
seen.harm = [window.hit ?? 0, document.querySelectorAll("script, img").length];
document.documentElement.setAttribute("seen", encodeURIComponent(JSON.stringify(seen)));
]]></script></svg>"""


class Browser(FormatCase):
    @needs("chromium")
    def test_it_zooms_and_searches_and_runs_no_name(self):
        picture = self.export("svg", STACKS.encode())[0].decode()
        page = self.folder / "flame.svg"
        page.write_text(picture.removesuffix("</svg>\n") + VISITOR)
        # Its sandbox refuses to run as root. No host name resolves, so it stays on this machine.
        document = self.execute(
            "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
            "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.folder / 'browser'}", "--dump-dom", page.as_uri()).stdout
        seen = json.loads(unquote(re.search(rb' seen="([^"]*)"', document)[1]))
        self.assertEqual(seen["before"], [354, 708, ""])
        self.assertEqual(seen["zoomed"], [1180, 0, 1180, 39])
        self.assertEqual(seen["label"], "a_rather_long_name_in_a_narrow_box")
        self.assertEqual(seen["after"], seen["before"])
        self.assertEqual(seen["found"], ["Found: 60.0%", "Found: 10.0%", "Found: 0.0%"])
        self.assertEqual(seen["harm"], [0, 2])


if __name__ == "__main__":
    runner.main()
