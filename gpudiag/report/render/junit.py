"""JUnit XML for CI systems: a suite for each target and a test for each case. A quirk passes, with a note."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gpudiag import wording
from gpudiag.model.ids import CaseId
from gpudiag.model.results import FAILURES, CaseResult, Finding, Report
from gpudiag.report.archive.privacy import private_report
from gpudiag.report.render.environment import environment

_OUTCOMES = {**dict.fromkeys(FAILURES, "failure"), "error": "error"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit_xml(report: Report) -> bytes:
    report = private_report(report)
    root = Element("testsuites", name="gpudiag")
    for target in report.targets:
        suite = SubElement(root, "testsuite", name=target.id)
        properties = SubElement(suite, "properties")
        for name, text in environment(report, target).items():
            SubElement(properties, "property", name=name, value=text)
        if target.left_out:
            SubElement(properties, "property", name="Cases that --only left out", value=str(target.left_out))
        findings = {case: finding for finding in reversed(target.findings) for case in finding.cases}
        suite.extend([_test(target.id, case, findings.get(case.id)) for case in target.cases])
    for name, reason in report.untested.items():
        SubElement(root, "testsuite", name=name).append(_test(name, CaseResult("open", "skipped", 0, reason), None))
    for group in (root, *root):
        tags = Counter(element.tag for element in group.iter())
        for attribute, tag in {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
            "skipped": "skipped",
        }.items():
            group.set(attribute, str(tags[tag]))
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _test(target_id: str, case: CaseResult, finding: Finding | None) -> Element:
    test = Element("testcase", classname=f"{target_id}.{CaseId.parse(case.id).check}", name=case.id)
    if case.verdict == "skipped":
        SubElement(test, "skipped", message=case.reason)
    elif case.verdict != "pass":
        message = f"{case.verdict}: {finding.title if finding else wording.MEANINGS[case.verdict]}"
        cures = [wording.workaround_text(each) for each in (finding.workarounds if finding else ()) if each.verified]
        lines = [message, wording.example_text(case.example) if case.example else "", case.reason, *cures]
        if case.verdict == "quirk":
            outcome = SubElement(test, "system-out")
        else:
            outcome = SubElement(test, _OUTCOMES[case.verdict], message=message, type=case.verdict)
        outcome.text = "\n".join(filter(None, lines))
    return test
