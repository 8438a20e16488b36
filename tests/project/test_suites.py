"""No test is left out of the suites by oversight."""

import ast
import json
import os
import unittest

import runner
from harness import BUILD, TESTS


def cases_in(path):
    return {node.name for node in ast.parse(path.read_text()).body if isinstance(node, ast.ClassDef)
            and any(getattr(member, "name", "").startswith("test_") for member in node.body)}


class Suites(unittest.TestCase):
    def test_every_class_of_every_python_test_is_run(self):
        tests = json.loads((BUILD / "meson-info" / "intro-tests.json").read_text())
        commands = [[os.path.realpath(word) if "/" in word else word for word in test["cmd"]]
                    for test in tests]
        paths = list(TESTS.rglob("test_*.py"))
        self.assertGreater(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                # The words after a file choose among its classes; with none, all run.
                chosen = [words[words.index(str(path)) + 1:]
                          for words in commands if str(path) in words]
                self.assertIn("runner.main()", path.read_text(), "its skips would count as passes")
                self.assertTrue(chosen, "no meson.build names it")
                if [] not in chosen:
                    self.assertEqual(cases_in(path).difference(*chosen), set())


if __name__ == "__main__":
    runner.main()
