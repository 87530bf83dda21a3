from dsroundtrip.runtime.environments.sides import compared_packages, require_unshadowed, sameness

__all__ = ["compared_packages", "require_unshadowed", "sameness"]
