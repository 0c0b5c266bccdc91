"""A MONAI Label server on loopback, and the requests that each viewer's plugin makes of it."""

import json
import mimetypes
import socket
import subprocess
import sys
import time
from urllib.parse import quote_plus
from xml.etree import ElementTree

import numpy as np
import requests
import SimpleITK
from monailabel.client import MONAILabelClient


class Server:
    def __init__(self, folder, *command):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.url, self.log = folder, f"http://127.0.0.1:{self.port}", folder / "server.log"
        self.command = [sys.executable, "-m", *map(str, command), "--port", str(self.port)]
        self.client = MONAILabelClient(self.url, tmpdir=str(folder))  # the client that Slicer and CVAT use

    def __enter__(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder)
        while self.process.poll() is None:
            try:
                self.get("/info/")
                return self
            except requests.ConnectionError:
                time.sleep(0.2)
        raise RuntimeError(self.log.read_text())

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def get(self, path, **parameters):
        return requests.get(self.url + path, params=parameters, timeout=100)

    def post(self, path, **arguments):
        return requests.post(self.url + path, timeout=200, **arguments)

    def slicer_infer(self, model, image, extension=".nrrd"):
        file, reply = self.client.infer(model, image, {"result_extension": extension, "result_dtype": "uint8"})
        return SimpleITK.ReadImage(file), reply

    def slicer_submit(self, image, values, names):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(np.int16(values)[None]), path := self.folder / "label.nii.gz")
        return self.submit(image, path, {"label_info": [{"name": name, "idx": n} for n, name in enumerate(names, 1)]})

    def submit(self, image, path, parameters):
        files, data = {"label": (path.name, path.read_bytes())}, {"params": json.dumps(parameters)}
        return requests.put(f"{self.url}/datastore/label", params={"image": image}, files=files, data=data, timeout=100)

    def qupath_request(self, method, path, body=None):
        """As `RequestUtils.request` sends it: with no Content-Type."""
        return requests.request(method, self.url + path, data=body, timeout=200)

    def qupath_upload(self, method, path, field, file, text):
        """As `RequestUtils.requestMultiPart` sends it."""
        (name, value), boundary = text, "2718281828"
        body = f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="{file.name}"\r\n'.encode()
        body += f"Content-Type: {mimetypes.guess_type(file)[0]}\r\n\r\n".encode() + file.read_bytes()
        body += f'\r\n--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode()
        body += f"{value}\r\n--{boundary}--".encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return requests.request(method, self.url + path, data=body, headers=headers, timeout=200)

    def qupath_has(self, file):
        return self.qupath_request("HEAD", f"/datastore/image?image={quote_plus(file.stem)}").ok

    def qupath_infer(self, model, file):
        """`RunInference`, with `file` open."""
        body = '{"level":0,"location":[0,0],"size":[0,0],"tile_size":[1024,1024],"min_poly_area":30,'
        body += '"params":{"foreground":[],"background":[],"max_workers":1}}'
        if self.qupath_has(file):
            return self.qupath_request(
                "POST", f"/infer/wsi/{model}?output=asap&image={quote_plus(file.stem)}", body
            ).text
        return self.qupath_upload("POST", f"/infer/wsi_v2/{model}?output=asap", "file", file, ("wsi", body)).text

    def qupath_submit(self, file, text):
        """`SubmitLabel`, with `file` open."""
        image = quote_plus(file.stem)
        if not self.qupath_has(file):
            added = self.qupath_upload("PUT", f"/datastore/image?image={image}", "file", file, ("params", "{}"))
            image = quote_plus(added.json()["image"])
        (label := self.folder / f"{file.stem}8675309.xml").write_text(text, encoding="utf-8")
        return self.qupath_upload("PUT", f"/datastore/label?image={image}", "label", label, ("params", "{}"))

    def wait_for_training(self, *statuses):
        for _ in range(1000):
            if (task := self.get("/train/").json())["status"] in statuses:
                return task
            time.sleep(0.2)
        raise TimeoutError(task)


def asap_polygons(text, name):
    annotations = [a for a in ElementTree.fromstring(text).iter("Annotation") if a.get("Name") == name]
    return [np.array([(float(c.get("X")), float(c.get("Y"))) for c in a.iter("Coordinate")]) for a in annotations]


def asap(*annotations):
    """The file that `SubmitLabel` writes, for each (class, kind of ROI, points). It cuts coordinates to integers."""
    text = '<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n<ASAP_Annotations>\n'
    text += '<Annotations Description="" H="0" Name="" W="0" X="0" Y="0">\n'
    for name, kind, points in annotations:
        text += f'<Annotation Color="#00e6ff" Name="{name}" PartOfGroup="{name}" Type="{kind}">\n<Coordinates>\n'
        text += "".join(f'<Coordinate Order="{n}" X="{int(x)}" Y="{int(y)}"/>\n' for n, (x, y) in enumerate(points))
        text += "</Coordinates>\n</Annotation>\n"
    return text + "</Annotations>\n<AnnotationGroups/>\n</ASAP_Annotations>\n"
