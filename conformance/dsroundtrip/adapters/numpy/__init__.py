"""The reader of .npy and .npz files."""
