"""The package in which older Power BI files keep their queries (MS-QDEFF)."""

from gleanline.harvesters.tabular.powerquery.syntax import read_section
from gleanline.plugins import Archive, decode


def read_package(data: bytes) -> dict[str, str]:
    """The text of each query in a zip package, or in a DataMashup stream, which starts with a version and a length."""
    if not data.startswith(b"PK"):
        data = data[8 : 8 + int.from_bytes(data[4:8], "little")]
    package = Archive(data)
    sections = [decode(package.read(name)) for name in package.names if name.endswith(".m")]
    return {name: text for section in sections for name, text in read_section(section).queries.items()}
