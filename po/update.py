"""Regenerates POTFILES and the template, and merges the template into each translation."""

import re
import subprocess
from pathlib import Path

PO = Path(__file__).resolve().parent
ROOT = PO.parent
FOLDERS = "app", "collector", "data", "packaging", "ui"
KEYWORDS = "_", "N_", "C_:1c,2", "NC_:1c,2", "g_dngettext:2,3", "g_dpgettext2:2c,3"
CALL = rb"\b(_|N_|C_|NC_|n?gettext|g_dngettext)\s*\("
# What shows that a file with this ending has text to translate.
MARKS = {".c": CALL, ".h": CALL, ".ui": rb"translatable=", ".gschema.xml": rb"gettext-domain=",
         ".desktop.in": rb"Name=", ".xml.in": rb"<"}


def translatable_files():
    return sorted(str(path.relative_to(ROOT))
                  for folder in FOLDERS for ending, mark in MARKS.items()
                  for path in (ROOT / folder).rglob("*" + ending)
                  if re.search(mark, path.read_bytes()))


def template():
    """Returns the template for the files in POTFILES, with nothing in it that varies by day."""
    text = subprocess.run(
        ["xgettext", "--files-from=po/POTFILES", "--output=-", "--from-code=UTF-8",
         "--add-comments=Translators", "--add-location=file", "--package-name=ticktree",
         "--copyright-holder=The Ticktree developers", "--flag=g_dngettext:2:pass-c-format",
         "--flag=g_dngettext:3:pass-c-format", *(f"--keyword={word}" for word in KEYWORDS)],
        cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return re.sub(r'^"POT-Creation-Date: .*\n', "", text, flags=re.MULTILINE)


def languages():
    return (PO / "LINGUAS").read_text().split()


def main():
    (PO / "POTFILES").write_text("".join(name + "\n" for name in translatable_files()))
    (PO / "ticktree.pot").write_text(template(), encoding="utf-8")
    for language in languages():
        catalogue = f"{language}.po"
        for command in (["msgmerge", "--quiet", "--update", "--backup=none", "--add-location=file",
                         catalogue, "ticktree.pot"],
                        ["msgfmt", "--check", "--statistics", "--verbose", "-o", "/dev/null",
                         catalogue]):
            subprocess.run(command, cwd=PO, check=True)


if __name__ == "__main__":
    main()
