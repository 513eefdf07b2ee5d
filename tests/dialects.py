"""Targets that exist only on paper, with the least limits that their specifications allow."""

from gpudiag.model.target import TargetInfo


def info_for(dialect):
    limits = {"texture_size": 2048, "workgroup_size": 128, "shared_bytes": 16384, "storage_bytes": 1 << 24}
    api = "gles" if dialect.language == "es" else "gl"
    return TargetInfo(
        id=api, api=api, renderer="", vendor="", driver="", software=False, dialect=dialect, limits=limits
    )
