"""The run record of dsroundtrip, and one renderer for each output format."""
