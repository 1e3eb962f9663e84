"""Put each schema's generated validator into the wheel, so that no installation compiles one."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ValidatorsHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = TemporaryDirectory()
        if version == "editable":  # a checkout writes its own, as its schemas change
            return
        sys.path.insert(0, self.root)
        from sdd_hooks.store import validators

        for schema in Path(self.root, "schemas").glob("*.schema.json"):
            module = Path(self.scratch.name, schema.name.replace(".schema.json", ".py"))
            module.write_bytes(validators.generate(schema.read_bytes()).encode())
        build_data["force_include"][self.scratch.name] = f"sdd_hooks/{validators.FOLDER}"

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
