"""Write src/generated from the server's OpenAPI document. `make docs` runs this."""

import json
import subprocess
from pathlib import Path
from typing import Any

from signoff.operations.declaration import DECLARED
from signoff.server import api
from signoff.server.api import document

HERE = Path(__file__).parent
_HEADER = "// Generated from the OpenAPI document by `make docs`. Do not edit.\n\n"


def _run(program: str, *arguments: str, given: str) -> str:
    command = [str(HERE / "node_modules/.bin" / program), *arguments]
    return subprocess.run(command, input=given, cwd=HERE, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def _is_json(operation: dict[str, Any]) -> bool:
    return "application/json" in operation["responses"].get("200", {}).get("content", ["application/json"])


def files() -> dict[Path, str]:
    """Only the routes that answer in JSON. Their refusals are left out, since each is the same `Problem`."""
    whole = document.build(api.application(), "0")
    resend = {each.name for each in DECLARED if each.resend}
    paths: dict[str, dict[str, Any]] = {}
    routes = {}
    for path, methods in sorted(whole["paths"].items()):
        for method, operation in methods.items():
            if path.startswith("/v1/") and _is_json(operation):
                answers = {status: each for status, each in operation["responses"].items() if status < "300"}
                paths.setdefault(path, {})[method] = operation | {"responses": answers}
                name = operation["operationId"]
                routes[name] = [method.upper(), path, method == "get" or name in resend]
    kept = whole | {"paths": paths, "components": whole["components"] | {"responses": {}}}
    types = _run(
        "openapi-typescript", "--default-non-nullable=false", "--empty-objects-unknown", given=json.dumps(kept)
    )
    texts = {
        "schema.ts": types[types.index("export interface components") :].replace(
            "export type $defs = Record<string, never>;", ""
        ),
        "routes.ts": "/** Each operation's method and path, and whether it is safe to send again. */\n"
        f"export const routes = {json.dumps(routes)} as const;",
    }
    return {
        HERE / "src/generated" / name: _run("biome", "format", f"--stdin-file-path={name}", given=_HEADER + text)
        for name, text in texts.items()
    }


if __name__ == "__main__":
    for file, content in files().items():
        file.write_text(content, "utf-8")
