// Elementary functions in fp64 from arithmetic alone, good to about 1e-12. There are no loops: llvmpipe counts their turns.
const double LN2 = 0.693147180559945309LF;
const double HALF_PI = 1.57079632679489662LF;

double power_of_two(int exponent) {
    return packDouble2x32(uvec2(0u, uint(exponent + 1023) << 20));
}

int nearest(double v) {
    return int(v + (v < 0.0LF ? -0.5LF : 0.5LF));
}

double newton_step(double half_v, double r) {
    return r * (1.5LF - half_v * r * r);
}

// Halving the exponent is within 4%, and each step squares the error.
double inverse_root(double v) {
    double r = packDouble2x32(uvec2(0u, 0x5FE6EB50u - (unpackDouble2x32(v).y >> 1)));
    double h = 0.5LF * v;
    return newton_step(h, newton_step(h, newton_step(h, newton_step(h, r))));
}

double root(double v) {
    return v * inverse_root(v + 1e-300LF);
}

// exp(r) - 1 for |r| < 0.35.
double exp_series(double r) {
    double high = 1.0LF / 720.0LF + r * (1.0LF / 5040.0LF + r * (1.0LF / 40320.0LF + r * (1.0LF / 362880.0LF + r * (1.0LF / 3628800.0LF))));
    return r * (1.0LF + r * (0.5LF + r * (1.0LF / 6.0LF + r * (1.0LF / 24.0LF + r * (1.0LF / 120.0LF + r * high)))));
}

double two_to_the(double x) {
    x = clamp(x, -400.0LF, 400.0LF);
    int whole = nearest(x);
    return (1.0LF + exp_series((x - double(whole)) * LN2)) * power_of_two(whole);
}

double exp_minus_one(double x) {
    return x < 0.34LF ? exp_series(min(x, 0.34LF)) : two_to_the(x * (1.0LF / LN2)) - 1.0LF;
}

// s + s t / 3 + s t^2 / 5 + ...: atanh(s) with t = s^2, and atan(s) with t = -s^2, for |s| < 0.42.
double odd_series(double s, double t) {
    double sum = 1.0LF / 21.0LF + t * (1.0LF / 23.0LF + t * (1.0LF / 25.0LF + t * (1.0LF / 27.0LF)));
    sum = 1.0LF / 11.0LF + t * (1.0LF / 13.0LF + t * (1.0LF / 15.0LF + t * (1.0LF / 17.0LF + t * (1.0LF / 19.0LF + t * sum))));
    return s * (1.0LF + t * (1.0LF / 3.0LF + t * (0.2LF + t * (1.0LF / 7.0LF + t * (1.0LF / 9.0LF + t * sum)))));
}

// The logarithm of v. Near 1 it uses `excess`, which is v - 1 without the cancellation.
double logarithm(double v, double excess) {
    int exponent = int(unpackDouble2x32(v * 1.41421356237309505LF).y >> 20) - 1023;
    double rest = exponent == 0 ? excess : v * power_of_two(-exponent) - 1.0LF;
    double s = rest / (2.0LF + rest);
    return double(exponent) * LN2 + 2.0LF * odd_series(s, s * s);
}

double log_of_one_plus(double excess) {
    return logarithm(1.0LF + excess, excess);
}

// The angle of a point in the first quadrant, measured from the nearest axis or diagonal.
double angle(double rise, double run) {
    bool shallow = rise < 0.4142LF * run;
    bool steep = run < 0.4142LF * rise;
    double s = (shallow ? rise : steep ? -run : rise - run) / (shallow ? run : steep ? rise : rise + run);
    return (shallow ? 0.0LF : steep ? HALF_PI : 0.5LF * HALF_PI) + odd_series(s, -s * s);
}

// Sine and cosine of a whole number times a binade's unit. `turns` is that unit in quarter turns, modulo 4, in three
// pieces of which the first two multiply exactly, so even 1e38 is reduced without loss.
dvec2 sine_and_cosine(double whole, dvec3 turns) {
    int quadrant = nearest(whole * turns.x + whole * turns.y + whole * turns.z);
    precise double rest = ((whole * turns.x - double(quadrant)) + whole * turns.y) + whole * turns.z;
    double r = rest * HALF_PI;
    double t = -r * r;
    double sine = 1.0LF / 362880.0LF + t * (1.0LF / 39916800.0LF + t * (1.0LF / 6227020800.0LF));
    sine = r * (1.0LF + t * (1.0LF / 6.0LF + t * (1.0LF / 120.0LF + t * (1.0LF / 5040.0LF + t * sine))));
    double cosine = 1.0LF / 40320.0LF + t * (1.0LF / 3628800.0LF + t * (1.0LF / 479001600.0LF + t * (1.0LF / 87178291200.0LF)));
    cosine = 1.0LF + t * (0.5LF + t * (1.0LF / 24.0LF + t * (1.0LF / 720.0LF + t * cosine)));
    dvec2 turned = (quadrant & 1) == 0 ? dvec2(sine, cosine) : dvec2(cosine, -sine);
    return (quadrant & 2) == 0 ? turned : -turned;
}

double whole_part(double x) {
    return abs(x) < 8388608.0LF ? double(int(clamp(x, -8388608.0LF, 8388608.0LF))) : x;
}

double whole_below(double x) {
    return whole_part(x) - (whole_part(x) > x ? 1.0LF : 0.0LF);
}
