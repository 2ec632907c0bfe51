"""A server on Streamable HTTP, and a raw client of it."""

import http.client
import json
import re
import subprocess
from pathlib import Path

from support import BIN, MODERN, PATIENCE

LEGACY = "2025-11-25"
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Endpoint:
    def __init__(self, *words, env=None):
        self.process = subprocess.Popen(
            [BIN / "retort", "serve", "--http", "--port", "0", *words],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            env={"RETORT_STATE_DIR": str(Path("state").resolve()), "TMPDIR": str(Path.cwd())}
            | (env or {}),
        )
        self.url = self.process.stderr.readline().split()[-1]
        self.port = int(re.search(r":(\d+)/mcp$", self.url)[1])
        self.token_file = Path(self.process.stderr.readline().split(" in ")[-1].strip())
        self.token = self.token_file.read_text() if self.token_file.exists() else None

    def open(self, body, headers=None, method="POST", path="/mcp"):
        """A header given as None is left out."""
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        data = body if isinstance(body, bytes | None) else json.dumps({"jsonrpc": "2.0"} | body)
        chosen = {k: v for k, v in (usual | (headers or {})).items() if v is not None}
        self.connection.request(method, path, data, chosen)
        return self.connection.getresponse()

    def modern(self, method, headers=None, **params):
        named = params.get("name")
        routing = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method, "Mcp-Name": named}
        params["_meta"] = META | {"progressToken": 1}
        return self.open({"id": 1, "method": method, "params": params}, routing | (headers or {}))

    def session(self, revision=LEGACY):
        response = self.open(
            {"id": 0, "method": "initialize", "params": {"protocolVersion": revision}}
        )
        return {"Mcp-Session-Id": response.headers["Mcp-Session-Id"]}

    def call(self, tool, **arguments):
        *_, reply = messages(self.modern("tools/call", name=tool, arguments=arguments))
        return json.loads(reply["result"]["content"][0]["text"])


def messages(response):
    if response.headers["Content-Type"] == "application/json":
        yield json.load(response)
    for line in response:
        if line.startswith(b"data: "):
            yield json.loads(line[6:])
