"""The real embedding model, downloaded once into the developer's own Hugging Face cache.

Import this before HOME is sealed: it keeps the real environment for the download.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from gitlearn.adapters.models import embeddings

CACHE = embeddings.hub_cache()  # as HF_HUB_CACHE, it lets a sealed test find the model by name
_ENVIRONMENT = dict(os.environ)


@cache
def real_model():
    """The default model's folder. Another process fetches it: the client reads HF_* on import."""
    code = (
        "from gitlearn.adapters.models import embeddings as e; print(e.download(e.DEFAULT_MODEL))"
    )
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", code], cwd=root, env=_ENVIRONMENT)
    return os.fsdecode(output).strip()
