"""What the example agents share: their settings, one tool, and a line about each reply."""

import os
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path

PROXY = os.environ.get("PROXY_URL", "http://127.0.0.1:7878")
# One name for each conversation. Keep it with the history if you resume later.
SESSION = {"X-Unelide-Session": os.environ.get("SESSION") or str(uuid.uuid4())}

PROMPT = "Answer questions about the files in this folder."
TASK = " ".join(sys.argv[1:]) or "What is in this folder?"
DESCRIPTION = 'Read a file, or list a folder. The top folder is ".".'
SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"path": {"type": "string"}},
    "required": ["path"],
}


def read_file(path: str) -> str:
    """Run the tool. An error is a result too, so that the model can try again."""
    try:
        target = Path(path).resolve()
        if not target.is_relative_to(Path.cwd()):
            return f"error: {path} is outside this folder"
        if target.is_dir():
            return "\n".join(sorted(entry.name for entry in target.iterdir()))
        return target.read_text(encoding="utf-8", errors="replace")
    except (OSError, ValueError) as error:
        return f"error: {error}"


def report(headers: Mapping[str, str]) -> None:
    """Say what Unelide made of a request. One that passed through has no such headers."""
    if session := headers.get("x-unelide-session"):
        window, saved = headers["x-unelide-window"], headers["x-unelide-saved-tokens"]
        print(f"session {session}, window {window}, {saved} tokens saved", file=sys.stderr)
