// Judges a range of fp32 inputs as Bounds.grade does on the CPU. Each invocation takes a run of them within one binade.
// NaN and infinity are told by their bits, since the arithmetic may have been compiled on the promise of neither.
#needs fp64 precise
#include "sweep/under_test"
#include "sweep/exact"

layout(local_size_x = 64) in;

struct Record {
    uint worst_error, worst_input, worst_result;
    uint counts;  // faults in the high half, quirks in the low
    uint failing_input, failing_result;
    uint first_result;
};
layout(std430, binding = 0) writeonly buffer Records { Record records[]; };
layout(std430, binding = 1) readonly buffer Turns { double unit_in_turns[]; };

uniform uint first_input;
uniform uint run_length;
uniform uint planted_at;  // this input of each run gets a wrong result, to prove the judge awake
uniform uvec2 at_zero;  // the result for +0 and for -0, which a subnormal input may be flushed to

const uint INFINITE = 0x7F800000u;
const uint STEP = 1u << (23 - $fraction_bits);
const uint TINY_BITS = uint(127 + $min_exponent) << 23;
const uint OVERFLOW_BITS = uint(128 + $max_exponent) << 23;
const double TINY = $tiny;
const double LARGEST = $largest;

// Infinity becomes the power of two that it stands in for.
double widened(uint size) {
    double normal = packDouble2x32(uvec2(size << 29, (size >> 3) + (896u << 20)));
    return size < 0x800000u ? 2.0LF * normal - power_of_two(-126) : normal;
}

double ulp(double y) {
    uint binade = clamp(unpackDouble2x32(y).y >> 20 & 0x7FFu, uint(1023 + $min_exponent), uint(1023 + $max_exponent));
    return packDouble2x32(uvec2(0u, (binade - $fraction_bits) << 20));
}

// Whether a result lies from lo to hi, once those are rounded outward.
bool within(uint result, double lo, double hi) {
    uint size = min(result & 0x7FFFFFFFu, OVERFLOW_BITS);
    double near = result >= 0x80000000u ? -hi : lo;
    double far = result >= 0x80000000u ? -lo : hi;
    bool normal = (size + STEP >= OVERFLOW_BITS || widened(size + STEP) > near) && widened(size - STEP) < far;
    return size < TINY_BITS ? near < TINY && far > -TINY : normal || size == TINY_BITS && near < TINY && far >= TINY * (1.0LF - $epsilon);
}

void main() {
    uint first = first_input + gl_GlobalInvocationID.x * run_length;
    uint binade = first >> 23 & 0xFFu;
    bool negative = first >= 0x80000000u;
    double unit = power_of_two(int(max(binade, 1u)) - 150) * (negative ? -1.0LF : 1.0LF);
    dvec3 turns = dvec3(unit_in_turns[3u * binade], unit_in_turns[3u * binade + 1u], unit_in_turns[3u * binade + 2u]);
    uint zero_bits = negative ? at_zero.y : at_zero.x;
    bool flushable = binade == 0u && (zero_bits & 0x7FFFFFFFu) <= INFINITE;
    bool zero_is_special = binade == 0u && (zero_bits & 0x7FFFFFFFu) >= INFINITE;
    double of_zero = widened(zero_bits & 0x7FFFFFFFu) * (zero_bits >= 0x80000000u ? -1.0LF : 1.0LF);
    // Zero and infinity are left to the CPU, through first_result.
    uint left_out = (binade == 0u || binade == 0xFFu) && (first & 0x7FFFFFu) == 0u ? 1u : 0u;

    Record record = Record(0u, first, 0u, 0u, 0u, 0u, floatBitsToUint(under_test(uintBitsToFloat(first))));
    uint worst_grade = 0u;
    for (uint offset = left_out; offset < run_length; offset++) {
        uint bits = first + offset;
        uint result = offset == planted_at ? 0x45000000u : floatBitsToUint(under_test(uintBitsToFloat(bits)));
        uint size = result & 0x7FFFFFFFu;

        double whole = double(int(bits & 0x7FFFFFu | (binade == 0u ? 0u : 0x800000u)));
        double x = whole * unit;
        double y = exact(x, whole, turns);
        bool undefined = y == UNDEFINED || binade == 0xFFu;
        y = undefined ? of_zero : y;
        double other = flushable ? of_zero : also_exact(x, y);
        double lo = min(y, other);
        double hi = max(y, other);
        double error = $error;
        bool is_free = undefined || zero_is_special || !$overflows && abs(y) + error > LARGEST || !$bounded;

        bool comparable = size <= INFINITE && (flushable || !undefined);
        bool inside = comparable && within(result, lo - error, hi + error);
        bool relied_on = inside || undefined && size > INFINITE;
#when has_needed=True
        double actual = widened(size) * (result >= 0x80000000u ? -1.0LF : 1.0LF);
        double needed = $needed;
        relied_on = relied_on && (undefined || actual >= lo - needed && actual <= hi + needed);
#end
        uint grade = relied_on ? 0u : inside || is_free ? 1u : 0x10000u;
        record.counts += grade;
        if (grade > worst_grade) {
            worst_grade = grade;
            record.failing_input = bits;
            record.failing_result = result;
        }

        double miss = abs(widened(size) - (result >= 0x80000000u ? -y : y));
        uint unit_bits = unpackDouble2x32(ulp(y)).y;
        double ulps = miss * packDouble2x32(uvec2(0u, (2046u << 20) - unit_bits));
        bool measured = !undefined && binade != 0u && abs(y) <= LARGEST && (abs(y) >= TINY || y == 0.0LF);
        uint finite_error = floatBitsToUint(float(min(ulps, 1e38LF)));
        // One more than the bits, so that 0 means that nothing was measured.
        uint ranked = !measured || size >= INFINITE && is_free ? 0u : 1u + (size >= INFINITE ? 0x7F000000u : finite_error);
        if (ranked > record.worst_error) {
            record.worst_error = ranked;
            record.worst_input = bits;
            record.worst_result = result;
        }
    }
    records[gl_GlobalInvocationID.x] = record;
}
