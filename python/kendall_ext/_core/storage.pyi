from os import PathLike
from typing import Any

MODEL_FORMAT_VERSION: int

class ModelFile:
    version: int
    root: Any

def write_atomically(path: str | PathLike[str], data: bytes) -> None: ...
def write_model_file(path: str | PathLike[str], tree: Any) -> None: ...
def read_model_file(path: str | PathLike[str]) -> ModelFile: ...
