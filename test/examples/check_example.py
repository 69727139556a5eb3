"""Runs one example as a user would, and checks its answers against an independent program.

    check_example.py PROGRAM [ACCESS_LOG]

No check depends on speed: each waits for what it expects, and the caller sets a time limit.
"""

import fcntl
import os
import random
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

KIB, MIB = 1 << 10, 1 << 20
LOG_TIME = "%d/%b/%Y:%H:%M:%S %z"
REFUSAL = b"error: not a number from 1 to 4294967295\n"


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"not so: {what}")


def output_of(command: list[str], given: bytes) -> bytes:
    return subprocess.run(command, input=given, stdout=PIPE, check=True).stdout


@contextmanager
def running(command: list[str], stdout: int = PIPE) -> Iterator["Popen[bytes]"]:
    with Popen(command, stdin=PIPE, stdout=stdout) as process:
        try:
            yield process
        finally:
            process.kill()


def peak_memory(process: "Popen[bytes]") -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * KIB


def expect_full_disk_is_reported(program: str, given: bytes) -> None:
    with open("/dev/full", "wb") as full:
        done = subprocess.run([program], input=given, stdout=full, stderr=PIPE, check=False)
    expect(done.returncode == 1 and b"No space left" in done.stderr, "a failed write is reported")


def make_log(lines: int) -> bytes:
    """It crosses a leap day, mixes time zones, and has lines that are up to a minute late."""
    chance = random.Random(1)
    start = datetime(2024, 2, 28, 20, tzinfo=timezone.utc)
    text = []
    for number in range(lines):
        zone = timezone(timedelta(minutes=chance.choice([0, -420, 330])))
        when = (start + timedelta(seconds=5 * number - chance.randrange(60))).astimezone(zone)
        user = f"2001:db8::{int(chance.expovariate(1 / 200)):x}"
        text.append(f'{user} - - [{when:{LOG_TIME}}] "GET /{number % 97} HTTP/1.1" 200 512\n')
    return "".join(text).encode()


def check_gzip(program: str) -> None:
    text, noise = make_log(20_000), random.Random(2).randbytes(MIB)
    sizes = (0, 1, 128 * KIB - 1, 128 * KIB, 128 * KIB + 1, 256 * KIB)
    for plain in [*(text[:size] for size in sizes), noise, text]:
        packed = output_of([program], plain)
        expect(output_of(["gunzip"], packed) == plain, f"gunzip restores {len(plain)} bytes")
    expect(len(packed) < 1.01 * len(zlib.compress(text)), "the output is as small as zlib's")
    expect_full_disk_is_reported(program, text)

    with running([program], DEVNULL) as process:
        assert process.stdin
        for _ in range(64):
            process.stdin.write(text)
        expect(peak_memory(process) < 16 * MIB, "memory stays under 16 MiB")


def naive_sessions(log: bytes, gap: int) -> list[bytes]:
    users: dict[bytes, list[list[int]]] = {}
    for user, date in re.findall(rb"^(\S+) .*?\[(.*?)\]", log, re.MULTILINE):
        when = int(datetime.strptime(date.decode(), LOG_TIME).timestamp())
        sessions = users.setdefault(user, [])
        if not sessions or when - max(sessions[-1]) > gap:
            sessions.append([])
        sessions[-1].append(when)
    return sorted(
        b"%s %d %d %d" % (user, min(times), max(times) - min(times), len(times))
        for user, sessions in users.items()
        for times in sessions
    )


def check_sessions(program: str, *real_logs: str) -> None:
    log = make_log(20_000)
    for given in [b"", log, *(Path(path).read_bytes() for path in real_logs)]:
        for gap, command in ((1800, [program]), (120, [program, "120"])):
            found = sorted(output_of(command, given).splitlines())
            expect(found == naive_sessions(given, gap), f"the sessions with a gap of {gap} s")
    expect_full_disk_is_reported(program, log)

    line = b'192.0.2.1 - - [01/Jan/1970:00:01:00 +0000] "GET / HTTP/1.1" 200 5\n'
    done = subprocess.run([program], input=line + b"?\n" + line, capture_output=True, check=True)
    expect(done.stdout == b"192.0.2.1 60 0 2\n", "a bad line is left out")
    expect(b"item 2" in done.stderr, "a bad line is reported by its number")
    newer = line.replace(b"00:01:00", b"01:00:00")
    done = subprocess.run([program], input=newer + line, capture_output=True, check=True)
    expect(done.stdout == b"192.0.2.1 3600 0 1\n", "a very late hit is left out")
    expect(b"out of order" in done.stderr, "a very late hit is reported")

    with running([program, "1"]) as process:
        assert process.stdin and process.stdout
        os.write(process.stdin.fileno(), line)
        expect(process.stdout.readline() == b"192.0.2.1 60 0 1\n", "a tick ends an idle session")


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port))


