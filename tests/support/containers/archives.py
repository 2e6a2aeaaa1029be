"""Builds OCI documents and image archives, as the image specification lays them out."""

import io
import json
import tarfile
from hashlib import sha256

INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
COMPOSE_PROJECT = "application/vnd.docker.compose.project"
COMPOSE_FILE = "application/vnd.docker.compose.file+yaml"


class Blobs(dict):
    """Content by digest."""

    def add(self, media_type, content, **fields):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = f"sha256:{sha256(content).hexdigest()}"
        self[digest] = content
        return {"mediaType": media_type, "digest": digest, "size": len(content), **fields}

    def manifest(self, config, layers, **fields):
        document = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers}
        return self.add(MANIFEST, document | fields)

    def artifact(self, layers, artifact_type=COMPOSE_PROJECT):
        config = self.add("application/vnd.oci.empty.v1+json", b"{}")
        return self.manifest(config, layers, artifactType=artifact_type)["digest"]


class Image:
    """One image for several platforms. `parts` has the digests of each platform's blobs."""

    def __init__(self, *platforms):
        self.blobs, self.parts, self._manifests = Blobs(), {}, {}
        for name in platforms:
            platform = dict(zip(("os", "architecture"), name.split("/"), strict=True))
            config = self.blobs.add("application/vnd.oci.image.config.v1+json", platform)
            layer = self.blobs.add("application/vnd.oci.image.layer.v1.tar", name.encode())
            manifest = self._manifests[name] = self.blobs.manifest(config, [layer])
            manifest["platform"] = platform
            parts = {"manifest": manifest, "config": config, "layer": layer}
            self.parts[name] = {part: each["digest"] for part, each in parts.items()}

    def archive(self, only=None, without=()):
        """With `only`, the index names one manifest, as after `docker image save --platform`."""
        everything = {"schemaVersion": 2, "manifests": list(self._manifests.values())}
        top = self._manifests[only] if only else self.blobs.add(INDEX, everything)
        files = {f"blobs/{key.replace(':', '/')}": value for key, value in self.blobs.items()}
        files["oci-layout"] = b'{"imageLayoutVersion": "1.0.0"}'
        files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [top]}).encode()
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
            for name, content in files.items():
                if not name.endswith(tuple(each.removeprefix("sha256:") for each in without)):
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
        return buffer.getvalue()
