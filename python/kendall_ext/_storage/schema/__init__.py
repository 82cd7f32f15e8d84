"""What a model file of the current format version holds for each estimator.

These names belong to the format, not to the classes: to rename an attribute, give its field an
`attribute`. Any other change needs a new format version, and a step in migrations.py.
"""

from importlib import import_module
from pkgutil import iter_modules

from ..fields import Schema

SCHEMAS: dict[str, Schema] = {
    name: schema
    for topic in iter_modules(__path__)
    for name, schema in import_module(f".{topic.name}", __name__).SCHEMAS.items()
}
