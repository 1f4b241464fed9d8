"""What the lake records about an artifact."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from cup.hashing import hash_json

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def encode(self) -> bytes:
        return self.model_dump_json(indent=1).encode()


class Recipe(Record):
    """All that decides an artifact's content. Never a path, a time, a thread count or a device."""

    stage: str
    version: int
    settings: dict[str, Any] = {}
    inputs: dict[str, str] = {}
    """A hash of each input's content."""
    models: dict[str, str] = {}
    """The revision of each pretrained model or table, by the setting that names it."""

    @property
    def key(self) -> str:
        return hash_json(self.model_dump(mode="json"))

    @property
    def ref(self) -> "Ref":
        return Ref(stage=self.stage, key=self.key)

    def changes_since(self, old: "Recipe") -> list[str]:
        def changed(name: str) -> list[str]:
            before, after = getattr(old, name), getattr(self, name)
            return sorted(key for key in before | after if before.get(key) != after.get(key))

        return [
            *(["the stage's code changed"] if old.version != self.version else []),
            *(f"{key}: {old.settings.get(key)} → {self.settings.get(key)}" for key in changed("settings")),
            *(f"{key} changed" for key in changed("models") + changed("inputs")),
        ]


class Ref(Record):
    """Where a manifest is."""

    stage: str
    key: str

    @property
    def name(self) -> str:
        return f"manifests/{self.stage}/{self.key}.json"


class FileRecord(Record):
    size: int
    hash: str
    rows: int | None = None
    stamp: str | None = None
    """What the storage said of the file when it was committed."""


class Artifact(Record):
    """A manifest, which is also the exact reference that tasks hand to each other."""

    format: int = FORMAT
    recipe: Recipe
    label: str
    """The step that first made it."""
    folder: str
    files: dict[str, FileRecord]
    needs: list[Ref] = []
    """The shards of cached text that it is incomplete without."""
    details: dict[str, Any] = {}
    created: datetime
    seconds: float

    @property
    def key(self) -> str:
        return self.recipe.key

    @property
    def ref(self) -> Ref:
        return self.recipe.ref

    @property
    def content_hash(self) -> str:
        return hash_json({name: file.hash for name, file in self.files.items()})
