"""The program of a local worker: it runs the calls that arrive on standard input, and ends when that closes."""

import os
import pickle
from queue import SimpleQueue
from threading import Thread
from traceback import format_exc
from typing import BinaryIO


def _listen(requests: BinaryIO, calls: SimpleQueue[bytes]) -> None:
    """End the process as soon as the run is gone, even within a case, so that it never writes into the next run."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a user's method prints must not reach the replies.
    calls: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        try:
            reply = pickle.loads(calls.get())()
        except Exception as error:
            error.add_note(f"In a worker:\n{format_exc()}")
            reply = error
        replies.write(pickle.dumps(reply))
        replies.flush()


if __name__ == "__main__":
    _serve()
