"""litdata decodes JPEGs with torchvision. Pillow in its place shows what was stored, where torchvision is absent."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

from litdata import StreamingDataset
from litdata.streaming.serializers import JPEGSerializer


class PillowDecoder(JPEGSerializer):  # type: ignore[misc]
    def deserialize(self, data: bytes) -> Any:
        from PIL import Image

        return Image.open(io.BytesIO(data))


def read_with_pillow(path: Path) -> Any:
    return StreamingDataset(str(path), serializers={"jpeg": PillowDecoder()})
