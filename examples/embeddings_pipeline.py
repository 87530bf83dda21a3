"""A column of embeddings, list<fixed_size_list<float32>>, on a way through pandas. The first fails, the second passes:

dsroundtrip check --adapter embeddings_pipeline.py:ThroughPandas --with pandas --with pyarrow
dsroundtrip check --adapter embeddings_pipeline.py:WithCast --with pandas --with pyarrow
"""

import pyarrow as pa
import pyarrow.parquet as pq


class ThroughPandas:
    families = ("typed-embeddings",)

    def processed(self, table):
        frame = table.to_pandas()  # A real pipeline would filter or join here.
        return pa.Table.from_pandas(frame)

    def write(self, samples, path, schema=None):
        pq.write_table(self.processed(pa.Table.from_pylist(samples, schema=schema)), path / "data.parquet")

    def read(self, path):
        return pq.read_table(path / "data.parquet").to_pylist()

    def stored_schema(self, path):
        return pq.read_schema(path / "data.parquet")


class WithCast(ThroughPandas):
    def processed(self, table):
        return super().processed(table).cast(table.schema)
