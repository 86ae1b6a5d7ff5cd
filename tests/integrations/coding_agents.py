"""The real Codex and Gemini CLI, each with a scripted model on loopback."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROGRAMS = Path(__file__).parent / "agents/node_modules/.bin"

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:{port}/v1"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
daemon_auto_start = false
shell_snapshot = false
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "tools": {"useRipgrep": False},
    "model": {"disableLoopDetection": True},
}


class _Model(BaseHTTPRequestHandler):
    """The script is a generator. It yields (tool, arguments), and is sent what the model was told of that call."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked = asked if asked.get("tools") else self.server.asked
        events = self._codex(asked) if self.path.endswith("/responses") else self._gemini(asked)
        streamed = "streamGenerate" in self.path or self.path.endswith("/responses")
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        for event in events:
            self.wfile.write((f"data: {json.dumps(event)}\n\n" if streamed else json.dumps(event)).encode())

    def _next(self, told):
        self.server.calls += 1
        try:
            return self.server.script.send(told if self.server.calls > 1 else None)
        except StopIteration:
            return None
        except Exception as error:
            self.server.error = error
            return None

    def _codex(self, asked):
        outputs = [item["output"] for item in asked["input"] if item.get("type", "").endswith("_call_output")]
        call = self._next(str(outputs[-1]) if outputs else None)
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
        if call:
            item = {"call_id": f"call_{self.server.calls}", "name": call[0]}
            if isinstance(call[1], str):
                item |= {"type": "custom_tool_call", "input": call[1]}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(call[1])}
        response = {"id": f"resp_{self.server.calls}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]

    def _gemini(self, asked):
        parts = [part for each in asked.get("contents", ()) for part in each["parts"] if "functionResponse" in part]
        told = " ".join(map(str, parts[-1]["functionResponse"]["response"].values())) if parts else None
        call = self._next(told) if "functionDeclarations" in str(asked.get("tools")) else None
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done"}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]

    def log_message(self, *_):
        pass


@contextmanager
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def set_up(host, home, server):
    """The user's own settings, with telemetry, update checks and sign-in off."""
    (folder := home / f".{host}").mkdir(parents=True, exist_ok=True)
    if host == "codex":
        (folder / "config.toml").write_text(CODEX_CONFIG.format(port=server.server_port))
    else:
        (folder / "settings.json").write_text(json.dumps(GEMINI_SETTINGS, indent=2))


def run(host, script, server, env, folder, *options):
    """One session. The model's server is also the proxy, and refuses: nothing leaves this machine."""
    server.script, server.calls, server.error, server.asked = script, 0, None, None
    url = f"http://127.0.0.1:{server.server_port}"
    env = env | {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1"}
    if host == "codex":
        words = ["exec", "--skip-git-repo-check", *(options or ["--sandbox", "danger-full-access"]), "Go"]
    else:
        words = ["--yolo", "--model", "gemini-2.5-pro", *options, "--prompt", "Go"]
        env |= {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url}
        env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    ended = subprocess.run(
        [PROGRAMS / host, *words], cwd=folder, env=env, input="", capture_output=True, text=True, timeout=150
    )
    if server.error:
        raise server.error
    assert ended.returncode == 0 and script.gi_frame is None, ended.stderr
    return ended
