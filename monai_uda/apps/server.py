"""Starting MONAI Label's server with our app."""

import json
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request, Response
from monailabel.app import app
from monailabel.interfaces.utils.app import app_instance
from monailabel.main import Main

from monai_uda.apps.studies import WORKSPACE
from monai_uda.data import list_inputs, write_atomically
from monai_uda.errors import InputError
from monai_uda.shipped import MODELS, expand, find_bundle

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


def serve(studies: Path, models: Sequence[str], host: str, port: int) -> None:
    """Run until interrupted. Whatever is wrong with the arguments is raised before the server starts."""
    list_inputs(studies)
    if not studies.is_dir():
        raise InputError("not a folder", studies)
    models = [model if model in MODELS else str(find_bundle(model).resolve()) for model in expand(models)]
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: choose another --port or --host") from error
    # MONAI Label writes its logs into the app's folder, which should not be the installed package.
    folder, conf = studies.resolve() / WORKSPACE / "app", {"models": json.dumps(models)}
    with write_atomically(folder / "main.py") as partial:
        partial.write_text("from monai_uda.apps.main import FundusApp\n", encoding="ascii")
    app_instance(str(folder), str(studies.resolve()), conf)
    _keep_out_web_pages(local_only=host in _THIS_MACHINE)
    arguments = {"--app": folder, "--studies": studies, "--host": host, "--port": port}
    sys.argv = [
        "monailabel",
        "start_server",
        *(f"{k}={v}" for k, v in arguments.items()),
        "--conf",
        *conf,
        *conf.values(),
    ]
    Main().run()


def _keep_out_web_pages(local_only: bool) -> None:
    """MONAI Label answers every origin, so any page open in the annotator's browser could read the photographs."""

    @app.middleware("http")
    async def refuse(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        origin = request.headers.get("origin")
        foreign_page = origin is not None and urlsplit(origin).netloc != request.headers.get("host")
        if foreign_page or (local_only and request.url.hostname not in _THIS_MACHINE):
            return Response("Requests from other sites' pages are refused.", 403)
        return await respond(request)
