"""The desktop file, the AppStream data and the MIME types are valid and do their jobs."""

import os
import shutil

import runner
from harness import BUILD, TESTS, Case

APP_ID = "org.ticktree.Ticktree"
BUILT = BUILD / "packaging"


class Desktop(Case):
    def test_the_desktop_file_is_valid_and_translated(self):
        path = BUILT / f"{APP_ID}.desktop"
        self.assertEqual(self.execute("desktop-file-validate", path).stdout, b"")
        self.assertIn("GenericName[es]=Perfilador", path.read_text())

    def test_the_appstream_data_is_valid(self):
        self.execute("appstreamcli", "validate", "--no-net", BUILT / f"{APP_ID}.metainfo.xml")

    def test_every_package_description_states_the_version_of_the_command(self):
        version = self.ticktree("--version").stdout.decode().split()[1]
        self.assertIn(f'<release version="{version}"',
                      (BUILT / f"{APP_ID}.metainfo.xml").read_text())
        self.assertTrue((TESTS.parent / "packaging/debian/changelog").read_text()
                        .startswith(f"ticktree ({version})"))

    def test_profiles_are_recognised_by_name_and_by_content(self):
        packages = self.folder / "mime" / "packages"
        packages.mkdir(parents=True)
        shutil.copy(BUILT / f"{APP_ID}.xml", packages)
        self.execute("update-mime-database", "mime")
        for name in "trace.log", "other.log":
            (self.folder / name).write_text("------------------\nmain\t0\t10\t10\n")
        self.ticktree("merge", "-o", "a.ticktree", "trace.log")
        shutil.copy(self.folder / "a.ticktree", self.folder / "renamed")
        environment = os.environ | {"XDG_DATA_HOME": str(self.folder), "GIO_USE_VFS": "local"}

        def type_of(name):
            return self.execute("gio", "info", "-a", "standard::content-type", name,
                                env=environment).stdout.decode().split()[-1]

        self.assertEqual(type_of("a.ticktree"), "application/x-ticktree")
        self.assertEqual(type_of("renamed"), "application/x-ticktree")
        self.assertEqual(type_of("trace.log"), "text/x-dmd-trace-log")
        self.assertNotEqual(type_of("other.log"), "text/x-dmd-trace-log")


if __name__ == "__main__":
    runner.main()
