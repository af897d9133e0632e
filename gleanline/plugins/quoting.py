"""Names as SQL Server and Analysis Services quote them."""


def bracketed(*parts: str) -> str:
    """A dotted name with each part in brackets. Empty parts are left out.

    >>> bracketed("", "dbo", "Sales [net]")
    '[dbo].[Sales [net]]]'
    """
    return ".".join(f"[{part.replace(']', ']]')}]" for part in parts if part)
