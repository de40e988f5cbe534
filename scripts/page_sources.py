"""Write what the page's types are made from: the OpenAPI document, and the tag that has each id."""

import json
import re
import sys
from pathlib import Path

from app.api.pages import PAGE
from app.main import app


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "openapi.json").write_text(json.dumps(app.openapi()))
    elements = re.findall(r'<(\w+)[^>]* id="([^"]+)"', (PAGE / "index.html").read_text())
    tags = {name: tag for tag, name in elements}
    (folder / "tags.d.ts").write_text(f"export type Tags = {json.dumps(tags)};\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
