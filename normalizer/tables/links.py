"""The ways in which people break a link on purpose."""

ENDINGS = (
    "com org net edu gov info biz io uk eu tv fm xyz co me ru de fr es it nl pl br ly gg app site shop top"
)
SPOKEN = (" dot ", " . ")
BRACKETED = {"dot": ".", ".": ".", "at": "@", "@": "@", ":": ":", "://": "://"}
SCHEMES = {"hxxp": "http", "hxxps": "https", "hxtp": "http", "fxp": "ftp"}
JOINTS = dict.fromkeys(SPOKEN, ".") | {
    f"{gap}{opener}{inner}{closer}{gap}": mark
    for inner, mark in BRACKETED.items()
    for opener, closer in zip("[({", "])}", strict=True)
    for gap in ("", " ")
}
