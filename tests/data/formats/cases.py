"""What the tests of formats share: samples, and the means to build binary files."""

import os
import shutil
import struct
import unittest
import zlib

from harness import BUILD, TESTS, Case

SAMPLES = TESTS / "data/formats" / "samples"
WORK = "data/formats/programs/work.c"
RULE = b"-" * 18 + b"\n"
GO = os.environ | {"GOCACHE": str(BUILD / "go-cache"), "GOPROXY": "off", "CGO_ENABLED": "0"}


def needs(tool):
    return unittest.skipUnless(shutil.which(tool), f"{tool} is not installed")


def sample(name):
    return (SAMPLES / name).read_bytes()


def varints(*numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def field(number, payload):
    """A protocol buffer field: a number, or bytes with their length."""
    if isinstance(payload, int):
        return varints(number << 3, payload)
    return varints(number << 3 | 2, len(payload)) + payload


def frame_session(body, version=1):
    data = b"\x89TKT\r\n\x1a\n" + struct.pack("<I", version) + zlib.compress(body)
    data += struct.pack("<Q", len(body))
    return data + struct.pack("<I", zlib.crc32(data))


def figures(profile):
    return {f["symbol"]: (f["calls"], f["tree"], f["func"]) for f in profile.functions}


class FormatCase(Case):
    def write(self, data, name="profile"):
        (self.folder / name).write_bytes(data)
        return name

    def read(self, data, *options):
        return self.report(*options, self.write(data))

    def export(self, form, data, *options):
        """Returns the exported bytes, which are also in the file "out", and what was said."""
        (self.folder / "out").unlink(missing_ok=True)
        result = self.ticktree("export", "--format", form, "-o", "out", *options, self.write(data))
        return (self.folder / "out").read_bytes(), result.stderr.decode()

    def assert_warns(self, profile, *phrases):
        warnings = profile.report["warnings"]
        self.assertEqual(len(warnings), len(phrases), warnings)
        for warning, phrase in zip(warnings, phrases):
            self.assertIn(phrase, warning)

    def assert_refused(self, data, phrase, *options):
        result = self.ticktree("report", *options, self.write(data), status=2)
        self.assertRegex(result.stderr.decode(), f"profile(:[0-9]+)?: .*{phrase}")
        self.assertEqual(result.stdout, b"")
