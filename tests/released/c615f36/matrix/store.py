from dsroundtrip_toy_store import load, save

read, write = load, save
families = ["uniform-scalars", "none-fields", "ragged-lists"]