def read_to_end(client: socket.socket) -> bytes:
    return b"".join(iter(lambda: client.recv(MIB), b""))


def ask(port: int, requests: bytes) -> bytes:
    with connect(port) as client, ThreadPoolExecutor() as pool:
        replies = pool.submit(read_to_end, client)
        client.sendall(requests)
        client.shutdown(socket.SHUT_WR)
        return replies.result()


def send_until_held_back(client: socket.socket, line: bytes) -> int:
    """Returns the bytes sent. A busy machine can only make it stop sooner, which fails nothing."""
    lines, sent = line * 1000, 0
    while select.select([], [client], [], 0.5)[1]:
        sent += client.send(lines[sent % len(line) :], socket.MSG_DONTWAIT)
        expect(sent < 128 * MIB, "a client that does not read is held back")
    return sent


def unread_bytes(client: socket.socket) -> int:
    """At least what the client has sent and the server has not read. Some may be counted twice."""
    unsent = struct.unpack("i", fcntl.ioctl(client, termios.TIOCOUTQ, bytes(4)))[0]
    ends = f":{client.getpeername()[1]:04X} \\w+:{client.getsockname()[1]:04X}"
    queue = re.search(ends + r" 01 \w+:(\w+)", Path("/proc/net/tcp").read_text())
    assert queue
    return int(unsent) + int(queue[1], 16)


def check_server(program: str) -> None:
    chance = random.Random(3)
    lists = [
        b"".join(b"%d\n" % chance.randrange(1, 1 << chance.randint(1, 32)) for _ in range(count))
        for count in (0, 1, 30_000, *[500] * 20)
    ]
    line = b"2147483648\n"
    reply = output_of(["factor"], line)

    with running([program]) as server:
        assert server.stdout
        port = int(server.stdout.readline())
        with ExitStack() as sockets:
            stuck, rude, *idle = (sockets.enter_context(connect(port)) for _ in range(32))
            sent = send_until_held_back(stuck, line)
            rude.sendall(line * 1000)
            rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            rude.close()

            with ThreadPoolExecutor(len(lists)) as pool:
                for requests, replies in zip(lists, pool.map(lambda each: ask(port, each), lists)):
                    expect(replies == output_of(["factor"], requests), "replies are factor's")
            odd = b"x\n\n4294967296\n" + b"9" * 100_000 + b"\n6\r\n7"
            expect(ask(port, odd) == REFUSAL * 4 + b"6: 2 3\n", "bad lines are refused")

            for client in idle:
                client.sendall(line)
                expect(client.recv(len(reply), socket.MSG_WAITALL) == reply, "one line is answered")
            threads = len(os.listdir(f"/proc/{server.pid}/task"))
            expect(threads < len(idle), "connections share the threads")
            expect(peak_memory(server) < 48 * MIB, "memory is bounded")

            owed = (sent - unread_bytes(stuck)) // len(line)
            server.send_signal(signal.SIGTERM)
            expect(not any(map(read_to_end, idle)), "the drain ends idle connections")
            replies = read_to_end(stuck)
            whole = len(replies) // len(reply)
            expect(replies == reply * whole, "the drain sends whole replies")
            expect(whole >= owed, "the drain answers every request that was read")
        expect(server.wait() == 0, "the server exits cleanly")


def main(program: str, *logs: str) -> None:
    # Memory and threads grow with the cores, so the limits above are for two.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    name = Path(program).name.removeprefix("example-")
    if name == "gzip":
        check_gzip(program)
    elif name == "sessions":
        check_sessions(program, *logs)
    elif name == "server":
        check_server(program)
    else:  # The others check their own answers.
        subprocess.run([program], stdin=DEVNULL, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
