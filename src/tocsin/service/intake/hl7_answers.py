"""An MLLP frame goes to the desk, and is answered once it is committed."""

import asyncio

from tocsin.errors import log
from tocsin.service.clock import wall_time
from tocsin.service.core import Service
from tocsin.service.intake.desk import TryAgain
from tocsin.service.intake.parsing import MAX_ENTRIES, MAX_MESSAGE_BYTES, Incoming
from tocsin.wire.hl7v2.acknowledgements import Header, Verdict, acknowledgements, batch_acknowledgement, codes_wanted
from tocsin.wire.hl7v2.framing import Frame, batch_in

_RETRY_SECONDS = 1.0


async def answers_to(frame: Frame, service: Service, sender: str) -> list[bytes]:
    if frame.size > MAX_MESSAGE_BYTES:
        return await _take(frame.body, service, sender, f"over the limit of {MAX_MESSAGE_BYTES:,} bytes")
    if frame.is_cut:
        cause = "too many long messages are arriving at once; try again"
        log.warning("A message from %s was not taken: %s.", sender, cause)
        return acknowledgements(Header.of(frame.body), Verdict.TRY_AGAIN, cause, wall_time())
    if (batch := batch_in(frame.body, MAX_ENTRIES)) is None:
        return await _take(frame.body, service, sender)
    if not batch.is_whole:
        return await _take(frame.body, service, sender, f"a batch holds at most {MAX_ENTRIES:,} messages")
    answers = [answer for message in batch.messages for answer in await _take(message, service, sender)]
    return [batch_acknowledgement(batch.headers, answers, wall_time())]


async def _take(body: bytes, service: Service, sender: str, known_fault: str | None = None) -> list[bytes]:
    header = Header.of(body)
    while True:
        verdict, text = await _verdict(Incoming("hl7", sender, body, known_fault), service)
        if verdict is not Verdict.TRY_AGAIN or codes_wanted(header, verdict):
            break
        # This sender has asked not to hear of failures, so it would never send the message again.
        await asyncio.sleep(_RETRY_SECONDS)
    if verdict is Verdict.ACCEPTED and header.kind == "NMD" and service.clock.is_replay:
        text = "replay mode"
    return acknowledgements(header, verdict, text, wall_time())


async def _verdict(message: Incoming, service: Service) -> tuple[Verdict, str]:
    try:
        faults = (await asyncio.wrap_future(service.desk.submit(message))).faults
    except TryAgain as cause:
        return Verdict.TRY_AGAIN, str(cause)
    if not faults:
        return Verdict.ACCEPTED, ""
    return Verdict.UNSUPPORTED if faults[0].is_unsupported else Verdict.MALFORMED, "; ".join(map(str, faults[:3]))
