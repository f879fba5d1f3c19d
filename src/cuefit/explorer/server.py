"""A Bokeh server that only this computer, and only the explorer's own page, can talk to."""

import asyncio
import signal
import warnings
import webbrowser
from collections.abc import Callable
from threading import Thread
from typing import Any

from bokeh.core.validation import silence
from bokeh.core.validation.warnings import EMPTY_LAYOUT
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from tornado.web import ErrorHandler

from cuefit.errors import InputError
from cuefit.trials.limits import LIMITS

LOOPBACK = "127.0.0.1"
LARGEST_MESSAGE = LIMITS["bytes"] * 3 // 2  # uploads come in base64
KEPT_FOR = 3_600_000  # milliseconds for which a closed or sleeping tab can come back to its work


class OwnPageOnly(BokehTornado):  # type: ignore[misc]
    """Bokeh checks only the origin of a websocket. Another site could still start sessions, or pose as us."""

    def find_handler(self, request: HTTPServerRequest, **options: Any) -> Any:
        hosts, headers = self.websocket_origins, request.headers
        foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if (
            request.host not in hosts
            or headers.get("Origin", f"http://{request.host}").removeprefix("http://") not in hosts
            or (foreign and headers.get("Sec-Fetch-Dest") != "document")  # a link to the page may be followed
        ):
            return self.get_handler_delegate(request, ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **options)


def serve(page: Callable[[Document], object], port: int, browser: bool) -> None:
    """Serve the page until Ctrl-C. Port 0 is any that is free."""
    try:
        sockets = bind_sockets(port, LOOPBACK)
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}. Leave --port out to get a free one."
        ) from None
    port = sockets[0].getsockname()[1]
    silence(EMPTY_LAYOUT)  # places on the page are filled as panels open
    warnings.filterwarnings("ignore", "reference already known")  # of any button made after the page loaded
    asyncio.set_event_loop(asyncio.new_event_loop())
    application = OwnPageOnly(
        page,
        extra_websocket_origins=[f"{LOOPBACK}:{port}", f"localhost:{port}"],
        websocket_max_message_size_bytes=LARGEST_MESSAGE,
        unused_session_lifetime_milliseconds=KEPT_FOR,
        include_headers=[],
        include_cookies=[],
    )
    listener = HTTPServer(application, max_buffer_size=LARGEST_MESSAGE)
    listener.add_sockets(sockets)
    # Started in the background, a process ignores Ctrl-C, and so would the fits, which Cancel stops that way.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    address = f"http://{LOOPBACK}:{port}/"
    print(f"The explorer is at {address}\nPress Ctrl-C to stop it.", flush=True)
    if browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()  # some wait until they close
    BaseServer(IOLoop.current(), application, listener).run_until_shutdown()
