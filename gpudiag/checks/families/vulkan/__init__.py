"""What only Vulkan has."""

from gpudiag.checks.families.vulkan import float_controls, fp16, int8, specialization, subgroup

CHECKS = [check for family in (fp16, int8, specialization, subgroup, float_controls) for check in family.CHECKS]
