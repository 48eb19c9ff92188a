"""One round of `pgsync --polling`, which is PGSync's first load. It runs in PGSync's own venv."""

import os

from pgsync.sync import Sync  # type: ignore[import-not-found]

TAGS = {
    "table": "tags",
    "columns": ["id", "name"],
    "relationship": {
        "variant": "object",
        "type": "one_to_many",
        "through_tables": ["article_tags"],
    },
}
SCHEMA = {
    "database": os.environ["PG_DATABASE"],
    "index": "articles",
    "nodes": {"table": "articles", "children": [TAGS]},
}

Sync(SCHEMA, polling=True).pull(polling=True)
