"""The JSON API over real HTTP on loopback: who may ask, and how much."""

import shutil
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from gleanline.api import Catalog
from gleanline.errors import UsageError
from gleanline.viewer.server import running
from gleanline.viewer.tokens import Tokens
from tests.support.servers import require

EDIT = {"node": "dw.Sale", "values": {"owner": "Finance"}, "seen": 1}
DOCS = Path(__file__).parents[2] / "docs"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_pages_are_served_with_a_policy_that_loads_nothing_from_elsewhere(client):
    page = client.get("/")
    assert "viewer.js" in page.text and "default-src 'self'" in page.headers["content-security-policy"]
    assert client.get("/viewer.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/docs").status_code == 404


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example:80", "[", ""])
def test_another_host_name_is_refused(client, host):
    for path in ("/", "/api/overview"):
        assert client.get(path, headers={"Host": host}).status_code == 421


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_edit(client, headers):
    assert client.get("/api/overview", headers=headers).status_code == 403
    assert client.patch("/api/annotations", json=EDIT, headers=headers).status_code == 403
    assert client.get("/api/node", params={"node": "dw.Sale"}).json()["annotations"] == {}
    assert client.patch("/api/annotations", json=EDIT, headers={"Origin": str(client.base_url)}).status_code == 204


@pytest.mark.parametrize("settings", ['host = "0.0.0.0"', 'names = ["lineage.example"]', "sign_in = true"])
def test_it_will_not_start_for_other_people_without_tokens(shop, settings, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it began to listen"))
    with pytest.raises(UsageError, match="tokens add"), running(shop.configure(f"[viewer]\n{settings}").workspace):
        pass


def test_tokens_decide_who_reads_and_edits_and_name_the_author(shop, serve):
    reader = shop.run("tokens", "add", "auditor").stdout.strip()
    editor = shop.run("tokens", "add", "Ana Lind", "--edit").stdout.strip()
    assert {row["name"]: row["edits"] for row in shop.rows("tokens", "list")} == {"Ana Lind": True, "auditor": False}
    assert editor.encode() not in shop.stored_bytes()
    with serve(shop.configure('[viewer]\nnames = ["lineage.example"]')) as client:
        for path in client.get("/api/openapi.json", headers=bearer(reader)).json()["paths"]:
            assert client.get(path).status_code == 401
        assert client.get("/api/overview", headers=bearer("guess")).status_code == 401
        assert client.get("/api/overview", headers=bearer(reader) | {"Host": "lineage.example"}).status_code == 200
        assert client.patch("/api/annotations", json=EDIT, headers=bearer(reader)).status_code == 403
        assert client.patch("/api/annotations", json=EDIT, headers=bearer(editor)).status_code == 204
        details = client.get("/api/node", params={"node": "dw.Sale"}, headers=bearer(reader)).json()
        assert details["authors"]["owner"][0] == "Ana Lind"
        Tokens(shop.workspace).remove("ana lind")
        assert client.get("/api/overview", headers=bearer(editor)).status_code == 401


def test_token_names_are_checked(shop):
    tokens = Tokens(shop.workspace)
    tokens.add("Ana", edits=False)
    for name, message in {"ANA": "already", " ": "one line", "a\nb": "one line"}.items():
        with pytest.raises(UsageError, match=message):
            tokens.add(name, edits=True)
    with pytest.raises(UsageError, match="Did you mean Ana"):
        tokens.remove("Anna")


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("impact?node=dw.Sale&depth=101", 422, "depth"),
        ("impact?node=dw.Sale&flow=some", 422, "flow"),
        ("search?text=a&limit=5000", 422, "limit"),
        ("search?text=" + "a" * 2001, 422, "2000"),
        ("search?text=a%00", 422, "text"),
        ("search?text=", 400, "some text"),
        ("node?node=dw.Sael", 400, "Did you mean Sale"),
        ("node?node=12345678901234", 400, "does not hold"),
        ("node?node=" + "9" * 30, 400, "Nothing is named"),
        ("node?node=.", 400, "Nothing is named"),
        ("overview?as_of=7", 400, "no scan 7"),
        ("overview?as_of=yesterday", 400, "date"),
        ("compare?before=1", 422, "after"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_request_is_told_why(client, path, status, message):
    answer = client.get(f"/api/{path}")
    assert answer.status_code == status and message in answer.json()["detail"]


def test_a_large_body_is_refused_and_a_conflict_is_409(client):
    assert client.patch("/api/annotations", content=b" " * 300_000).status_code == 413
    assert client.patch("/api/annotations", json=EDIT).status_code == 204
    assert client.patch("/api/annotations", json=EDIT | {"values": {"owner": "Sales"}}).status_code == 409


def test_source_text_never_comes_from_the_path_in_a_request(shop, client):
    (shop.folder / "private.txt").write_text("private words")
    answer = client.get("/api/code", params={"process": "LoadSale", "location": f"{shop.folder}/private.txt:1"})
    assert "CREATE PROCEDURE" in answer.text and "private words" not in answer.text


def test_readers_get_answers_while_a_writer_holds_the_repository(shop, client):
    def read(_):
        return client.get("/api/diagram", params={"node": "dw.Sale"}, timeout=60).status_code

    with shop.repository() as repository, repository.writing(), ThreadPoolExecutor(20) as pool:
        assert set(pool.map(read, range(40))) == {200}


def test_it_serves_before_the_first_harvest(estate, serve):
    with serve(estate) as client:
        assert client.get("/api/overview").json()["recent"] == []
        assert client.get("/api/systems").json() == {"items": [], "totals": {}}


def test_a_busy_port_and_a_missing_certificate_are_explained(shop):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "--port" in shop.run("serve", "--port", busy.getsockname()[1], status=2).stderr
    shop.configure('[viewer]\ncertificate = "missing.pem"')
    with pytest.raises(UsageError, match="PEM"), running(shop.workspace, 0):
        pass


def test_it_serves_https_with_a_certificate(shop):
    openssl = require(shutil.which("openssl"), "OpenSSL")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([openssl, *request.split()], cwd=shop.folder, check=True, capture_output=True)
    shop.configure('[viewer]\ncertificate = "own.pem"\nkey = "key.pem"')
    with running(shop.workspace, 0) as address:
        trusted = ssl.create_default_context(cafile=shop.folder / "own.pem")
        assert address.startswith("https:")
        assert httpx.get(f"{address}/api/session", verify=trusted, trust_env=False, timeout=60).json()["edits"]


def test_the_command_prints_an_address_that_answers(shop, monkeypatch):
    monkeypatch.setenv("GLEANLINE_HOME", str(shop.home))
    command = [sys.executable, "-m", "gleanline", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=shop.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            assert httpx.get(f"{address}/api/overview", trust_env=False, timeout=60).json()["objects"]["table"] == 3
        finally:
            server.terminate()


def test_every_route_and_method_is_documented(client):
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    paths = client.get("/api/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    methods = [f"`{name}(" for name, member in vars(Catalog).items() if callable(member) and not name.startswith("_")]
    assert len(routes) > 15 and [name for name in routes + methods if name not in page] == []
