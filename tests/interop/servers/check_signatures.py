"""Has botocore sign each request of aws_client as it arrived, and compares the signatures.

Argument: the path of aws_client.
"""

import hashlib
import importlib
import itertools
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

# By name, because botocore has no type annotations.
auth = importlib.import_module("botocore.auth")
awsrequest = importlib.import_module("botocore.awsrequest")
credentials = importlib.import_module("botocore.credentials")

KEY_ID = "AKIDEXAMPLE"
SECRET = "example/secret+key"
BULK = '{"index":{"_id":"Zoë"}}\n{"n":1}\n' * 200
REQUESTS = [
    ("GET", "/", ""),
    ("POST", "/logs/_bulk?filter_path=errors,items.*.status,items.*.error&refresh", BULK),
    ("POST", "/caf%C3%A9%2B%25/_mget?_source_includes=a%20b,c%2Bd,%C3%A9", '{"ids":["1"]}'),
    ("POST", "/a,b/_refresh?ignore_unavailable=true", ""),
    ("POST", "/state/_doc/a%2Fb%3F~?if_seq_no=10&if_primary_term=1", "{}"),
    ("GET", "/_alias/shop-*?b=2&a=2&a=1&a-b=&B=1", ""),
]


class Checker(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def is_authentic(self, body: bytes) -> bool:
        fields = self.headers["Authorization"].removeprefix("AWS4-HMAC-SHA256 ").split(", ")
        given = dict(field.split("=") for field in fields)
        _, _, region, service, _ = given["Credential"].split("/")
        names = given["SignedHeaders"].split(";")
        path, _, query = self.path.partition("?")
        request = awsrequest.AWSRequest(
            self.command,
            f"http://{self.headers['Host']}{path}",
            {name: self.headers[name] for name in names},
            params=parse_qsl(query, keep_blank_values=True),
        )
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        signer = auth.SigV4Auth(credentials.Credentials(KEY_ID, SECRET), service, region)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        must_sign = {name.lower() for name in self.headers if name.lower().startswith("x-amz-")}
        return (
            given["Signature"] == signer.signature(text, request)
            and self.headers["X-Amz-Content-SHA256"] == hashlib.sha256(body).hexdigest()
            and must_sign <= set(names)
            and "content-length" not in names
        )

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        self.send_response_only(200 if self.is_authentic(body) else 403)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_GET(self) -> None:
        self.do_POST()


def send_all(arguments: list[str], secret: str, token: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.argv[1], *arguments, *itertools.chain.from_iterable(REQUESTS)],
        env={
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_SESSION_TOKEN": token,
        },
        capture_output=True,
        text=True,
        timeout=120,
    )


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Checker)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    cases = list(
        itertools.product(["", "/gate"], ["es", "aoss"], ["plain", "gzip"], ["", "session/token="])
    )
    for prefix, service, encoding, token in cases:
        result = send_all([url + prefix, service, encoding], SECRET, token)
        if result.returncode != 0:
            sys.exit(f"{prefix} {service} {encoding} {token}: {result.stderr}")
    if "HTTP 403" not in send_all([url, "es", "plain"], "another key", "").stderr:
        sys.exit("a request that was signed with another key was not refused")
    print(f"botocore agrees on {len(cases) * len(REQUESTS)} signatures")


if __name__ == "__main__":
    main()
