"""A clinical-style cache on litdata, before and after the envelope. `Plain` fails, and `Enveloped` passes:

dsroundtrip check --adapter clinical_store.py:Plain --samples clinical_samples.py --with litdata==0.2.67
dsroundtrip check --adapter clinical_store.py:Enveloped --samples clinical_samples.py --with litdata==0.2.67
"""

import litdata
import torch

# In your own project, copy this module and import your copy.
from dsroundtrip.adapters.litdata.envelope import Envelope, EnvelopeDataset


class Plain:
    """Hands each sample to litdata as it is."""

    def __init__(self):
        self.routes = {"2-workers": {"write": self.write_with_2_workers}}

    def pack(self, sample):
        return sample

    def write(self, samples, path, workers=1):
        litdata.optimize(
            lambda index: self.pack(samples[index]),
            list(range(len(samples))),
            str(path),
            chunk_size=100,
            num_workers=workers,
            keep_data_ordered=True,
            start_method="fork",
        )

    def write_with_2_workers(self, samples, path):
        self.write(samples, path, workers=2)

    def read(self, path):
        return litdata.StreamingDataset(str(path))


class Enveloped(Plain):
    """Keeps `lab_values` a tensor, and puts all other fields into one bytes item."""

    def pack(self, sample):
        return Envelope({"lab_values": (torch.float32, 2)}).pack(sample)

    def read(self, path):
        return EnvelopeDataset(path)
