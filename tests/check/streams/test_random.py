"""Seeded random programs of streams, events, copies and host accesses, whose ordering is known.

The model keeps, for each piece of work, the set of all work before it. It lets a program grow only
by commands that cannot race, so no finding is due, until one that must race is added on purpose.
"""

import random
import re
from dataclasses import dataclass, field

import pytest
from checker import BUILD, check

SCRIPT = BUILD / "tests/check/streams/script"
BLOCKING = ["legacy", "own", "blocking0", "blocking1"]
STREAMS = [*BLOCKING, "free0", "free1"]
EVENTS = ["event0", "event1", "event2"]
DEVICE = ["device0", "device1"]
PINNED = ["pinned", "registered"]
SHARED = [*PINNED, "managed"]
PAGE_BYTES = 4096


@dataclass
class Touch:
    buffer: str
    offsets: range
    writes: bool


@dataclass
class Command:
    line: str
    stream: str | None  # None for the host's own access
    touches: list[Touch]
    host_waits_for: str = "nothing"  # or "earlier work", or "itself"


@dataclass
class Model:
    work: list[list[Touch]] = field(default_factory=list)
    host: frozenset = frozenset()
    clocks: dict = field(default_factory=lambda: dict.fromkeys(STREAMS + EVENTS, frozenset()))

    def before(self, stream):
        if stream == "legacy":
            waited = BLOCKING
        elif stream in BLOCKING:
            waited = [stream, "legacy"]
        else:
            waited = [stream] if stream else []
        return self.host.union(*(self.clocks[name] for name in waited))

    def racing_offsets(self, command):
        before = self.before(command.stream)
        return {
            offset
            for number, touches in enumerate(self.work)
            if number not in before
            for earlier in touches
            for later in command.touches
            if earlier.buffer == later.buffer != "pageable" and (earlier.writes or later.writes)
            for offset in later.offsets
            if offset in earlier.offsets
        }

    def run(self, command):
        if command.stream is None:
            return
        before = self.before(command.stream)
        self.clocks[command.stream] = before | {len(self.work)}
        self.work.append(command.touches)
        if command.host_waits_for != "nothing":
            self.host = (
                self.clocks[command.stream] if command.host_waits_for == "itself" else before
            )

    def order(self, verb, stream, event):
        if verb == "record":
            self.clocks[event] = self.clocks[stream] = self.before(stream)
        elif verb == "wait":
            self.clocks[stream] = self.before(stream) | self.clocks[event]
        elif verb == "sync_device":
            self.host = frozenset(range(len(self.work)))
        elif verb.endswith("event"):
            self.host |= self.clocks[event]
        else:
            self.host |= self.before(stream) if stream == "legacy" else self.clocks[stream]


def offsets(rng, count, step=1):
    """Near the end of a page, so that accesses often meet, and straddle two pages."""
    start = PAGE_BYTES + rng.randrange(-100, 60)
    return range(start, start + count * step, step)


def random_access(rng):
    verb = rng.choice(
        ["kernel_write", "kernel_read", "fill", "plain_fill", "host_write", "host_read"]
    )
    is_host = verb.startswith("host")
    buffer = rng.choice(SHARED if is_host else DEVICE + SHARED)
    stream = "legacy" if verb == "plain_fill" else rng.choice(STREAMS)
    at = offsets(rng, rng.choice([1, 3, 8] if is_host else [1, 7, 32, 70]), rng.choice([1, 2, 5]))
    return Command(
        f"access {verb} {stream} {buffer} {at.start} {len(at)} {at.step}",
        None if is_host else stream,
        [Touch(buffer, at, not verb.endswith("read"))],
        "itself" if verb == "plain_fill" and buffer in SHARED else "nothing",
    )


def copy_waits_for(is_plain, target, source):
    if target == "pageable" or (target in PINNED and source in [*PINNED, "pageable"]):
        return "itself"
    if not is_plain or (target in DEVICE and source in DEVICE):
        return "nothing"
    return "earlier work" if target in DEVICE and source == "pageable" else "itself"


def random_copy(rng):
    is_plain = rng.random() < 0.2
    verb, stream = ("plain_copy", "legacy") if is_plain else ("copy", rng.choice(STREAMS))
    target, source = rng.sample([*DEVICE, *SHARED, "pageable"], 2)
    count = rng.choice([1, 20, 90])
    written, read = offsets(rng, count), offsets(rng, count)
    return Command(
        f"copy {verb} {stream} {target} {written.start} {source} {read.start} {count}",
        stream,
        [Touch(target, written, True), Touch(source, read, False)],
        copy_waits_for(is_plain, target, source),
    )


def random_program(seed, length, ends_in_race):
    """Returns its text, and the offsets on which its last command races."""
    rng, model, lines = random.Random(seed), Model(), []
    verbs = ["sync_stream", "sync_event", "query_stream", "query_event", *["record", "wait"] * 6]
    while len(lines) < length or ends_in_race:
        if rng.random() < 0.25:
            verb = "sync_device" if rng.random() < 0.02 else rng.choice(verbs)
            stream, event = rng.choice(STREAMS), rng.choice(EVENTS)
            model.order(verb, stream, event)
            lines.append(f"order {verb} {stream} {event}")
            continue
        command = rng.choice([random_access, random_access, random_copy])(rng)
        racing = model.racing_offsets(command)
        if racing and len(lines) >= length:
            return "\n".join([*lines, command.line]), racing
        if not racing:
            model.run(command)
            lines.append(command.line)
    return "\n".join(lines), set()


def faults_of(program):
    result = check(SCRIPT, stdin=program)
    assert (result.report["program"]["exit_code"], result.causes) == (0, []), result.stderr
    return [f for f in result.report["findings"] if f["kind"] != "uncoalesced"]


@pytest.mark.parametrize("seed", range(10))
def test_ordered_program_is_silent(seed):
    program, _ = random_program(seed, 600, ends_in_race=False)
    assert not faults_of(program), program


@pytest.mark.parametrize("seed", range(80))
def test_the_one_racing_command_is_found(seed):
    program, racing = random_program(seed, 10 + seed, ends_in_race=True)
    faults = faults_of(program)
    assert {fault["kind"] for fault in faults} == {"race"}, program
    for fault in faults:
        assert int(re.search(r"both touch bytes? (\d+)", str(fault["notes"]))[1]) in racing, program
