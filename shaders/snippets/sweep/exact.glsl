// The exact result of each swept function, never computed with that function.
#include "sweep/series"

const double UNDEFINED = 1e300LF;

// x is `whole` units of its binade, and not zero.
double exact(double x, double whole, dvec3 turns) {
    double size = abs(x);
    double side = x < 0.0LF ? -1.0LF : 1.0LF;
#when function=exp
    return two_to_the(x * (1.0LF / LN2));
#end
#when function=exp2
    return two_to_the(x);
#end
#when function=log
    return x < 0.0LF ? UNDEFINED : logarithm(size, size - 1.0LF);
#end
#when function=log2
    return x < 0.0LF ? UNDEFINED : logarithm(size, size - 1.0LF) * (1.0LF / LN2);
#end
#when function=sqrt
    return x < 0.0LF ? UNDEFINED : size * inverse_root(size);
#end
#when function=inversesqrt
    return x < 0.0LF ? UNDEFINED : inverse_root(size);
#end
#when function=reciprocal
    return side * inverse_root(x * x);
#end
#when function=sin
    return side * sine_and_cosine(whole, turns).x;
#end
#when function=cos
    return sine_and_cosine(whole, turns).y;
#end
#when function=tan
    dvec2 both = sine_and_cosine(whole, turns);
    return side * both.x / both.y;
#end
#when function=asin
    return size > 1.0LF ? UNDEFINED : side * angle(size, root(abs(1.0LF - x * x)));
#end
#when function=acos
    double from_axis = angle(root(abs(1.0LF - x * x)), size);
    return size > 1.0LF ? UNDEFINED : x < 0.0LF ? 2.0LF * HALF_PI - from_axis : from_axis;
#end
#when function=atan
    return side * angle(size, 1.0LF);
#end
#when function=sinh
    double grown = exp_minus_one(size);
    return side * 0.5LF * (grown + grown / (grown + 1.0LF));
#end
#when function=cosh
    double grown = two_to_the(size * (1.0LF / LN2));
    return 0.5LF * (grown + 1.0LF / grown);
#end
#when function=tanh
    double grown = exp_minus_one(2.0LF * size);
    return side * grown / (grown + 2.0LF);
#end
#when function=asinh
    return side * log_of_one_plus(size + x * x / (1.0LF + root(1.0LF + x * x)));
#end
#when function=acosh
    return x < 1.0LF ? UNDEFINED : log_of_one_plus(abs(x - 1.0LF) + root(abs(x * x - 1.0LF)));
#end
#when function=atanh
    double inside = side * 0.5LF * log_of_one_plus(2.0LF * size / max(1.0LF - size, 1e-30LF));
    return size > 1.0LF ? UNDEFINED : size == 1.0LF ? side * 1e100LF : inside;
#end
#when function=floor
    return whole_below(x);
#end
#when function=ceil
    return -whole_below(-x);
#end
#when function=trunc
    return whole_part(x);
#end
#when function=fract
    return x - whole_below(x);
#end
#when function=round|roundEven
    double above = size < 8388608.0LF ? whole_part(size + 0.5LF) : size;
    bool odd_tie = above - size == 0.5LF && (int(min(above, 8388608.0LF)) & 1) == 1;
    return side * (odd_tie ? above - 1.0LF : above);
#end
#when function=packHalf2x16
    return x;
#end
}

// The other end of the range of exact results.
double also_exact(double x, double y) {
#when function=round
    return abs(x - y) == 0.5LF ? 2.0LF * x - y : y;
#end
#when function=fract
    // Just under 1, where fp64 itself has rounded up.
    return y == 1.0LF ? 0.999999999LF : y;
#end
#when function!=round|fract
    return y;
#end
}
