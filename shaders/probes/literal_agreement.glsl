// The compiler's answer for literals, less the GPU's for the same numbers as uniforms. Each row has its own function.
uniform vec4 first;
uniform vec4 second;

#define DIFFERENCE(f) (f(vec4($first), vec4($second)) - f(first, second))
#define SUM(x, y) (x + y)
#define PRODUCT(x, y) (x * y)
#define QUOTIENT(x, y) (x / y)
#define EXP(x, y) exp(y)
#define EXP2(x, y) exp2(y)
#define LOG(x, y) log(x)
#define SQRT(x, y) sqrt(x)
#define INVERSESQRT(x, y) inversesqrt(x)
#define SIN(x, y) sin(y)
#define COS(x, y) cos(y)
#define FLOOR(x, y) floor(y)
#define TRUNCATED(x, y) vec4(ivec4(y))

vec4 probe(ivec4 a) {
    vec4 rows[16] = vec4[16](
        DIFFERENCE(SUM), DIFFERENCE(PRODUCT), DIFFERENCE(QUOTIENT), DIFFERENCE(pow), DIFFERENCE(mod),
        DIFFERENCE(min), DIFFERENCE(max), DIFFERENCE(EXP), DIFFERENCE(LOG), DIFFERENCE(SQRT),
        DIFFERENCE(INVERSESQRT), DIFFERENCE(SIN), DIFFERENCE(COS), DIFFERENCE(FLOOR), DIFFERENCE(TRUNCATED),
        DIFFERENCE(EXP2));
    return rows[a.x & 15];
}

#include "probe_main"
