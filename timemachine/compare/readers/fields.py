"""Word's field instructions, which docx and RTF share."""

import re

# Page numbers change whenever text before them grows, so they are shown as this instead.
PAGE_NUMBER = "#"


def is_page_number(instruction: str) -> bool:
    return bool(re.match(r"\s*(PAGE|NUMPAGES|SECTIONPAGES|PAGEREF)\b", instruction, re.IGNORECASE))


def link_address(instruction: str) -> str:
    found = re.match(r'\s*HYPERLINK\s+"?([^"\\\s][^"]*)', instruction)
    return found[1].strip() if found else ""
