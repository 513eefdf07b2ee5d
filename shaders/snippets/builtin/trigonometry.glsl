$F op_sin($F a) { return sin(a); }
$F op_cos($F a) { return cos(a); }
$F op_tan($F a) { return tan(a); }
$F op_asin($F a) { return asin(a); }
$F op_acos($F a) { return acos(a); }
$F op_atan($F a) { return atan(a); }
$F op_atan2($F a, $F b) { return atan(a, b); }
