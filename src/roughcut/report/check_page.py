"""A check as one page."""

from roughcut.monitoring.findings import LEGEND, Check, psi_in_words
from roughcut.report.page import templates


def as_html(check: Check) -> str:
    return templates().get_template("check.html").render(check=check, legend=LEGEND, psi=psi_in_words)
