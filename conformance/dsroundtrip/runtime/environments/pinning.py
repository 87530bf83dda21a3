from dsroundtrip.runtime.environments.pins.reading import current, locate, read

__all__ = ["current", "locate", "read"]
