$F op_negate($F a) { return -a; }
$F op_abs($F a) { return abs(a); }
$F op_sign($F a) { return sign(a); }
$F op_floor($F a) { return floor(a); }
$F op_ceil($F a) { return ceil(a); }
$F op_trunc($F a) { return trunc(a); }
$F op_round($F a) { return round(a); }
$F op_roundEven($F a) { return roundEven(a); }
$F op_fract($F a) { return fract(a); }
$F op_radians($F a) { return radians(a); }
$F op_degrees($F a) { return degrees(a); }
$F op_modf_fraction($F a) { $F whole; return modf(a, whole); }
$F op_modf_whole($F a) { $F whole; modf(a, whole); return whole; }
