"""What becomes of a call whose guard or redaction has failed: the key `on_error`."""

from hookseal.adapters.calls import BEFORE_A_TOOL, GUARD_EVENTS, Verdict
from hookseal.runtime.answers.replacements import Effects
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.request import Job, Request


def refusal_after_failure(
    check: Check, request: Request, message: str, knows_call: bool = True
) -> Verdict | None:
    """Return the verdict for a guard that gave no answer, or None if the call is to go ahead.

    An agent that cannot ask is denied only the calls that the hook singles out, so that a broken
    guard locks no agent out.
    """
    event = request.event
    is_asking_by_default = event in BEFORE_A_TOOL and check.protocol != "claude"
    on_error = check.on_error or ("ask" if is_asking_by_default else "allow")
    if event not in GUARD_EVENTS or on_error == "allow":
        return None
    if on_error == "deny":
        return Verdict("deny", f"{message} It is set to deny when it fails.", message)
    if event in request.agent.ask_at:
        return Verdict("ask", message, message)
    # At a request for permission, the person is being asked as it is.
    if event == "pre_tool" and knows_call and (check.files or check.runs or check.command_match):
        return Verdict("deny", f"{message} So this call is refused. Tell the user.", message)
    return None


def after_failure(
    job: Job, message: str, cause: str, knows_call: bool = True
) -> CheckResult | None:
    """Return the result of a failed guard or redaction, or None if the call is left as it is."""
    check, name = job.check, job.request.entry.name
    if check.is_redaction and check.on_error != "allow":
        # Only the person gets the message, which may quote the output.
        withheld = Effects(output=f"[{name} withheld this output, because its redaction failed.]")
        return CheckResult(job, Verdict(notice=message), effects=withheld, crash=cause)
    verdict = refusal_after_failure(check, job.request, message, knows_call)
    return verdict and CheckResult(job, verdict, crash=cause)
