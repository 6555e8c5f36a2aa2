"""Word's field instructions, which docx and RTF share."""

import re

# Page numbers change whenever text before them grows, so they are shown as this instead.
PAGE_NUMBER = "#"


def is_page_number(instruction: str) -> bool:
    return bool(re.match(r"\s*(PAGE|NUMPAGES|SECTIONPAGES|PAGEREF)\b", instruction, re.IGNORECASE))


def link_address(instruction: str) -> str:
    """Where a HYPERLINK field leads; "" for any other field."""
    if not re.match(r"\s*HYPERLINK\b", instruction):
        return ""
    found = re.match(r'\s*HYPERLINK\s+(?:"([^"]*)|([^"\\\s]\S*))', instruction)
    anchor = re.search(r'\\l\s+"?([^"]+)', instruction)
    return ((found[1] or found[2] or "").strip() if found else "") + (
        "#" + anchor[1].strip() if anchor else ""
    )
