"""`python front/build.py API_URL FOLDER`: like a bundler, it bakes the API's address in."""

import json
import shutil
import sys
from pathlib import Path

api_url, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir()
shutil.copy(Path(__file__).with_name("index.html"), folder)
(folder / "config.js").write_text(f"export const api = {json.dumps(api_url)};\n")
