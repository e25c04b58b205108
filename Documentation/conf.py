# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings, and the directive that prints each command's own help."""

import json
import os
import subprocess

from docutils import nodes
from docutils.parsers.rst import Directive

FICKLE = os.environ.get("FICKLE", os.path.abspath("../build/bin/fickle"))


def fickle(*arguments):
    return subprocess.check_output([FICKLE, *arguments], text=True)


COMMANDS = json.loads(fickle("help", "--json"))

project = "fickle"
release = version = COMMANDS["version"]
highlight_language = "none"
html_show_copyright = False
html_theme_options = {"page_width": "1080px", "fixed_sidebar": False}
# Options must keep their two dashes.
smartquotes = False


class CommandHelp(Directive):
    def run(self):
        self.state.document.settings.env.note_dependency(FICKLE)
        sections = []
        for command in COMMANDS["commands"]:
            name = command["name"]
            text = fickle(name, "--help")
            section = nodes.section(ids=["fickle-" + name])
            section += nodes.title(text="fickle " + name)
            section += nodes.literal_block(text, text)
            sections.append(section)
        return sections


def setup(app):
    app.add_directive("command-help", CommandHelp)
