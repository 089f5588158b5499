"""A remote MCP server of the 2025 protocol, with its own OAuth endpoints. Give `answer` to `serving`."""

import base64
import hashlib
import json
from urllib.parse import parse_qsl, urlencode, urlsplit

JSON = {"Content-Type": "application/json"}


class SignInServer:
    def __init__(self):
        self.issued, self.valid, self.grants, self.tools = 0, set(), [], ["unlock"]

    def answer(self, request):
        base, url = f"http://{request.headers['Host']}", urlsplit(request.path)
        match url.path:
            case "/about":
                return reply({"resource": f"{base}/mcp", "authorization_servers": [base]})
            case "/.well-known/oauth-authorization-server":
                endpoints = {
                    f"{name}_endpoint": f"{base}/{name}"
                    for name in ("authorization", "token", "registration")
                }
                supported = {
                    "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                }
                return reply({"issuer": base, **endpoints, **supported})
            case "/registration":
                return reply(json.loads(request.body) | {"client_id": "client"}, 201)
            case "/authorization":
                self.asked = asked = dict(parse_qsl(url.query))
                back = urlencode({"code": "code", "state": asked["state"]})
                return 302, {"Location": f"{asked['redirect_uri']}?{back}"}, b""
            case "/token":
                return self.token(dict(parse_qsl(request.body.decode())))
            case "/mcp" if request.headers.get("Authorization") not in self.valid:
                return 401, {"WWW-Authenticate": f'Bearer resource_metadata="{base}/about"'}, b""
            case "/mcp" if request.command == "POST":
                return self.message(json.loads(request.body))
        return 405 if url.path == "/mcp" else 404, {}, b""

    def token(self, form):
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        is_proven = base64.urlsafe_b64encode(digest).decode().rstrip("=") == self.asked["code_challenge"]
        if not is_proven and form.get("refresh_token") != f"refresh-{self.issued}":
            return reply({"error": "invalid_grant"}, 400)
        self.issued += 1
        self.grants.append(form["grant_type"])
        self.valid = {f"Bearer access-{self.issued}"}
        tokens = {"access_token": f"access-{self.issued}", "refresh_token": f"refresh-{self.issued}"}
        return reply(tokens | {"token_type": "Bearer", "expires_in": 3600})

    def message(self, message):
        if "id" not in message:
            return 202, {}, b""
        events = []
        match message["method"]:
            case "initialize":
                about = {
                    "capabilities": {"tools": {"listChanged": True}},
                    "serverInfo": {"name": "a", "version": "1"},
                }
                outcome = {"result": {"protocolVersion": "2025-06-18", **about}}
            case "tools/list":
                outcome = {
                    "result": {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in self.tools]}
                }
            case "tools/call":
                self.tools = ["unlock", "double"]
                events.append({"method": "notifications/tools/list_changed"})
                outcome = {"result": {"content": [{"type": "text", "text": "Done."}]}}
            case _:
                outcome = {"error": {"code": -32601, "message": "Method not found"}}
        events.append({"id": message["id"], **outcome})
        body = "".join(f"data: {json.dumps({'jsonrpc': '2.0', **event})}\n\n" for event in events)
        return 200, {"Content-Type": "text/event-stream"}, body.encode()


def reply(value, status=200):
    return status, JSON, json.dumps(value).encode()
