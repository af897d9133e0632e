"""A loopback server that answers Discover as msmdpump.dll does (MS-SSAS 2.1.2 and 3.1.4.2)."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lxml import etree

XMLA = "urn:schemas-microsoft-com:xml-analysis"
LOGIN = "BI\\reader", "pump-Pw-73"


def envelope(body):
    return (
        '<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/">'
        f"<soap:Body>{body}</soap:Body></soap:Envelope>"
    )


def rowset(rows, tail=""):
    listed = "".join(
        "<row>" + "".join(f"<{key}>{cell}</{key}>" for key, cell in row.items()) + "</row>" for row in rows
    )
    root = (
        f'<root xmlns="{XMLA}:rowset"><xsd:schema xmlns:xsd="http://www.w3.org/2001/XMLSchema"/>{listed}{tail}</root>'
    )
    return 200, {}, envelope(f'<DiscoverResponse xmlns="{XMLA}"><return>{root}</return></DiscoverResponse>')


def fault(reason):
    detail = f'<detail><Error ErrorCode="3238789122" Description="{reason}"/></detail>'
    code = "<faultcode>XMLAnalysisError.0xc10c0002</faultcode>"
    return (
        500,
        {},
        envelope(f"<soap:Fault>{code}<faultstring>The provider met an error.</faultstring>{detail}</soap:Fault>"),
    )


def late_error(reason):
    namespace = f'xmlns="{XMLA}:exception"'
    return rowset(
        [], f'<Exception {namespace}/><Messages {namespace}><Error ErrorCode="1" Description="{reason}"/></Messages>'
    )


class Pump(BaseHTTPRequestHandler):
    """The server has `answers` by request type, or by that and the database that is asked about."""

    def do_POST(self):
        request = etree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        kind = request.findtext(
            f"{{http://schemas.xmlsoap.org/soap/envelope/}}Body/{{{XMLA}}}Discover/{{{XMLA}}}RequestType"
        )
        about = request.findtext(".//{*}RestrictionList/{*}DatabaseID") or request.findtext(
            ".//{*}PropertyList/{*}Catalog"
        )
        answers = self.server.answers
        answer = answers.get((kind, about)) or answers.get(kind) or fault(f"{kind} was not recognized")
        if self.headers["SOAPAction"] != f'"{XMLA}:Discover"':
            answer = fault("The SOAPAction is missing")
        if self.headers["X-Transport-Caps-Negotiation-Flags"] != "0,0,0,0,0":
            answer = 200, {"Content-Type": "application/sx+xpress"}, "\x01\x02"
        if self.headers["Authorization"] != f"Basic {base64.b64encode(':'.join(LOGIN).encode()).decode()}":
            answer = 401, {"WWW-Authenticate": 'Basic realm="olap"'}, ""
        status, headers, body = answer
        self.send_response(status)
        for name, value in {"Content-Type": "text/xml", "Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answers):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pump) as server:
        server.answers = answers
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
