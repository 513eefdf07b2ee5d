"""GLSL's words, for highlighting and completion."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


QUALIFIERS = _words("""
    attribute buffer centroid coherent const devicecoherent flat highp in inout invariant layout lowp mediump
    nonprivate noperspective out precise precision queuefamilycoherent readonly restrict shared smooth
    subgroupcoherent uniform varying volatile workgroupcoherent writeonly
""")
KEYWORDS = QUALIFIERS | _words(
    "break case continue default discard do else false for if return struct switch true while"
)
TYPES = (
    _words("void bool int uint float double float16_t int8_t uint8_t int16_t uint16_t")
    | {f"{kind}vec{size}" for kind in ("", "b", "i", "u", "d", "f16", "i8", "u8", "i16", "u16") for size in "234"}
    | {f"mat{columns}{rows}" for columns in "234" for rows in ("", "x2", "x3", "x4")}
    | {f"{kind}{base}{size}D" for kind in ("", "i", "u") for base in ("sampler", "image") for size in "23"}
)
BUILT_INS = _words("""
    abs acos acosh all any asin asinh atan atanh atomicAdd atomicAnd atomicCompSwap atomicExchange atomicMax atomicMin
    atomicOr atomicXor barrier bitCount bitfieldExtract bitfieldInsert bitfieldReverse ceil clamp cos cosh cross degrees
    determinant dFdx dFdy distance dot equal exp exp2 faceforward findLSB findMSB floatBitsToInt floatBitsToUint floor
    fma fract frexp fwidth greaterThan greaterThanEqual groupMemoryBarrier imageLoad imageSize imageStore imulExtended
    intBitsToFloat inverse inversesqrt isinf isnan ldexp length lessThan lessThanEqual log log2 matrixCompMult max
    memoryBarrier memoryBarrierBuffer memoryBarrierImage memoryBarrierShared min mix mod modf normalize not notEqual
    outerProduct packHalf2x16 packSnorm2x16 packSnorm4x8 packUnorm2x16 packUnorm4x8 pow radians reflect refract round
    roundEven sign sin sinh smoothstep sqrt step subgroupAdd subgroupAll subgroupAny subgroupBallot subgroupBroadcast
    subgroupElect subgroupMax subgroupMin subgroupShuffle tan tanh texelFetch texelFetchOffset texture textureGather
    textureLod textureSize transpose trunc uaddCarry uintBitsToFloat umulExtended unpackHalf2x16 unpackSnorm2x16
    unpackSnorm4x8 unpackUnorm2x16 unpackUnorm4x8 usubBorrow
    gl_FragCoord gl_GlobalInvocationID gl_LocalInvocationID gl_LocalInvocationIndex gl_NumWorkGroups
    gl_SubgroupInvocationID gl_SubgroupSize gl_WorkGroupID gl_WorkGroupSize
""")
